// Drawing one photo. Outlines are SVG paths in a square frame that is stretched over it.

import { element, setChildren } from "./dom.js";
import { routeUrl } from "./server.js";
import { getFileName } from "./text.js";

export const FRAME_SIZE = 1000;
// The parts of a search's words take turns with this many colours, which are in common.css.
const PART_COLOURS = 5;
// Several searches that are shown together take turns with this many.
const CLASS_COLOURS = 8;

/** Returns the class that colours a shape by its class or its part of the words, or "". */
export function getPartClass({ part, classIndex, source = "predicted" }) {
  if (classIndex != null) return `of-class class-${classIndex % CLASS_COLOURS}`;
  return part != null && source === "predicted" ? `part-${part % PART_COLOURS}` : "";
}

/** Returns the shapes of a photo's highlight: one, or one for each part of the words. */
export function listHighlights(photo) {
  if (!photo.outline) return [];
  return photo.partOutlines?.length ? photo.partOutlines : [photo];
}

/** Returns the URL of a photo. It holds the orientation, so a turned photo is fetched again. */
export function getImageUrl(collection, photo, size = "small") {
  return routeUrl("image", { collection, id: photo.id, orientation: photo.orientation ?? 0, size });
}

/** Starts fetching thumbnails. A browser does that only once the script pauses, so await it. */
export async function preloadThumbnails(collection, photos) {
  for (const photo of photos) new Image().src = getImageUrl(collection, photo);
}

/** Returns an element with a photo's thumbnail, on which `showOutlines` can draw. */
export function drawPhoto(collection, photo, { isLazy = false } = {}) {
  const image = element("img", {
    src: getImageUrl(collection, photo),
    alt: getFileName(photo),
    draggable: "false",
    decoding: "async",
    loading: isLazy && "lazy",
  });
  const overlay = element(
    "svg",
    { viewBox: `0 0 ${FRAME_SIZE} ${FRAME_SIZE}`, preserveAspectRatio: "none" },
    element("g", { class: "objects" }),
    photo.doubted && drawBox(photo.doubted, "doubted"),
  );
  const style = `--ratio: ${photo.size[0] / photo.size[1]}`;
  return element("div", { class: "photo", style }, image, overlay);
}

/** Returns an SVG rectangle for a box. */
export function drawBox(box, className = "box") {
  const [x0, y0, x1, y1] = toFrame(box);
  return element("rect", { class: className, x: x0, y: y0, width: x1 - x0, height: y1 - y0 });
}

/** Shades all of a photo but some shapes: objects, or a highlight, which has only an outline. */
export function showOutlines(node, shapes) {
  const toPath = (some) => some.map(({ outline, box }) => outline || boxToPath(box)).join("");
  const isSaved = ({ source }) => source && source !== "predicted";
  const drawBorder = (some, className) =>
    some.length > 0 && element("path", { class: className, d: toPath(some) });
  const shade = element("path", { class: "shade", d: boxToPath([0, 0, 1, 1]) + toPath(shapes) });
  const unsaved = shapes.filter((shape) => !isSaved(shape));
  const drawPart = (partClass) =>
    drawBorder(
      unsaved.filter((shape) => getPartClass(shape) === partClass),
      `outline ${partClass}`.trim(),
    );
  setChildren(
    node.querySelector(".objects"),
    shapes.length > 0 && shade,
    [...new Set(unsaved.map(getPartClass))].map(drawPart),
    drawBorder(shapes.filter(isSaved), "outline saved"),
  );
}

function toFrame(box) {
  return box.map((value) => FRAME_SIZE * value);
}

function boxToPath(box) {
  const [x0, y0, x1, y1] = toFrame(box);
  return `M${x0} ${y0}H${x1}V${y1}H${x0}Z`;
}

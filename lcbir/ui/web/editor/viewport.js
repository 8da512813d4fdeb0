// A photo in a frame that zooms and pans. Points and boxes are in fractions of the photo.

import { element, followPointer } from "../common/dom.js";
import { clamp } from "../common/geometry.js";
import { drawPhoto, getImageUrl } from "../common/photo.js";

// The longer side of the server's "large" picture, in pixels. It follows ui/server/routes.py.
const LARGE_SIDE = 1600;
// Zooming ends at this many screen pixels for each of the original's,
const MAX_SCALE = 8;
// or, for a tiny photo, at this many times the size that fits the frame.
const MIN_MAX_ZOOM = 4;
// A key pans by this share of the frame.
const PAN_SHARE = 0.25;
// A wheel that counts in lines moves this many pixels for each.
const WHEEL_LINE_PIXELS = 40;
// A pinch on a touchpad comes as the wheel with Ctrl, and counts this many times as much.
const PINCH_GAIN = 4;
// One event of the wheel counts for at most this many pixels.
const MAX_WHEEL_PIXELS = 150;
// This many pixels of the wheel zoom by a factor of e.
const WHEEL_PIXELS_PER_E = 400;

export class Viewport {
  constructor(collection, photo, onChange) {
    this.collection = collection;
    this.photo = photo;
    this.onChange = onChange;
    // At 1, the photo just fits the frame.
    this.zoom = 1;
    this.pictureSize = "small";
    this.photoNode = drawPhoto(collection, photo);
    this.loadPicture("large");
    this.node = element(
      "div",
      { class: "frame viewport", oncontextmenu: () => false },
      this.photoNode,
    );
    this.node.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    this.node.addEventListener("pointerdown", (event) => {
      if (event.button > 0) this.panByDragging(event);
    });
  }

  /** The screen pixels for each of the original's. */
  get scale() {
    return (this.photoNode.getBoundingClientRect().width * devicePixelRatio) / this.photo.size[0];
  }

  /** The part of the photo that is in the frame. */
  get visibleBox() {
    const { left, top, right, bottom } = this.node.getBoundingClientRect();
    return [
      ...this.toPoint({ clientX: left, clientY: top }),
      ...this.toPoint({ clientX: right, clientY: bottom }),
    ];
  }

  /** The point in the middle of that part. */
  get centre() {
    const [x0, y0, x1, y1] = this.visibleBox;
    return [(x0 + x1) / 2, (y0 + y1) / 2];
  }

  /** Returns the point of the photo that is nearest to a place on the screen. */
  toPoint({ clientX, clientY }) {
    const { left, top, width, height } = this.photoNode.getBoundingClientRect();
    return [clamp((clientX - left) / width), clamp((clientY - top) / height)];
  }

  /** Zooms by a factor, while a point of the photo stays where it is on the screen. */
  zoomBy(factor, [x, y] = this.centre) {
    const before = this.photoNode.getBoundingClientRect();
    const actualSizeZoom = this.zoom / this.scale;
    const minZoom = Math.min(1, actualSizeZoom);
    const maxZoom = Math.max(MIN_MAX_ZOOM, MAX_SCALE * actualSizeZoom);
    this.zoom = clamp(this.zoom * factor, minZoom, maxZoom);
    this.photoNode.style.setProperty("--zoom", this.zoom);
    const after = this.photoNode.getBoundingClientRect();
    this.node.scrollBy(
      after.left - before.left + x * (after.width - before.width),
      after.top - before.top + y * (after.height - before.height),
    );
    const longerSide = Math.max(...this.photo.size);
    if (longerSide > LARGE_SIDE && this.scale * longerSide > LARGE_SIDE) this.loadPicture("full");
    this.onChange();
  }

  zoomToFit() {
    this.zoomBy(1 / this.zoom);
  }

  zoomToActualSize() {
    this.zoomBy(1 / this.scale);
  }

  pan([x, y]) {
    this.node.scrollBy(
      x * this.node.clientWidth * PAN_SHARE,
      y * this.node.clientHeight * PAN_SHARE,
    );
  }

  /** Lays a sharper picture over the last, which shows until it has loaded. */
  loadPicture(size) {
    if (this.pictureSize === size) return;
    this.pictureSize = size;
    const src = getImageUrl(this.collection, this.photo, size);
    this.photoNode
      .querySelector("svg")
      .before(element("img", { src, alt: "", draggable: "false" }));
  }

  onWheel(event) {
    event.preventDefault();
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) return this.node.scrollBy(event.deltaX, 0);
    let pixels = event.deltaY;
    if (event.deltaMode !== WheelEvent.DOM_DELTA_PIXEL) pixels *= WHEEL_LINE_PIXELS;
    if (event.ctrlKey) pixels *= PINCH_GAIN;
    const factor = Math.exp(
      -clamp(pixels, -MAX_WHEEL_PIXELS, MAX_WHEEL_PIXELS) / WHEEL_PIXELS_PER_E,
    );
    this.zoomBy(factor, this.toPoint(event));
  }

  panByDragging(downEvent) {
    downEvent.preventDefault();
    const { scrollLeft, scrollTop } = this.node;
    followPointer(this.node, downEvent, ({ clientX, clientY }) =>
      this.node.scrollTo(
        scrollLeft + downEvent.clientX - clientX,
        scrollTop + downEvent.clientY - clientY,
      ),
    );
  }
}

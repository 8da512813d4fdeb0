// Why a photo scores as it does, from an `Inspection` of _review/large_view/inspection.py.

import { element } from "../common/dom.js";
import { clamp } from "../common/geometry.js";
import { drawPhoto, listHighlights, showOutlines } from "../common/photo.js";
import { formatScore } from "../common/text.js";

// The heat map's colours for a region that scores 0, and for one that scores 1.
const COLD_COLOUR = "#14005c";
const HOT_COLOUR = "#ffe600";
const REGION_COLUMNS = ["Score", "Colour", "Texture", "Shape, size"];

/** Returns an SVG path for each region, with its colour in the heat map. */
export function drawRegions(regions) {
  return regions.map(({ score, outline }) => {
    const colour = `color-mix(in oklab, ${HOT_COLOUR} ${100 * clamp(score ?? 0)}%, ${COLD_COLOUR})`;
    return element("path", { class: "region", d: outline, style: `--heat: ${colour}` });
  });
}

/** Returns the parts of relevant photos that the best region is most like, under a heading. */
export function drawSimilarParts(collection, parts) {
  if (!parts.length) return [];
  const drawPart = (part) => {
    const photo = drawPhoto(collection, part);
    showOutlines(photo, listHighlights(part));
    return element(
      "figure",
      { title: part.label },
      element("div", { class: "frame" }, photo),
      element("figcaption", {}, `${Math.round(100 * part.similarity)}% similar`),
    );
  };
  return [
    element("h4", {}, "Most like these parts of your marks"),
    element("div", { class: "similar-parts" }, parts.map(drawPart)),
  ];
}

/** Returns a table of the regions, the best first. Pointing at a row lights up its path. */
export function drawRegionTable(regions, paths) {
  const drawRow = ({ score, colour, texture, shape, path }) =>
    element(
      "tr",
      {
        onpointerenter: () => path.classList.add("hovered"),
        onpointerleave: () => path.classList.remove("hovered"),
      },
      element("td", {}, score == null ? "–" : formatScore(score)),
      element("td", {}, element("i", { style: `background: ${colour}`, title: colour })),
      element("td", {}, texture),
      element("td", {}, shape),
    );
  const rows = regions
    .map((region, i) => ({ ...region, path: paths[i] }))
    .sort((a, b) => (b.score ?? 0) - (a.score ?? 0))
    .map(drawRow);
  const header = element(
    "tr",
    {},
    REGION_COLUMNS.map((title) => element("th", {}, title)),
  );
  return [element("h4", {}, "Regions"), element("table", {}, header, rows)];
}

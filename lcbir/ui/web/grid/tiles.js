// Drawing one photo. Outlines are paths in a 1000 x 1000 frame that is stretched over it.

import { button, el, fill, route, twoPlaces } from "./dom.js";

// A tile has its photo's shape, within these widths for a height of 1.
const [NARROWEST, WIDEST] = [0.55, 2.4];

export function fileName(tile) {
  return tile.label.split("/").pop();
}

function thumbnail(collection, tile) {
  return route("image", { collection, id: tile.id, turned: tile.orientation });
}

// A browser sends for images only once the script pauses, so await this before laying them out.
export async function preload(collection, tiles) {
  for (const tile of tiles) new Image().src = thumbnail(collection, tile);
}

export function photo(collection, tile) {
  const src = thumbnail(collection, tile);
  const node = el(
    "div",
    { class: "photo", style: `--ratio: ${tile.size[0] / tile.size[1]}` },
    el("img", { src, alt: fileName(tile), draggable: "false", decoding: "async", loading: tile.unfolded && "lazy" }),
    el("svg", { viewBox: "0 0 1000 1000", preserveAspectRatio: "none" }, el("g", { class: "objects" })),
  );
  showOutlines(node, tile.outline ? [tile] : []);
  return node;
}

export function rectangle(box, kind = "box") {
  const [x0, y0, x1, y1] = box.map((value) => 1000 * value);
  return el("rect", { class: kind, x: x0, y: y0, width: x1 - x0, height: y1 - y0 });
}

// Shades all but some objects, or a highlight, which has an outline and no source.
function showOutlines(node, things) {
  const border = ({ outline, box: [x0, y0, x1, y1] = [] }) =>
    outline || `M${1000 * x0} ${1000 * y0}H${1000 * x1}V${1000 * y1}H${1000 * x0}Z`;
  const d = things.map(border).join("");
  const kind = things.some(({ source }) => source && source !== "predicted") ? "outline saved" : "outline";
  const paths = [el("path", { class: "shade", d: `M0 0H1000V1000H0Z${d}` }), el("path", { class: kind, d })];
  fill(node.querySelector(".objects"), d && paths);
}

// A tile's own photo, and then the rest of its burst.
export function frames(tile) {
  return [tile, ...(tile.beneath ?? [])];
}

export function markButtons(tiles, marks) {
  return [
    ["Relevant", true, "yes"],
    ["Irrelevant", false, "no"],
  ].map(([label, relevant, kind]) =>
    // A double click marks once.
    button(label, (event) => event.detail < 2 && marks.toggle(tiles, relevant), { class: kind, "aria-pressed": "false" }),
  );
}

export function showState(node, mark) {
  node.dataset.mark = mark ? (mark.relevant ? "yes" : "no") : "";
  for (const choice of node.querySelectorAll("button.yes, button.no")) {
    choice.setAttribute("aria-pressed", choice.className === node.dataset.mark);
  }
}

// A tile shows its mark's objects, or else those `proposed`, or until they come its highlight.
export function showMark(node, mark, proposed) {
  const highlight = node.tile.outline ? [node.tile] : [];
  const things = [mark?.relevant && mark.objects, proposed].find((some) => some?.length) ?? highlight;
  const look = `${mark?.relevant} ${things.map(({ box, source, outline }) => [box, source, outline.length])}`;
  if (node.look === look) return;
  node.look = look;
  node.dataset.objects = things === highlight ? 0 : things.length;
  showState(node, mark);
  showOutlines(node, things);
}

export function showBurst(node, marks) {
  const badge = node.querySelector(".burst");
  if (!badge) return;
  const all = frames(node.tile.unfolded ?? node.tile);
  const marked = marks.common(all) ? 0 : all.filter(({ id }) => marks.get(id)).length;
  badge.textContent = node.tile.unfolded ? `Close ${all.length}` : `${all.length} alike${marked ? `, ${marked} marked` : ""}`;
}

// A tile is one stop for Tab; the keys do what its buttons do.
export function tileNode(board, tile) {
  const ratio = Math.min(WIDEST, Math.max(NARROWEST, tile.size[0] / tile.size[1]));
  const choices = markButtons(frames(tile), board.marks);
  for (const choice of choices) {
    choice.ariaLabel = choice.title = choice.textContent;
    choice.textContent = choice.className === "yes" ? "✓" : "✕";
  }
  const endHere = () => board.endMatches(tile.score);
  const node = el(
    "div",
    { class: "tile", role: "group", tabindex: 0, "aria-label": fileName(tile), style: `--shape: ${ratio}` },
    button(photo(board.data.collection, tile), () => board.inspect(node), { class: "frame" }),
    el(
      "div",
      { class: "caption" },
      tile.missing && el("span", { class: "missing" }, "missing"),
      board.data.byDate && el("span", {}, tile.taken?.slice(0, 10) ?? "no date"),
      el("span", { class: "name" }, fileName(tile)),
    ),
    tile.score != null && el("b", { class: "score" }, twoPlaces(tile.score)),
    board.data.view === "results" && !board.data.byDate && button("Last match", endHere, { class: "end", title: "End the matches here" }),
    el("div", { class: "choices" }, choices),
    (tile.beneath?.length > 0 || tile.unfolded?.id === tile.id) &&
      button("", () => board.grid.toggleBurst(node), { class: "burst", title: "Open or close this burst (B)" }),
  );
  node.classList.toggle("stacked", tile.beneath?.length > 0);
  node.classList.toggle("unfolded", Boolean(tile.unfolded));
  for (const inner of node.querySelectorAll("button")) inner.tabIndex = -1;
  node.addEventListener("focusin", () => board.grid.point(node));
  node.onclick = () => node.isConnected && board.grid.point(node); // opening a burst replaces it
  return Object.assign(node, { tile });
}

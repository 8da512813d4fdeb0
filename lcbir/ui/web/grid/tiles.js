// One tile of the grid. A tile's node holds its data, a `Tile` of _review/screen.py, as `.tile`.

import { formatSpan, formatTime, sortByTime } from "../common/clips.js";
import { button, element } from "../common/dom.js";
import { clamp } from "../common/geometry.js";
import { drawMarkButtons, showMarkState } from "../common/mark_buttons.js";
import { drawPhoto, getImageUrl, listHighlights, showOutlines } from "../common/photo.js";
import { formatScore, getFileName } from "../common/text.js";

// A tile has its photo's shape, within these ratios of width to height.
const MIN_ASPECT_RATIO = 0.55;
const MAX_ASPECT_RATIO = 2.4;

/** Returns a tile's own photo, and then the rest of its burst or span. */
export function listFrames(tile) {
  return [tile, ...tile.burst];
}

/**
 * Returns a tile's node. A frame of a burst that has been spread out has that burst's tile as its
 * `expandedFrom`. A tile is one stop for Tab, and the keys do what its buttons do.
 */
export function drawTile(grid, tile) {
  const { collection, view, isByDate } = grid.screen;
  const ratio = clamp(tile.size[0] / tile.size[1], MIN_ASPECT_RATIO, MAX_ASPECT_RATIO);
  const isExpanded = Boolean(tile.expandedFrom);
  const isStacked = tile.burst.length > 0;
  const photo = drawPhoto(collection, tile, { isLazy: isExpanded });
  const node = element(
    "div",
    {
      class: "tile",
      role: "group",
      tabindex: 0,
      "aria-label": `${getFileName(tile)} ${tile.frame ? formatSpan(listFrames(tile)) : ""}`.trim(),
      style: `--shape: ${ratio}`,
    },
    button(photo, () => grid.openTile(node), { class: "frame" }),
    drawCaption(tile, isByDate),
    tile.frame && element("span", { class: "times" }, `▶ ${formatSpan(listFrames(tile))}`),
    tile.note && element("span", { class: "tile-note", title: tile.note }, tile.note),
    tile.score != null && element("b", { class: "score" }, formatScore(tile.score)),
    view === "results" &&
      !isByDate &&
      button("Last match", () => grid.endMatchesAt(tile), {
        class: "last-match",
        title: "Put the threshold after this photo",
      }),
    drawChoices(tile, grid.marks),
    (isStacked || tile.expandedFrom?.id === tile.id) &&
      button("", () => grid.layout.toggleBurst(node), {
        class: "burst",
        title: `Open or close this ${tile.frame ? "span" : "burst"} (B)`,
      }),
  );
  node.classList.toggle("stacked", isStacked);
  node.classList.toggle("expanded", isExpanded);
  if (tile.frame && isStacked) scrubUnderPointer(collection, node, tile);
  for (const innerButton of node.querySelectorAll("button")) innerButton.tabIndex = -1;
  node.addEventListener("focusin", () => grid.layout.setCursor(node));
  node.onclick = () => {
    if (node.isConnected) grid.layout.setCursor(node); // opening a burst replaces its node
  };
  return Object.assign(node, { tile });
}

/** Shows a photo's mark, with its `objects`, or until it `isSearched` for them its highlight. */
export function showMark(node, mark, objects, isSearched = false) {
  const highlight = listHighlights(node.tile);
  const shapes = objects.length || isSearched ? objects : highlight;
  // Every tile is painted after every mark, so only those that have changed are touched.
  const summaries = shapes.map(({ box, source, outline }) => [box, source, outline.length]);
  const signature = `${mark?.relevant} ${summaries}`;
  if (node.paintedSignature === signature) return;
  node.paintedSignature = signature;
  node.dataset.objects = shapes === highlight ? 0 : shapes.length;
  showMarkState(node, mark);
  showOutlines(node, shapes);
}

/** Labels a burst's button with its number of frames, and how many are marked if they differ. */
export function showBurstLabel(node, marks) {
  const burstButton = node.querySelector(".burst");
  if (!burstButton) return;
  const frames = listFrames(node.tile.expandedFrom ?? node.tile);
  if (node.tile.expandedFrom) {
    burstButton.textContent = `Close ${frames.length}`;
    return;
  }
  const markedCount = marks.getShared(frames) ? 0 : frames.filter(({ id }) => marks.get(id)).length;
  const label = `${frames.length} ${node.tile.frame ? "frames" : "similar"}`;
  burstButton.textContent = markedCount ? `${label}, ${markedCount} marked` : label;
}

/** Has a span's tile show its frames from left to right as the mouse crosses it. */
function scrubUnderPointer(collection, node, tile) {
  const frames = sortByTime(listFrames(tile));
  const [opener, times] = [".frame", ".times"].map((selector) => node.querySelector(selector));
  const image = opener.querySelector("img");
  const show = (frame, text) => {
    const src = getImageUrl(collection, frame);
    if (image.getAttribute("src") !== src) image.src = src;
    times.textContent = `▶ ${text}`;
    node.classList.toggle("scrubbed", frame !== tile); // the outlines are those of the best frame
  };
  opener.onpointermove = ({ clientX, pointerType }) => {
    if (pointerType === "touch") return;
    const { left, width } = opener.getBoundingClientRect();
    const position = Math.floor((frames.length * (clientX - left)) / width);
    const frame = frames[clamp(position, 0, frames.length - 1)];
    show(frame, formatTime(frame.frame.time));
  };
  opener.onpointerleave = () => show(tile, formatSpan(frames));
}

function drawCaption(tile, withDate) {
  return element(
    "div",
    { class: "caption" },
    tile.isMissing && element("span", { class: "missing" }, "missing"),
    withDate && element("span", {}, tile.taken?.split(" ")[0] ?? "no date"),
    element("span", { class: "name" }, getFileName(tile)),
  );
}

function drawChoices(tile, marks) {
  const choices = drawMarkButtons(() => listFrames(tile), marks);
  for (const choice of choices) {
    choice.ariaLabel = choice.title = choice.textContent;
    choice.textContent = choice.className === "yes" ? "✓" : "✕";
  }
  return element("div", { class: "choices" }, choices);
}

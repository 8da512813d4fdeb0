// One screen's tiles in full rows, the threshold among them, and the cursor that the keys mark.

import { button, element, followPointer } from "../common/dom.js";
import { drawTile, listFrames } from "./tiles.js";

// A threshold this far above the best score leaves no match.
const ABOVE_BEST_SCORE = 1e-4;
// Tiles whose tops differ by no more than this many pixels are in one row.
const SAME_ROW_PIXELS = 5;
// In choosing the tile above or below, a pixel up or down counts this much more than one sideways.
const ROW_DISTANCE_WEIGHT = 100;

export class TileLayout {
  constructor(grid) {
    this.grid = grid;
    const { content, ranking } = grid.screen;
    const nodesBySection = content.sections.map((section) =>
      section.tiles.map((tile) =>
        drawTile(grid, { ...tile, ranking: section.ranking ?? ranking, method: section.method }),
      ),
    );
    this.tileNodes = nodesBySection.flat();
    this.thresholdLabel = element("b");
    this.emptyNode = element("p", { class: "empty" });
    const sections = nodesBySection.map((nodes, i) =>
      this.drawSection(content.sections[i].title, nodes),
    );
    this.node = this.tileNodes.length
      ? element("div", { class: "sections" }, sections)
      : this.emptyNode;
    this.setCursor(this.tileNodes[0]);
  }

  paint() {
    this.thresholdLabel.textContent = this.grid.status.thresholdLabel;
    this.emptyNode.textContent = this.grid.status.emptyText;
  }

  /** All the photos on the page, with those beneath the top of a burst. */
  get photos() {
    return this.tileNodes.flatMap(({ tile }) => listFrames(tile));
  }

  /** Each unmarked photo once, though two learners may both show it. */
  get unmarkedPhotos() {
    const distinct = new Map(this.photos.map((photo) => [photo.id, photo]));
    return [...distinct.values()].filter(({ id }) => !this.grid.marks.get(id));
  }

  /** Returns the tile that holds all of some photos, if one does. The cursor's tile comes first. */
  findTile(ids) {
    const holdsAll = (node) => {
      const held = new Set(listFrames(node.tile).map(({ id }) => id));
      return ids.length > 0 && ids.every((id) => held.has(id));
    };
    return [this.cursor, ...this.tileNodes].find((node) => node && holdsAll(node));
  }

  drawSection(title, nodes) {
    const drawRows = (tileNodes) => element("div", { class: "rows" }, tileNodes);
    const position = this.grid.screen.content.threshold?.tilesAbove;
    const rows =
      position == null
        ? drawRows(nodes)
        : [
            drawRows(nodes.slice(0, position)),
            this.drawThreshold(position),
            drawRows(nodes.slice(position)),
          ];
    return element("section", {}, title && element("h4", {}, title), rows);
  }

  /** Returns the line that follows so many tiles, which can be dragged unless they are by date. */
  drawThreshold(position) {
    const { grid } = this;
    const grip = this.thresholdLabel;
    if (grid.screen.isByDate) return element("div", { class: "threshold bar" }, grip);
    const scores = this.tileNodes.map(({ tile }) => tile.score);
    const endMatchesAt = (index) =>
      grid.moveThreshold(scores[index] ?? scores[0] + ABOVE_BEST_SCORE);
    grip.title = "Drag this onto the last match";
    const onpointerdown = (event) => {
      if (!event.target.closest("button")) this.dragThreshold(grip, event);
    };
    return element(
      "div",
      { class: "threshold bar", onpointerdown },
      grip,
      button("Fewer", () => endMatchesAt(position - 2), { disabled: position === 0 }),
      button("More", () => endMatchesAt(position), { disabled: position === scores.length }),
      grid.screen.content.threshold.userScore != null &&
        button("Reset", () => grid.moveThreshold(null), { title: "Let the marks place it" }),
    );
  }

  dragThreshold(grip, downEvent) {
    const findTileUnder = ({ clientX, clientY }) =>
      grip.getRootNode().elementFromPoint(clientX, clientY)?.closest(".tile");
    const onMove = (event) => {
      const node = findTileUnder(event);
      if (node) this.setCursor(node);
    };
    const onEnd = (event) => {
      const node = findTileUnder(event);
      if (node && event.type === "pointerup") this.grid.endMatchesAt(node.tile);
    };
    followPointer(grip, downEvent, onMove, onEnd);
  }

  /** Spreads a burst's frames out in its tile's place, or gathers them again. */
  toggleBurst(node) {
    if (!node) return;
    const { tile } = node;
    if (tile.expandedFrom) {
      const frameNodes = this.tileNodes.filter(
        (other) => other.tile.expandedFrom === tile.expandedFrom,
      );
      this.replaceTiles(frameNodes, [tile.expandedFrom]);
    } else if (tile.burst.length) {
      const toTile = (frame) => ({
        ...frame,
        ranking: tile.ranking,
        method: tile.method,
        burst: [],
        expandedFrom: tile,
      });
      this.replaceTiles([node], listFrames(tile).map(toTile));
    }
  }

  replaceTiles(oldNodes, tiles) {
    const newNodes = tiles.map((tile) => drawTile(this.grid, tile));
    oldNodes[0].before(...newNodes);
    for (const node of oldNodes) node.remove();
    this.tileNodes.splice(this.tileNodes.indexOf(oldNodes[0]), oldNodes.length, ...newNodes);
    this.select(newNodes[0]);
    this.grid.paint();
    this.grid.proposals.fetchWanted();
  }

  /** Puts the cursor on a tile. With none, the cursor has run off the end of the page. */
  setCursor(node) {
    this.cursor?.classList.remove("current");
    this.cursor = node;
    node?.classList.add("current");
  }

  /** Puts the cursor on a tile, if there is one, and brings it into sight. */
  select(node) {
    if (!node) return;
    this.setCursor(node);
    if (!this.grid.largeView.isOpen) this.focusCursor();
    node.scrollIntoView({ block: "nearest" });
  }

  focusCursor() {
    this.cursor?.focus({ preventScroll: true });
  }

  /** Moves the cursor to the next tile (1) or the previous one (-1). */
  moveCursor(direction) {
    const index = this.cursor ? this.tileNodes.indexOf(this.cursor) : this.tileNodes.length;
    this.select(this.tileNodes[index + direction]);
  }

  /** Moves the cursor to the nearest tile of its section in the row below (1) or above (-1). */
  moveCursorVertically(direction) {
    if (!this.cursor) return this.moveCursor(direction);
    const from = this.cursor.getBoundingClientRect();
    const measureDistance = (node) => {
      const to = node.getBoundingClientRect();
      const vertical = direction * (to.top - from.top);
      const sideways = Math.abs(to.left + to.right - from.left - from.right);
      return vertical > SAME_ROW_PIXELS ? ROW_DISTANCE_WEIGHT * vertical + sideways : Infinity;
    };
    const section = this.cursor.closest("section");
    const candidates = this.tileNodes.filter(
      (node) => node.closest("section") === section && measureDistance(node) < Infinity,
    );
    this.select(candidates.sort((a, b) => measureDistance(a) - measureDistance(b))[0]);
  }

  isInSight(node) {
    const { top, bottom } = node.getBoundingClientRect();
    const barsEnd = this.grid.bars.header.getBoundingClientRect().bottom;
    return bottom > Math.max(barsEnd, 0) && top < innerHeight;
  }

  /**
   * Marks the cursor's tile and moves on. A cursor that is out of sight only comes back. After the
   * last tile it leaves the page, so that one key too many marks nothing.
   */
  markAtCursor(relevant) {
    const node = this.cursor;
    if (!node) return;
    if (!this.isInSight(node))
      return this.select(this.tileNodes.find((other) => this.isInSight(other)));
    this.moveCursor(1);
    if (this.cursor === node) this.setCursor(null);
    this.grid.marks.set(listFrames(node.tile), relevant);
    this.grid.paint();
  }
}

// What surrounds the tiles: the views' tabs, the strip of marks, the status line and the footer.

import { button, element, keepHeight, setChildren } from "../common/dom.js";
import { drawPhoto } from "../common/photo.js";
import { getFileName, pluralize } from "../common/text.js";
import { Progress } from "./progress.js";
import { RejectRest } from "./reject_rest.js";
import { showMark } from "./tiles.js";

const VIEW_TITLES = { browse: "Browse", results: "Results", marked: "Marked", compare: "Compare" };
const VIEWS_THAT_RANK = ["results", "compare"];
const KEY_HELP =
  "Click the grid or press Escape, and then: Y, N, arrows, O open, B burst or span, Z undo, " +
  "Shift-Z redo, Enter re-rank, H outlines, comma and full stop turn the page";
const END_OF_PAGE = "That was the last photo here: Enter re-ranks, and full stop turns the page.";
// The room that a photo takes in the strip of marks, in pixels. It follows grid.css.
const STRIP_PHOTO_WIDTH = 60;

export class Bars {
  constructor(grid) {
    this.grid = grid;
    this.progress = new Progress(grid);
    this.counts = element("span", { class: "counts" });
    this.strip = element("div", { class: "strip", "aria-label": "Marked photos" });
    this.stripNodes = new Map();
    this.moreButton = button("", () => grid.showView("marked"), { title: "See all the marks" });
    this.hint = element("p", { role: "status" });
    this.statusLine = this.drawStatusLine();
    this.header = element("div", { class: "top" }, this.drawToolbar(), this.statusLine);
    this.footer = this.drawFooter();
  }

  drawToolbar() {
    const { grid } = this;
    const { view, listTitle } = grid.screen;
    const titles = listTitle ? { ...VIEW_TITLES, list: listTitle } : VIEW_TITLES;
    const tabs = Object.entries(titles).map(([value, title]) =>
      button(title, () => grid.showView(value), { value, "aria-pressed": `${value === view}` }),
    );
    const rerankButton = button(
      view === "browse" ? "Find similar" : "Re-rank",
      () => grid.rerank(),
      {
        class: "primary",
        title: "Enter",
      },
    );
    this.rankingButtons = [
      rerankButton,
      ...tabs.filter((tab) => VIEWS_THAT_RANK.includes(tab.value)),
    ];
    return element(
      "div",
      { class: "bar" },
      element("div", { class: "tabs" }, tabs),
      this.counts,
      this.strip,
      view === "browse" && button("Shuffle", () => grid.sendAction({ kind: "shuffle" })),
      button("Undo", () => grid.undo(), { title: "Z" }),
      rerankButton,
    );
  }

  drawStatusLine() {
    const filterButton = this.grid.screen.filter && this.drawFilterButton();
    return element("div", { class: "status" }, filterButton, this.hint, this.progress.node);
  }

  drawFilterButton() {
    const text = `Only photos ${this.grid.screen.filter}`;
    const clearFilter = () => this.grid.sendAction({ kind: "clear-filter" });
    return button([element("span", {}, text), " ✕"], clearFilter, {
      class: "filter",
      title: `${text}. Click to show all.`,
    });
  }

  drawFooter() {
    const { grid } = this;
    const { page, view, content } = grid.screen;
    this.rejectRest = new RejectRest(grid);
    this.outlinesButton = button("", () => grid.toggleOutlines(), {
      title: "H",
      hidden: view === "browse",
    });
    return element(
      "footer",
      { class: "bar" },
      this.rejectRest.node,
      this.outlinesButton,
      element("span", { class: "note keys" }, KEY_HELP),
      content.pageCount > 1 && [
        button("Previous", () => grid.turnPage(-1), { disabled: page === 0 }),
        element("span", {}, `Page ${page + 1} of ${content.pageCount.toLocaleString()}`),
        button("Next", () => grid.turnPage(1), { disabled: page + 1 >= content.pageCount }),
      ],
    );
  }

  /** Brings all the bars up to date with the marks. */
  paint() {
    const { grid } = this;
    for (const control of this.rankingButtons) control.disabled = !grid.canRank;
    const hidesOutlines = grid.node.classList.contains("no-outlines");
    this.outlinesButton.textContent = hidesOutlines ? "Show outlines" : "Hide outlines";
    this.rejectRest.paint();
    this.progress.paint();
    this.paintHint();
    this.paintStrip();
    keepHeight(this.statusLine);
  }

  paintHint() {
    const { grid } = this;
    const error = grid.marks.error || grid.actionError || grid.marks.refusal.message;
    const awaited = grid.awaitedTileCount;
    const progress = awaited
      ? `Looking for objects in ${pluralize(awaited, grid.layout.photos.some(({ frame }) => frame) ? "tile" : "photo")}…`
      : "";
    const aboutObjects = grid.proposals.notice || progress;
    const hasRunOffThePage = grid.layout.tileNodes.length > 0 && !grid.layout.cursor;
    const advice =
      hasRunOffThePage && grid.status.counts.unmarked ? END_OF_PAGE : grid.status.advice;
    this.hint.className = error ? "hint error" : "hint";
    if (error) setChildren(this.hint, error);
    else {
      const summary = element("b", {}, grid.status.summary);
      setChildren(this.hint, summary, " ", grid.message || `${advice} ${aboutObjects}`);
    }
  }

  paintStrip() {
    const [relevant, irrelevant] = this.grid.joinedMarks;
    setChildren(
      this.counts,
      `${relevant.length} relevant`,
      element("br"),
      `${irrelevant.length} irrelevant`,
    );
    const marks = [...relevant, ...irrelevant];
    const slots = Math.floor(this.strip.clientWidth / STRIP_PHOTO_WIDTH);
    // If they do not all fit, the last slot holds the button for the rest.
    const shown = marks.length > slots ? marks.slice(0, Math.max(0, slots - 1)) : marks;
    const hiddenCount = marks.length - shown.length;
    this.moreButton.textContent = `+${hiddenCount}`;
    setChildren(
      this.strip,
      shown.map((mark) => this.drawStripPhoto(mark)),
      hiddenCount > 0 && this.moreButton,
    );
  }

  /** Returns a marked photo's node for the strip, which is made only once for each screen. */
  drawStripPhoto(mark) {
    const { grid, stripNodes } = this;
    if (!stripNodes.has(mark.id)) {
      const tile = { ...mark, outline: grid.screen.witnesses[mark.id] };
      const node = button(drawPhoto(grid.screen.collection, tile), null, {
        class: "frame",
        title: getFileName(mark),
        tabindex: -1,
      });
      stripNodes.set(mark.id, Object.assign(node, { tile }));
    }
    stripNodes.get(mark.id).onclick = () => grid.openMarked(mark); // its span may have grown
    showMark(stripNodes.get(mark.id), mark, grid.proposals.listSaved(mark));
    return stripNodes.get(mark.id);
  }
}

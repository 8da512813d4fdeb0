// What surrounds the grid: the views, the strip of marks, the advice, and the footer.

import { button, el, fill, plural } from "./dom.js";
import { Progress } from "./progress.js";
import { fileName, photo, showMark } from "./tiles.js";

const VIEWS = { browse: "Browse", results: "Results", marked: "Marked", compare: "Compare" };
const KEYS = "Keys: Y, N, arrows, O open, B burst, Z undo, Enter re-rank, H outlines, comma and full stop turn the page";
const THUMB_WIDTH = 60;

export class Bars {
  constructor(board) {
    this.board = board;
    this.thumbs = new Map();
    this.progress = new Progress(board);
    this.top = el("div", { class: "top" }, this.toolbar(), this.statusLine());
    this.footer = this.pager();
  }

  toolbar() {
    const { board } = this;
    const { view } = board.data;
    const tabs = Object.entries(VIEWS).map(([value, label]) =>
      button(label, () => board.ask("view", value), { value, "aria-pressed": `${value === view}` }),
    );
    const rerank = button(view === "browse" ? "Find similar" : "Re-rank", () => board.rerank(), {
      class: "primary",
      title: "Enter",
    });
    this.needMarks = [rerank, ...tabs.filter((tab) => ["results", "compare"].includes(tab.value))];
    return el(
      "div",
      { class: "bar" },
      el("div", { class: "tabs" }, tabs),
      (this.counts = el("span", { class: "counts" })),
      (this.strip = el("div", { class: "strip", "aria-label": "Marked photos" })),
      view === "browse" && button("Shuffle", () => board.ask("shuffle")),
      button("Undo", () => board.undo(), { title: "Z" }),
      rerank,
    );
  }

  statusLine() {
    const { filter } = this.board.data;
    const said = `Only photos ${filter}`;
    const clear = { class: "filter", title: `${said}. Click to show all.` };
    return el(
      "div",
      { class: "status" },
      filter && button([el("span", {}, said), " ✕"], () => this.board.ask("unfilter"), clear),
      (this.hint = el("p", { role: "status" })),
      this.progress.node,
    );
  }

  pager() {
    const { board } = this;
    const { page, pages, view } = board.data;
    const rest = () => board.marks.sweep(board.grid.unmarked, false);
    this.rest = button("", rest, { hidden: view === "marked" });
    this.outlines = button("", () => board.toggleOutlines(), { title: "H", hidden: view === "browse" });
    return el(
      "footer",
      { class: "bar" },
      this.rest,
      this.outlines,
      el("span", { class: "note keys" }, KEYS),
      pages > 1 && [
        button("Previous", () => board.turn(-1), { disabled: page === 0 }),
        el("span", {}, `Page ${page + 1} of ${pages.toLocaleString()}`),
        button("Next", () => board.turn(1), { disabled: page + 1 >= pages }),
      ],
    );
  }

  paint() {
    const { marks, grid, data, canRank, node, proposals, message } = this.board;
    for (const control of this.needMarks) control.disabled = !canRank;
    this.outlines.textContent = node.classList.contains("bare") ? "Show outlines" : "Hide outlines";
    const matches = data.view === "results" ? grid.unmarked.filter((tile) => tile.match).length : 0;
    const warning = matches ? `, ${plural(matches, "match", "matches")} among them` : "";
    this.rest.textContent = `The rest of this page is irrelevant (${plural(grid.unmarked.length, "photo")}${warning})`;
    this.rest.disabled = !grid.unmarked.length;
    this.hint.className = marks.error ? "hint error" : "hint";
    this.hint.textContent = this.hint.title = marks.error || message || `${this.advice()} ${proposals.notice}`;
    this.progress.paint();
    this.progress.tell();
    this.paintStrip();
  }

  advice() {
    const { data, marks, grid, canRank, ranked } = this.board;
    const { view, matches, exact, total, wantsBox, added, notices, sunk } = data;
    if (!marks.saving && marks.settings && marks.settings !== data.settings) {
      return "This search was changed in another tab: re-rank to follow it.";
    }
    if (view === "check") return "";
    if (!canRank && data.canType) return "Type what you want above, or mark a photo that shows it.";
    if (!canRank) return "Mark a photo that shows what you want as relevant.";
    if (grid.tiles.length && !grid.current) return "That was the last photo here: Enter re-ranks, and full stop turns the page.";
    if (view === "browse") return "Mark a few more, since one photo seldom says enough, then choose Find similar.";
    if (view === "marked" && !data.local) return "Whole image learns from whole photos, and not from their objects.";
    if (view === "marked") return "Outlines show what was understood. If one is wrong, open it and correct it.";
    if (view === "compare") return "The two learners' best photos, from the same marks.";
    if (added > 0) return `${plural(added, "photo")} came in since this ranking: re-rank to include them.`;
    if (!total) return "";
    const since = [...ranked.values()].filter(({ id }) => marks.get(id));
    const count = matches - since.filter((tile) => tile.match).length;
    const finishing = this.progress.advice(count);
    const left = `${exact ? "" : "About "}${plural(count, "match", "matches")} among ${plural(total - since.length, "unmarked photo")}.`;
    if (finishing && !sunk) return [count && left, finishing, ...notices].filter(Boolean).join(" ");
    if (notices.length) return notices.join(" ");
    let next = "Mark what is right and wrong (Y, N), then re-rank.";
    if (wantsBox) next = "To say which thing you mean, open a relevant photo and click it.";
    if (sunk) next = `${plural(sunk, "photo")} from above your divider now ranked below it.`;
    return `${left} ${next}`;
  }

  paintStrip() {
    const { board } = this;
    const [relevant, irrelevant] = board.sides;
    const all = [...relevant, ...irrelevant];
    const room = Math.floor(this.strip.clientWidth / THUMB_WIDTH);
    const shown = all.slice(0, all.length > room ? Math.max(0, room - 1) : room);
    const more = all.length - shown.length;
    fill(this.counts, `${relevant.length} relevant`, el("br"), `${irrelevant.length} irrelevant`);
    const rest = more > 0 && button(`+${more}`, () => board.ask("view", "marked"), { title: "See all the marks" });
    fill(this.strip, shown.map((mark) => this.thumb(mark)), rest);
  }

  thumb(mark) {
    const { board, thumbs } = this;
    if (!thumbs.has(mark.id)) {
      const tile = { ...mark, outline: board.data.witnesses[mark.id] };
      const open = () => board.inspectMark(mark);
      const node = button(photo(board.data.collection, tile), open, { class: "frame", title: fileName(mark), tabindex: -1 });
      thumbs.set(mark.id, Object.assign(node, { tile }));
    }
    showMark(thumbs.get(mark.id), mark);
    return thumbs.get(mark.id);
  }
}

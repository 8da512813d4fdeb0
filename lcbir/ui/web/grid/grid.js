// The board ties the grid, its bars and the large view to one screen. Python sends a new one only when asked.

import { Bars } from "./bars.js";
import { el, fill, plural, post } from "./dom.js";
import { Grid } from "./grid.js";
import { Inspector } from "./inspector.js";
import { press } from "./keys.js";
import { Marks } from "./marks.js";
import { Proposals } from "./proposals.js";
import { fileName, frames, preload, showBurst, showMark } from "./tiles.js";

// The second click of a double click, or an impatient one, may come this long after the first.
const DOUBLE_CLICK_MILLISECONDS = 1500;
// Finding objects takes every core, so a new screen is first given this long to appear.
const PAINTING_MILLISECONDS = 150;
// These may need no run of the page around the board.
const DIRECT = ["view", "page", "cut"];
const PLACES = ".tile, dialog";

class Board {
  constructor(parent) {
    this.inspector = new Inspector(this);
    this.edits = Promise.resolve();
    this.undoing = 0;
    this.cuts = []; // where the divider was before each of the moves since the last mark
    this.body = el("div");
    this.node = el("div", { class: "board" }, this.body, this.inspector.node);
    // A clicked button must not take the focus, or Space would press it again.
    this.body.onmousedown = (event) => {
      if (!event.target.closest("button")) return;
      event.preventDefault();
      document.activeElement.blur();
    };
    for (const type of ["pointerdown", "mousedown", "click"]) {
      this.node.addEventListener(type, (event) => this.dropRepeat(event), true);
    }
    parent.append(this.node);
    this.listeners = [
      ["keydown", (event) => press(this, event), true],
      ["click", (event) => this.noteClick(event), true],
      ["focus", () => this.marks.sync()],
      ["resize", () => this.paint()],
      ["visibilitychange", () => this.proposals.run()],
      ["pagehide", () => this.marks.waiting.length && this.marks.send()],
    ];
  }

  update(data) {
    const before = this.data;
    if (before?.review === data.review && before.sent > data.sent) return; // the page's copy is behind
    Object.assign(this, { data, replacing: false });
    const opened = before?.collection !== data.collection || before?.search !== data.search;
    if (opened) {
      this.marks = new Marks(data.collection, data.search, () => this.marksChanged());
      this.proposals = new Proposals(data.collection, () => this.wanted(), () => this.paint());
    }
    // The photos of this ranking that have been on show, to keep its counts true as they are marked.
    if (before?.ranking !== data.ranking || !this.ranked) this.ranked = new Map();
    if (before?.ranking !== data.ranking) this.cuts = [];
    if (before?.key !== data.key) this.draw();
    // The page asks for words, whose letters must not be taken for marks.
    if (opened && data.view === "browse" && data.canType) document.querySelector(".st-key-top .stForm input")?.focus();
    this.marks.name = null;
    this.expectNothing();
    this.paint();
    if (data.inspect && data.inspect.key !== this.inspected) {
      this.inspected = data.inspect.key;
      this.inspectMark(data.inspect);
    }
  }

  draw() {
    const { data } = this;
    this.proposals.keep([data.ranking, ...data.sections.map(({ ranking }) => ranking)]);
    const cursor = this.grid?.current?.tile.id;
    this.grid = new Grid(this);
    if (this.staying) this.grid.point(this.grid.find(cursor));
    this.bars = new Bars(this);
    Object.assign(this, { message: this.afterDraw, afterDraw: "" });
    this.marks.settings = null;
    if (data.view === "results") for (const tile of this.grid.photos) this.ranked.set(tile.id, tile);
    fill(this.body, this.bars.top, data.view === "check" && this.bars.progress.panel(), this.grid.node, this.bars.footer);
    this.node.dataset.screen = data.key;
    if (this.node.getBoundingClientRect().top < 0 && !this.staying) this.node.scrollIntoView();
    // The large view goes on if it turned the page.
    const next = this.turning && this.inspector.node.open && this.grid.tiles.at(Math.min(0, this.turning));
    this.turning = this.staying = 0;
    if (next) this.inspect(next);
    else this.inspector.node.close();
    this.marks.sync();
  }

  paint() {
    for (const node of this.grid.tiles) {
      showMark(node, this.marks.common(frames(node.tile)), "outline" in node.tile ? this.proposals.get(node.tile) : []);
      showBurst(node, this.marks);
    }
    this.node.dataset.saved = !this.marks.saving;
    this.bars.paint();
    this.inspector.paint();
  }

  marksChanged() {
    if (this.marks.waiting.at(-1) instanceof Array) Object.assign(this, { message: "", cuts: [] });
    this.paint();
    if (this.marks.gone && !this.replacing) this.ask("view"); // the page then says so
    else if (this.marks.name && this.marks.name !== this.data.name && !this.replacing) this.ask("name");
  }

  expectScreen() {
    this.replacing = true;
    this.node.setAttribute("aria-busy", true);
  }

  expectNothing() {
    this.replacing = false;
    this.node.setAttribute("aria-busy", false);
    setTimeout(() => this.proposals.run(), PAINTING_MILLISECONDS);
  }

  // The URL changes before a slow ranking arrives.
  get outdated() {
    const own = `${this.data.collection.split("/")[0]}-${this.data.search}`;
    return this.replacing || (new URLSearchParams(location.search).get("id") ?? own) !== own;
  }

  // Python reads the marks from disk, so they must be there first.
  async ask(kind, value = null) {
    const { collection, search, key, review } = this.data;
    const direct = DIRECT.includes(kind) && !this.replacing;
    this.staying = kind === "cut";
    this.expectScreen();
    await this.edits;
    await this.marks.settled;
    if (this.marks.stuck) {
      this.turning = 0;
      return this.expectNothing();
    }
    const where = { search: [collection, search], screen: key };
    if (direct) this.answer = post("screen", { review, asked: { kind, value }, ...where }).catch(() => ({}));
    const { screen } = (await this.answer) ?? {};
    if (!(direct && screen)) return this.trigger("action", { kind, value, ...where });
    await preload(collection, screen.sections.flatMap(({ tiles }) => tiles));
    if (review === this.data.review) this.update(screen);
  }

  // Changes to marks keep their order, though some wait for an outline or an undo.
  afterEdits(change) {
    const done = this.edits.then(change);
    this.edits = done.catch(reportError);
    return done;
  }

  noteClick(event) {
    const path = event.composedPath();
    if (path.some((node) => node.matches?.(".st-key-top .stFormSubmitButton button"))) this.expectScreen();
    if (this.isRepeat(event)) return;
    const { clientX, clientY, timeStamp } = event;
    this.lastClick = { clientX, clientY, timeStamp, on: path.find((node) => node.matches?.(PLACES)) };
  }

  // A click may put a photo under the pointer, which must not get a second one meant for the first.
  isRepeat(event) {
    if (event.type === "click" && !event.detail) return false; // a screen reader's has no position
    const { clientX, clientY, timeStamp, on } = this.lastClick ?? {};
    const place = event.composedPath().find((node) => node.matches?.(PLACES));
    const near = Math.hypot(event.clientX - clientX, event.clientY - clientY) < 12;
    return near && place && place !== on && event.timeStamp - timeStamp < DOUBLE_CLICK_MILLISECONDS;
  }

  dropRepeat(event) {
    if (!this.isRepeat(event)) return;
    event.preventDefault();
    event.stopPropagation();
  }

  // Opens a tile in the large view, which steps through the grid and on to other pages.
  inspect(node) {
    this.grid.select(node);
    this.inspector.open(node.tile, (direction) => {
      const next = this.grid.tiles[this.grid.tiles.indexOf(node) + direction];
      if (next) this.inspect(next);
      else if (this.turn(direction)) this.turning = direction;
      return Boolean(next || this.turning);
    });
  }

  // Opens a marked photo; the large view then steps through the marks as they are now.
  inspectMark(mark, marks = this.sides.flat()) {
    const tile = { ...mark, ranking: this.data.ranking, outline: this.data.witnesses[mark.id] };
    this.inspector.open(tile, (direction) => {
      const next = marks[marks.findIndex(({ id }) => id === mark.id) + direction];
      if (next) this.inspectMark(next, marks);
      return Boolean(next);
    });
  }

  closed() {
    if (!this.inspector.node.open && this.node.getRootNode().activeElement) this.grid.focus();
  }

  // The tiles whose objects are worth finding: the open one and those after it, then those in sight.
  wanted() {
    if (!this.node.isConnected || this.replacing) return [];
    const { tiles, current } = this.grid;
    const open = this.inspector.node.open;
    const unseen = (node) => (open ? tiles.indexOf(node) < tiles.indexOf(current) : !this.grid.inSight(node));
    const lacking = tiles.filter(({ tile }) => {
      const mark = this.marks.get(tile.id);
      return "outline" in tile && mark?.relevant !== false && !mark?.objects.length;
    });
    const ordered = lacking.toSorted((a, b) => unseen(a) - unseen(b)).map(({ tile }) => tile);
    return open && this.inspector.labels.proposing ? [this.inspector.tile, ...ordered] : ordered;
  }

  get sides() {
    const all = [...this.marks.all.values()].reverse();
    return [true, false].map((side) => all.filter((mark) => mark.relevant === side));
  }

  get canRank() {
    return Boolean(this.data.words) || [...this.marks.all.values()].some((mark) => mark.relevant);
  }

  // The cursor goes to what was taken back. Marking never moves the grid, but other words do.
  async undo() {
    if (this.replacing && this.staying) return;
    if (this.cuts.length && !this.inspector.node.open) {
      this.afterDraw = "Took back a move of the divider.";
      return this.ask("cut", this.cuts.pop());
    }
    this.undoing += 1;
    const words = await this.afterEdits(async () => {
      const before = this.marks.all;
      const undone = await this.marks.undo();
      const node = undone && this.grid.holding(undone.ids);
      if (!this.inspector.node.open) this.grid.select(node);
      else if (node && node.tile.id !== this.inspector.tile.id) this.inspect(node);
      this.message = this.inspector.message = undone ? takenBack(undone, before, this.marks.all) : "";
      this.paint();
      return undone?.words;
    }).finally(() => (this.undoing -= 1));
    if (!words) return;
    this.afterDraw = this.message;
    this.ask("view", "results");
  }

  // With no score, the marks place the divider.
  endMatches(score) {
    this.cuts.push(this.data.placed);
    this.ask("cut", score);
  }

  rerank() {
    if (this.canRank) this.ask("view", this.data.view === "compare" ? "compare" : "results");
  }

  // Tells whether there is such a page.
  turn(direction) {
    const page = this.data.page + direction;
    const exists = page >= 0 && page < this.data.pages;
    if (exists && !this.replacing) this.ask("page", page);
    return exists;
  }

  toggleOutlines() {
    this.node.classList.toggle("bare");
    this.paint();
  }

  get keys() {
    const { grid } = this;
    return {
      y: () => grid.mark(true),
      n: () => grid.mark(false),
      b: () => grid.toggleBurst(grid.current),
      z: () => this.undo(),
      h: () => this.toggleOutlines(),
      arrowright: () => grid.move(1),
      arrowleft: () => grid.move(-1),
      arrowdown: () => grid.moveDown(1),
      arrowup: () => grid.moveDown(-1),
      o: () => grid.current && this.inspect(grid.current),
      enter: () => this.rerank(),
      ",": () => this.turn(-1),
      ".": () => this.turn(1),
    };
  }
}

function takenBack({ ids, words }, before, after) {
  if (words) return "Took back a change of words.";
  if (ids.length !== 1) return ids.length ? `Took back ${plural(ids.length, "mark")}.` : "There is nothing to undo.";
  const [was, now] = [before.get(ids[0]), after.get(ids[0])];
  if (!was && !now) return "Took back a mark from another tab.";
  const name = fileName(was ?? now);
  if (was?.relevant === now?.relevant) return `Took back a change to the objects of ${name}.`;
  return was ? `Took back “${was.relevant ? "relevant" : "irrelevant"}” on ${name}.` : `Put back the mark on ${name}.`;
}

export default function ({ parentElement, data, setTriggerValue }) {
  const board = (parentElement.board ??= new Board(parentElement));
  board.trigger = setTriggerValue;
  board.update(data);
  for (const listener of board.listeners) window.addEventListener(...listener);
  return () => board.listeners.forEach((listener) => window.removeEventListener(...listener));
}

// The large view of one photo, where its objects are accepted or corrected.

import { button, el, fill, plural, post, twoPlaces } from "./dom.js";
import { Editor } from "./editor.js";
import { regionPaths, regionTable, resemblances } from "./explanation.js";
import { Labels } from "./labels.js";
import { fileName, markButtons, showState } from "./tiles.js";
import { Viewport } from "./viewport.js";

const LAYERS = { objects: "Objects", heat: "Heat map", regions: "All regions", none: "Photo only" };
const HEAT = "From dark, an ordinary region, to yellow, one like those you marked.";
const HELP = [
  ["Click", "outline a thing, or pick an object"],
  ["Drag", "draw a box; move or resize the picked one"],
  ["Shift-click", "add to an outline"],
  ["Alt- or Ctrl-click", "cut from an outline"],
  ["A or Enter", "accept, and next"],
  ["Y, N", "relevant, irrelevant, and next"],
  ["← →", "previous, next"],
  ["↑ ↓", "pick an object"],
  ["Delete, Z", "remove it; undo"],
  ["Wheel, + −", "zoom; 0 fits, 1 is the original's size"],
  ["Right-drag, Shift-arrows", "pan"],
  ["I J K L", "move the picked box, or a cross; with Shift, resize"],
  ["C, Shift-C, X", "show the cross, then click, add or cut there"],
  ["B", "a box's corner at the cross"],
  ["S, P", "snapping; proposals"],
];
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
const NUDGES = { j: [-1, 0], l: [1, 0], i: [0, -1], k: [0, 1] };
const ZOOM = 1.5;

export class Inspector {
  constructor(board) {
    this.board = board;
    this.visited = new Map();
    this.options = { snap: true, help: true };
    this.node = el("dialog", {
      "data-layer": "objects",
      "aria-label": "Large view",
      tabindex: -1,
      onclose: () => board.closed(),
      onkeyup: (event) => event.key.toLowerCase() in NUDGES && this.editor.endNudge(),
      onmousedown: (event) => {
        if (event.target === this.node && event.detail < 2) this.node.close();
        // A clicked button must not take the focus, or Enter would press it again and not accept.
        if (event.target.closest("button, summary")) event.preventDefault();
      },
    });
  }

  // `step(direction)` opens a neighbour, and tells whether there is one.
  open(tile, step) {
    Object.assign(this, { tile, step, message: "" });
    const paint = () => this.paint();
    const known = this.visited.get(tile.id);
    this.labels = known?.marks === this.board.marks && known.tile.ranking === tile.ranking ? known : new Labels(this.board, tile);
    this.visited.set(tile.id, this.labels);
    this.viewport = new Viewport(this.board.data.collection, tile, paint);
    this.editor = new Editor(this.labels, this.viewport, this.options, () => this.say(""));
    this.stage = el("div", { class: "stage" }, this.tools(), this.viewport.node, this.actions());
    this.explanation = el("div");
    const aside = el("aside", {}, (this.list = el("div")), this.help(), this.removal(), this.explanation);
    fill(this.node, this.header(), el("main", {}, this.stage, aside));
    if (!this.node.open) this.node.showModal();
    this.node.focus();
    this.paint();
    this.explain();
    this.board.proposals.run(this.labels.proposing && tile);
  }

  header() {
    const { label, missing, taken } = this.tile;
    return el(
      "header",
      { class: "bar" },
      el("span", { class: "name" }, label, missing && " (missing, so this is its thumbnail)"),
      taken && el("span", {}, taken),
      (this.score = el("b")),
      button("Previous", () => this.go(-1), { title: "←" }),
      button("Next", () => this.go(1), { title: "→" }),
      button("Close", () => this.node.close(), { title: "Esc" }),
    );
  }

  tools() {
    const choose = (layer) => () => {
      this.node.dataset.layer = layer;
      this.paint();
    };
    this.layers = Object.entries(LAYERS).map(([value, label]) => button(label, choose(value), { value }));
    return el(
      "div",
      { class: "bar" },
      this.layers,
      el("span", { class: "note" }),
      (this.snap = button("Snap boxes", () => this.keys.s(), { title: "S" })),
      button("−", () => this.keys["-"](), { "aria-label": "Zoom out" }),
      (this.zoom = button("", () => this.keys[Math.abs(this.viewport.zoom - 1) > 0.01 ? 0 : 1](), { class: "zoom" })),
      button("+", () => this.keys["+"](), { "aria-label": "Zoom in" }),
    );
  }

  actions() {
    const rerank = () => {
      this.node.close();
      this.board.ask("view", "results");
    };
    return el(
      "div",
      { class: "bar" },
      (this.accepting = button("Accept", () => this.accept(), { class: "primary", title: "A or Enter" })),
      markButtons([this.tile], this.board.marks),
      el("span", { class: "note advice" }, (this.advice = el("span", { role: "status" }))),
      (this.rerank = button("Re-rank", rerank)),
    );
  }

  removal() {
    const { board, tile } = this;
    const question = `Remove ${fileName(tile)} from the collection, for every search? Its file is not touched.`;
    return button("Remove from the collection", () => confirm(question) && board.ask("remove", tile.id));
  }

  help() {
    const rows = HELP.flatMap(([keys, effect]) => [el("dt", {}, keys), el("dd", {}, effect)]);
    const ontoggle = (event) => (this.options.help = event.target.open);
    return el("details", { open: this.options.help, ontoggle }, el("summary", {}, "Mouse and keys"), el("dl", {}, rows));
  }

  async explain() {
    const { tile, viewport } = this;
    const { collection } = this.board.data;
    const found = await post("inspect", { collection, id: tile.id, ranking: tile.ranking }).catch(
      (error) => this.viewport === viewport && this.say(error.message),
    );
    if (!found || this.viewport !== viewport) return;
    const paths = regionPaths(found.regions);
    viewport.picture.querySelector(".objects").before(...paths);
    fill(this.explanation, resemblances(collection, found.resembles), regionTable(found.regions, paths));
    if (found.score != null) this.score.textContent = `Photo score ${twoPlaces(found.score)}`;
    this.layers.find((one) => one.value === "heat").disabled = found.regions[0].score == null;
  }

  paint() {
    if (!this.node.open) return;
    const { labels, editor, board } = this;
    showState(this.stage, board.marks.get(this.tile.id));
    editor.paint();
    for (const one of this.layers) one.setAttribute("aria-pressed", one.value === this.node.dataset.layer);
    this.snap.setAttribute("aria-pressed", this.options.snap);
    this.zoom.textContent = `${Math.round(100 * this.viewport.scale)}%`;
    this.accepting.disabled = !labels.all.length;
    this.rerank.disabled = !board.canRank;
    this.node.setAttribute("aria-busy", labels.busy > 0 || labels.waiting);
    const error = board.marks.error || labels.error;
    this.advice.className = error ? "error" : "";
    this.advice.textContent = this.advice.title = error || this.message || this.adviceNow();
    const row = (thing, i) =>
      el(
        "div",
        { class: `bar listed ${thing.source}` },
        button(`${i + 1}: ${thing.source === "predicted" ? `proposed, ${twoPlaces(thing.score ?? 0)}` : thing.source}`, () => editor.pick(thing), {
          "aria-pressed": `${thing === editor.selected}`,
        }),
        button("Remove", () => editor.remove(thing), { title: "Delete" }),
      );
    const hidden = !labels.proposing || labels.dismissals.length > 0;
    const propose = hidden && this.tile.ranking && !labels.rejected && button("Propose objects", () => this.keys.p());
    const notice = this.tile.ranking && board.proposals.notice && el("p", {}, board.proposals.notice);
    fill(this.list, el("h4", {}, plural(labels.all.length, "object")), labels.all.map(row), propose, notice);
  }

  adviceNow() {
    const { waiting, busy, proposed, saved } = this.labels;
    if (this.node.dataset.layer === "heat") return HEAT;
    if (this.labels.rejected) return "This photo is marked irrelevant. To outline something, choose Relevant.";
    if (waiting || busy) return "Outlining…";
    if (proposed.length) return "Yellow is proposed, and is saved only when you accept it.";
    if (saved.length && !this.board.data.local) return "Blue is saved for exports; Whole image ranks without it.";
    return saved.length ? "Blue is saved, and the photo is relevant." : "To mark a thing, click it or drag a box round it.";
  }

  say(message) {
    this.message = message;
    this.paint();
  }

  go(direction) {
    const { saved, proposed } = this.labels;
    const relevant = this.board.marks.get(this.tile.id)?.relevant;
    if (!this.step(direction)) this.say(`This is the ${direction > 0 ? "last" : "first"} photo.`);
    else if (relevant && saved.length && proposed.length) {
      this.say(`The photo that you left is saved without its ${plural(proposed.length, "proposal")}.`);
    }
  }

  // Only what is on the screen is accepted.
  accept() {
    const { labels } = this;
    if (labels.busy || (labels.waiting && !labels.saved.length)) return this.say("Still outlining: try again.");
    if (this.node.dataset.layer === "none") this.node.dataset.layer = "objects";
    else if (!labels.all.length) this.message = "Nothing to accept: click the thing, or press N.";
    else {
      labels.accept();
      return this.go(1);
    }
    this.paint();
  }

  get keys() {
    const { editor, viewport, labels, options, board, tile } = this;
    const mark = (relevant) => () => {
      board.afterEdits(() => board.marks.set([tile], relevant));
      this.go(1);
    };
    const then = (change) => () => {
      change();
      this.say("");
    };
    const arrow = ([x, y]) => (event) => {
      if (event.shiftKey) return viewport.pan(x, y);
      return x ? this.go(x) : editor.selectNext(y);
    };
    const each = (table, make) => Object.fromEntries(Object.entries(table).map(([key, way]) => [key, make(way)]));
    return {
      ...each(ARROWS, arrow),
      ...each(NUDGES, (way) => (event) => editor.nudge(...way, event.shiftKey)),
      a: () => this.accept(),
      enter: () => this.accept(),
      y: labels.touched ? () => this.accept() : mark(true),
      n: mark(false),
      z: then(() => labels.undo() || board.undo()),
      delete: () => editor.remove(),
      backspace: () => editor.remove(),
      c: (event) => editor.clickCross({ shiftKey: event.shiftKey }),
      x: () => editor.clickCross({ altKey: true }),
      b: () => editor.boxCross(),
      s: then(() => (options.snap = !options.snap)),
      p: then(() => {
        labels.toggleProposals();
        board.proposals.run(tile);
      }),
      h: then(() => (this.node.dataset.layer = this.node.dataset.layer === "none" ? "objects" : "none")),
      "+": () => viewport.zoomBy(ZOOM),
      "=": () => viewport.zoomBy(ZOOM),
      "-": () => viewport.zoomBy(1 / ZOOM),
      0: () => viewport.zoomBy(1 / viewport.zoom),
      1: () => viewport.zoomBy(1 / viewport.scale),
    };
  }
}

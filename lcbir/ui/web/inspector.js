// The large view of one photo, where a drag or a click says "this one".

import { button, el, fill } from "./dom.js";
import { drawBoxes, markButtons, photo, showMark } from "./tiles.js";

const LAYERS = { highlight: "Highlight", heat: "Heat map", regions: "All regions", none: "Photo only" };
const LEGENDS = {
  highlight: "Yellow is what was found, and blue is your box.",
  heat: "From dark, an ordinary region, to yellow, one like those you marked.",
};
// A shorter drag, as a fraction of the photo, is a click.
const CLICK = 0.01;

export class Inspector {
  constructor(board) {
    this.board = board;
    this.legend = el("span", { class: "note" });
    this.node = el("dialog", {
      "data-layer": "highlight",
      "aria-label": "Large view",
      onclick: (event) => event.target === this.node && this.node.close(),
    });
  }

  open(tile) {
    this.tile = tile;
    const { data, marks } = this.board;
    const picture = photo(data.collection, tile, true);
    const paths = tile.regions.map((region) => this.regionPath(region));
    picture.querySelector(".boxes").before(...paths);
    picture.onpointerdown = (event) => this.drag(picture, event, paths);
    const rerank = () => {
      this.node.close();
      this.board.ask("view", "results");
    };
    const unbox = () => marks.change([[tile, { relevant: true, boxes: [] }]]);
    this.stage = el(
      "div",
      { class: "stage" },
      el("div", { class: "bar" }, this.layerButtons(), this.legend),
      el("div", { class: "frame" }, picture),
      el(
        "div",
        { class: "bar" },
        markButtons(tile, marks),
        (this.unbox = button("Remove box", unbox)),
        el("span", { class: "note" }, "Drag a box round the thing, or click a region."),
        (this.rerank = button("Re-rank", rerank, { class: "primary" })),
      ),
    );
    const score = tile.score != null && el("b", {}, `Photo score ${tile.score.toFixed(2).replace("-0.00", "0.00")}`);
    const name = el("span", { class: "name" }, tile.label, tile.missing && " (missing)");
    fill(
      this.node,
      el("header", { class: "bar" }, name, score, button("Close", () => this.node.close())),
      el("main", {}, this.stage, el("aside", {}, this.resemblances(), this.table(paths))),
    );
    this.paint();
    if (!this.node.open) this.node.showModal();
  }

  paint() {
    if (!this.tile) return;
    const mark = this.board.marks.get(this.tile.id);
    if (!this.dragging) showMark(this.stage, mark);
    this.unbox.hidden = !mark?.boxes.length;
    this.rerank.disabled = !this.board.canRank;
  }

  layerButtons() {
    const scored = this.tile.regions[0].score != null;
    const choose = (layer) => {
      this.node.dataset.layer = layer;
      this.legend.textContent = LEGENDS[layer] ?? "";
      for (const one of buttons) one.setAttribute("aria-pressed", one.value === layer);
    };
    const buttons = Object.entries(LAYERS).map(([value, label]) =>
      button(label, () => choose(value), { value, disabled: value === "heat" && !scored }),
    );
    choose(scored ? this.node.dataset.layer : "highlight");
    return buttons;
  }

  regionPath(region) {
    const heat = Math.min(1, Math.max(0, region.score ?? 0));
    const colour = `color-mix(in oklab, #ffe600 ${100 * heat}%, #14005c)`;
    return el("path", { class: "region", d: region.outline, style: `--heat: ${colour}` });
  }

  drag(picture, down, paths) {
    if (down.button !== 0) return;
    const frame = picture.getBoundingClientRect();
    const within = (value) => Math.min(1, Math.max(0, value));
    const at = (event) => [
      within((event.clientX - frame.left) / frame.width),
      within((event.clientY - frame.top) / frame.height),
    ];
    const boxTo = (event) => {
      const [[ax, ay], [bx, by]] = [at(down), at(event)];
      return [Math.min(ax, bx), Math.min(ay, by), Math.max(ax, bx), Math.max(ay, by)];
    };
    const clicked = this.tile.regions[paths.indexOf(down.target)];
    this.dragging = true;
    picture.setPointerCapture(down.pointerId);
    picture.onpointermove = (event) => drawBoxes(picture, [boxTo(event)]);
    picture.onpointerup = picture.onpointercancel = (event) => {
      picture.onpointermove = picture.onpointerup = picture.onpointercancel = null;
      this.dragging = this.stage.look = false;
      const drawn = boxTo(event);
      const box = drawn[2] - drawn[0] > CLICK && drawn[3] - drawn[1] > CLICK ? drawn : clicked?.box;
      if (box && event.type === "pointerup") this.point(box);
      this.paint();
    };
  }

  point(box) {
    this.board.marks.change([[this.tile, { relevant: true, boxes: [box] }]]);
  }

  resemblances() {
    const figure = (other) =>
      el(
        "figure",
        { title: other.label },
        el("div", { class: "frame" }, photo(this.board.data.collection, other)),
        el("figcaption", {}, `${Math.round(100 * other.score)}% alike`),
      );
    const found = this.tile.resembles;
    const title = el("h4", {}, "Most like these parts of your marks");
    return found.length > 0 && [title, el("div", { class: "resembles" }, found.map(figure))];
  }

  table(paths) {
    const row = ([region, path]) =>
      el(
        "tr",
        {
          onpointerenter: () => path.classList.add("pointed"),
          onpointerleave: () => path.classList.remove("pointed"),
          onclick: () => this.point(region.box),
        },
        el("td", {}, region.score?.toFixed(2) ?? "–"),
        el("td", {}, el("i", { style: `background: ${region.colour}`, title: region.colour })),
        el("td", {}, region.texture),
        el("td", {}, region.shape),
      );
    const regions = this.tile.regions.map((region, i) => [region, paths[i]]);
    regions.sort(([a], [b]) => (b.score ?? 0) - (a.score ?? 0));
    const head = ["Score", "Colour", "Texture", "Shape, size"].map((title) => el("th", {}, title));
    return [el("h4", {}, "Regions"), el("table", {}, el("tr", {}, head), regions.map(row))];
  }
}

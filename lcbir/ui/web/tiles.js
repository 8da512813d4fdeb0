// Drawing one photo. Outlines are paths in a 1000 x 1000 frame that is stretched over it.

import { button, el, fill, route } from "./dom.js";

export function fileName(tile) {
  return tile.label.split("/").pop();
}

export function photo(collection, tile, large = false) {
  const address = (more) => route("image", { collection, id: tile.id, ...more });
  const outline = tile.outline && [
    el("path", { class: "shade", d: `M0 0H1000V1000H0Z${tile.outline}` }),
    el("path", { class: "outline", d: tile.outline }),
  ];
  return el(
    "div",
    { class: "photo", style: `--ratio: ${tile.size[0] / tile.size[1]}` },
    el("img", { src: address(), alt: fileName(tile), draggable: "false", decoding: "async" }),
    large && el("img", { src: address({ large: 1 }), alt: "", draggable: "false" }),
    el(
      "svg",
      { viewBox: "0 0 1000 1000", preserveAspectRatio: "none" },
      outline,
      el("g", { class: "boxes" }),
    ),
  );
}

export function drawBoxes(node, boxes) {
  const rectangle = (box) => {
    const [x0, y0, x1, y1] = box.map((value) => 1000 * value);
    return el("rect", { class: "box", x: x0, y: y0, width: x1 - x0, height: y1 - y0 });
  };
  fill(node.querySelector(".boxes"), boxes.map(rectangle));
}

export function markButtons(tile, marks) {
  return [
    ["Relevant", true, "yes"],
    ["Irrelevant", false, "no"],
  ].map(([label, relevant, kind]) =>
    button(label, () => marks.toggle(tile, relevant), { class: kind, "aria-pressed": "false" }),
  );
}

export function showMark(node, mark) {
  const state = mark ? (mark.relevant ? "yes" : "no") : "";
  const look = `${state} ${mark?.boxes}`;
  if (node.look === look) return;
  node.look = look;
  node.dataset.mark = state;
  for (const choice of node.querySelectorAll("button.yes, button.no")) {
    choice.setAttribute("aria-pressed", choice.className === state);
  }
  drawBoxes(node, mark?.boxes ?? []);
}

export function tileNode(board, tile) {
  const open = () => board.ask("inspect", tile.id);
  const endHere = () => board.ask("cut", tile.score);
  const ranked = board.data.view === "results";
  const node = el(
    "div",
    {
      class: "tile",
      role: "group",
      tabindex: -1,
      "aria-label": fileName(tile),
      onclick: () => board.select(node),
      ondragover: (event) => ranked && event.preventDefault(),
      ondrop: (event) => {
        event.preventDefault();
        if (!event.dataTransfer.files.length) endHere();
      },
    },
    button(photo(board.data.collection, tile), open, { class: "frame", title: "Look closer" }),
    ranked && button("Last match", endHere, { class: "end", title: "End the matches here" }),
    el(
      "div",
      { class: "caption" },
      el("span", { class: "name", title: tile.label }, fileName(tile)),
      tile.missing && el("span", { class: "missing", title: "The file is not there" }, "missing"),
      tile.score != null && el("b", { class: "score" }, tile.score.toFixed(2).replace("-0.00", "0.00")),
    ),
    el("div", { class: "choices" }, markButtons(tile, board.marks)),
  );
  node.tile = tile;
  return node;
}

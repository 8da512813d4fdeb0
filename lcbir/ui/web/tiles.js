// Drawing one photo. Outlines are paths in a 1000 x 1000 frame that is stretched over it.

function fileName(tile) {
  return tile.label.split("/").pop();
}

function photo(collection, tile, large = false) {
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
      el("rect", { class: "box" }),
    ),
  );
}

function drawBox(node, box) {
  const [x0, y0, x1, y1] = (box ?? [0, 0, 0, 0]).map((value) => 1000 * value);
  const sides = { x: x0, y: y0, width: x1 - x0, height: y1 - y0 };
  for (const side in sides) node.querySelector(".box").setAttribute(side, sides[side]);
}

function markButtons(tile, marks) {
  return [
    ["Relevant", true, "yes"],
    ["Irrelevant", false, "no"],
  ].map(([label, relevant, kind]) =>
    button(label, () => marks.toggle(tile, relevant), { class: kind, "aria-pressed": "false" }),
  );
}

function showMark(node, mark) {
  const state = mark ? (mark.relevant ? "yes" : "no") : "";
  const look = `${state} ${mark?.box}`;
  if (node.look === look) return;
  node.look = look;
  node.dataset.mark = state;
  for (const choice of node.querySelectorAll("button.yes, button.no")) {
    choice.setAttribute("aria-pressed", choice.className === state);
  }
  drawBox(node, mark?.box);
}

function tileNode(board, tile) {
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
      tile.score != null && el("b", { class: "score" }, tile.score.toFixed(2)),
    ),
    el("div", { class: "choices" }, markButtons(tile, board.marks)),
  );
  node.tile = tile;
  return node;
}

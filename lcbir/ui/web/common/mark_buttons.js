// The Relevant and Irrelevant buttons, which a tile and the large view both have.

import { button } from "./dom.js";

/** Returns the two buttons, which mark `getPhotos()`, or unmark them if they have that mark. */
export function drawMarkButtons(getPhotos, marks) {
  const drawButton = (label, relevant, className) => {
    const onclick = (event) => {
      if (event.detail < 2) marks.toggle(getPhotos(), relevant); // a double click marks once
    };
    return button(label, onclick, { class: className, "aria-pressed": "false" });
  };
  return [drawButton("Relevant", true, "yes"), drawButton("Irrelevant", false, "no")];
}

/** Shows a mark, or the lack of one, on a node and on any mark buttons within it. */
export function showMarkState(node, mark) {
  node.dataset.mark = mark ? (mark.relevant ? "yes" : "no") : "";
  for (const choice of node.querySelectorAll("button.yes, button.no")) {
    choice.setAttribute("aria-pressed", choice.className === node.dataset.mark);
  }
}

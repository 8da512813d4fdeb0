// The large view's list of what the mouse and the keys do.

import { element } from "../common/dom.js";

const HELP = [
  ["Click", "outline a thing, or pick an object"],
  ["Drag", "draw a box; move or resize the picked one"],
  ["Shift-click", "add to an outline"],
  ["Alt- or Ctrl-click", "subtract from an outline"],
  ["A or Enter", "accept, and next"],
  ["Y, N", "relevant, irrelevant, and next"],
  ["← →", "previous, next"],
  ["↑ ↓", "pick an object"],
  ["Delete, M", "remove it; find more like it"],
  ["G, T", "show all classes; give the picked object the next class"],
  ["[ ]", "fewer, more objects"],
  ["Z, Shift-Z", "undo, redo"],
  ["Wheel, + −", "zoom; 0 fits, 1 is the original's size"],
  ["Right-drag, Shift-arrows", "pan"],
  ["I J K L", "move the picked box, or a crosshair; with Shift, resize"],
  ["C, Shift-C, X", "show the crosshair, then click, add or subtract there"],
  ["B", "put a box's corner at the crosshair; Escape cancels"],
  ["S, P", "turn snapping on and off; propose again"],
];

const CLIP_HELP = [
  ["Space", "play, pause"],
  ["Comma, full stop", "previous, next frame"],
];

/** Returns the list. Whether it is unfolded is kept in `preferences`, for the next photo. */
export function drawHelp(preferences, isClip) {
  const rows = [...(isClip ? CLIP_HELP : []), ...HELP].flatMap(([input, effect]) => [
    element("dt", {}, input),
    element("dd", {}, effect),
  ]);
  const ontoggle = (event) => {
    preferences.showsHelp = event.target.open;
  };
  return element(
    "details",
    { open: preferences.showsHelp, ontoggle },
    element("summary", {}, "Mouse and keys"),
    element("dl", {}, rows),
  );
}

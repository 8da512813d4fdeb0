// Drawing a photo's objects, and turning the pointer and the keys into edits of them.

import { element, followPointer, setChildren } from "../common/dom.js";
import {
  boxArea,
  boxBetween,
  clamp,
  distanceToBox,
  moveBox,
  resizeBox,
} from "../common/geometry.js";
import { drawBox, FRAME_SIZE, getPartClass } from "../common/photo.js";
import { isSameObject } from "./objects.js";

// A drag of no more than this many screen pixels is a click.
const MAX_CLICK_PIXELS = 5;
// A key moves things by this share of the view.
const NUDGE_SHARE = 0.02;
// Where each handle lies on a box, row by row. editor.css gives each its cursor by its index.
const HANDLES = [
  [0, 0],
  [0.5, 0],
  [1, 0],
  [0, 0.5],
  [1, 0.5],
  [0, 1],
  [0.5, 1],
  [1, 1],
];
const FAR_CORNER = [1, 1];

export class Editor {
  /** `preferences.snap` says whether a drawn box snaps to the thing in it. */
  constructor(objects, viewport, preferences, onChange) {
    this.objects = objects;
    this.viewport = viewport;
    this.preferences = preferences;
    this.onChange = onChange;

    this.lastSelected = null;
    // Whether the user picked the selected object, and how many picks there have been.
    this.isPicked = false;
    this.pickCount = 0;
    // Only an object that was picked can be dragged, so that a box can be drawn over a new one.
    this.isSelectionDraggable = false;
    // The box that is being drawn or moved, and the object that it is a move of.
    this.draft = null;
    this.draftOwner = null;
    // A point that stands for the pointer while the keys are in use, and a box's first corner.
    this.crosshair = null;
    this.firstCorner = null;
    this.nudgedObject = null;
    // Whether a press of the pointer is under way. Escape ends it early.
    this.isPressed = false;
    this.lastEdit = null;
    this.isDoubleClick = false;

    const { photoNode } = viewport;
    this.objectsNode = photoNode.querySelector(".objects");
    this.handlesNode = element("div", { class: "handles" });
    photoNode.append(this.handlesNode);
    photoNode.onpointerdown = (event) => {
      if (event.button === 0) this.onPointerDown(event);
    };
    photoNode.onmousedown = (event) => {
      this.isDoubleClick = event.detail > 1;
    };
  }

  /** The selected object, if it is still on show. */
  get selected() {
    const { lastSelected } = this;
    return lastSelected && this.objects.all.find((object) => isSameObject(object, lastSelected));
  }

  /** Whether Escape has something to cancel: a drag, a box's first corner, or the crosshair. */
  get isDrawing() {
    return this.isPressed || Boolean(this.firstCorner || this.crosshair);
  }

  /** Drops the box that is being drawn, and the crosshair. */
  cancelDrawing() {
    if (this.isDrawing) this.draft = null;
    this.firstCorner = this.crosshair = null;
    this.isPressed = false;
    this.onChange();
  }

  select(object, isPicked = false) {
    this.isPicked = isPicked;
    this.lastSelected = object;
    this.onChange();
  }

  /** Selects an object at the user's wish, which lets it be dragged. */
  pick(object) {
    this.finishNudging();
    this.cancelDrawing();
    this.isSelectionDraggable = true;
    this.pickCount += 1;
    this.select(object, true);
  }

  /** Picks the next object (1) or the previous one (-1). After the last comes none. */
  pickNext(direction) {
    const choices = [undefined, ...this.objects.all];
    const { selected } = this;
    const index = selected ? choices.findIndex((each) => each && isSameObject(each, selected)) : 0;
    this.pick(choices.at((index + direction) % choices.length));
  }

  paint() {
    const { objects, selected, draft, crosshair } = this;
    const highlight = objects.isAwaitingProposals && objects.photo.outline;
    setChildren(
      this.objectsNode,
      highlight && element("path", { class: "outline", d: highlight }),
      objects.all.map((object) => drawObject(object, selected && isSameObject(object, selected))),
      draft && drawBox(draft, "draft"),
    );
    const numbers = objects.all.map((object, i) =>
      drawMarker(`number ${object.source} ${getPartClass(object)}`, object.box, {
        "data-number": i + 1,
      }),
    );
    setChildren(
      this.handlesNode,
      numbers.length > 1 && numbers,
      selected && !draft && drawHandles(selected.box),
      crosshair && drawMarker("crosshair", crosshair),
    );
  }

  showDraft(box, owner = null) {
    this.draft = box;
    this.draftOwner = owner;
    this.paint();
  }

  /** Returns the smallest object whose outline, or bare box, holds a point. */
  findObjectAt([x, y]) {
    const context = document.createElement("canvas").getContext("2d");
    const holdsPoint = ({ box, outline }) =>
      outline
        ? context.isPointInPath(new Path2D(outline), FRAME_SIZE * x, FRAME_SIZE * y, "evenodd")
        : distanceToBox(box, [x, y]) === 0;
    return this.objects.all.filter(holdsPoint).sort((a, b) => boxArea(a.box) - boxArea(b.box))[0];
  }

  // The pointer.

  /** Follows a press, which may draw a box, move or resize the selected one, or be a click. */
  onPointerDown(downEvent) {
    const { viewport, selected } = this;
    const start = viewport.toPoint(downEvent);
    const handle = HANDLES[downEvent.target.dataset.handle];
    const pressed = this.isSelectionDraggable && this.findObjectAt(start);
    const isOnSelected = selected && (handle || (pressed && isSameObject(pressed, selected)));
    const target = isOnSelected ? selected : null;
    const computeBox = (event) => {
      const end = viewport.toPoint(event);
      if (!target) return boxBetween(start, end);
      const shift = [end[0] - start[0], end[1] - start[1]];
      return handle ? resizeBox(target.box, shift, handle) : moveBox(target.box, shift);
    };
    let isDrag = false;
    const onMove = (event) => {
      const distance = Math.hypot(
        event.clientX - downEvent.clientX,
        event.clientY - downEvent.clientY,
      );
      isDrag ||= distance > MAX_CLICK_PIXELS;
      if (isDrag && this.isPressed) this.showDraft(computeBox(event));
    };
    const onEnd = (event) => {
      if (!this.isPressed) return;
      this.isPressed = false;
      const box = computeBox(event);
      if (event.type !== "pointerup" || (isDrag && !boxArea(box))) this.showDraft(null);
      else if (isDrag) this.applyBox(box, target);
      else if (!handle && !this.isDoubleClick) this.applyClick(start, downEvent);
    };
    if (this.firstCorner) this.draft = null;
    this.firstCorner = this.crosshair = null;
    this.isPressed = true;
    followPointer(viewport.photoNode, downEvent, onMove, onEnd);
  }

  // Edits.

  /** Outlines the thing at a point or picks its object, or with a modifier changes an outline. */
  applyClick(point, { shiftKey, altKey, ctrlKey, metaKey }) {
    if (this.objects.isIrrelevant) return;
    const clicked = this.findObjectAt(point);
    const [nearest] = this.objects.all.sort(
      (a, b) => distanceToBox(a.box, point) - distanceToBox(b.box, point),
    );
    if (altKey || ctrlKey || metaKey) {
      if (clicked) this.applyEdit({ point, add: false }, clicked);
    } else if (shiftKey && nearest) {
      this.applyEdit({ point, add: true }, this.selected || nearest);
    } else if (clicked) {
      this.pick(clicked);
    } else {
      this.isSelectionDraggable = false;
      this.applyEdit({ point, box: this.viewport.visibleBox });
    }
  }

  /** Outlines the thing in a box, as a new object or in place of a `target`. */
  applyBox(box, target = null) {
    if (this.objects.isIrrelevant) return this.showDraft(null);
    this.showDraft(box, target);
    if (!target) this.isSelectionDraggable = false;
    // The box is kept even if the server cannot outline it.
    const bareBox = { box, outline: "", source: "drawn", quick: false };
    this.applyEdit({ box, snap: this.preferences.snap && !target }, target, bareBox);
  }

  async applyEdit(edit, target, fallback) {
    const { draft, pickCount } = this;
    this.lastEdit = this.objects.applyEdit(edit, target, fallback);
    this.onChange();
    const object = await this.lastEdit;
    if (this.draft === draft) this.draft = null; // unless another is being drawn by now
    else if (target && this.draftOwner && isSameObject(this.draftOwner, target))
      this.draftOwner = object;
    if (this.pickCount === pickCount) this.select(object); // unless another has been picked
    else this.onChange();
  }

  async remove(object) {
    const { pickCount } = this;
    if (object) await this.objects.remove(object);
    if (this.pickCount === pickCount) this.select(null);
  }

  /** Removes the picked object, or else the one being made, the selected one or the only one. */
  async removeCurrent() {
    const { all, pendingEdits } = this.objects;
    const object =
      pendingEdits && !(this.isPicked && this.selected)
        ? await this.lastEdit
        : this.selected || (all.length === 1 && all[0]);
    await this.remove(object);
  }

  // The keys.

  /** Moves the selected box, or with `resizes` its far corner, or else the crosshair. */
  nudge([x, y], resizes) {
    const [x0, y0, x1, y1] = this.viewport.visibleBox;
    const shift = [x * NUDGE_SHARE * (x1 - x0), y * NUDGE_SHARE * (y1 - y0)];
    if (this.selected && !this.crosshair) {
      // The draft may be another object's, whose outline has yet to come.
      const { draft, draftOwner } = this;
      const isOwnDraft = draft && draftOwner && isSameObject(draftOwner, this.selected);
      const before = isOwnDraft ? draft : this.selected.box;
      const box = resizes ? resizeBox(before, shift, FAR_CORNER) : moveBox(before, shift);
      this.nudgedObject = this.selected;
      if (boxArea(box)) this.showDraft(box, this.selected);
    } else {
      this.crosshair = (this.crosshair ?? this.viewport.centre).map((value, axis) =>
        clamp(value + shift[axis]),
      );
      this.showDraft(this.firstCorner && boxBetween(this.firstCorner, this.crosshair));
    }
  }

  /** Saves a run of nudges as one edit. */
  finishNudging() {
    if (this.nudgedObject && this.draft) this.applyBox(this.draft, this.nudgedObject);
    this.nudgedObject = null;
  }

  /** Shows the crosshair, or if it is on show clicks there and hides it. */
  clickAtCrosshair(modifiers) {
    const { crosshair } = this;
    this.cancelDrawing();
    if (crosshair) this.applyClick(crosshair, modifiers);
    else this.crosshair = this.viewport.centre;
    this.paint();
  }

  /** Sets a box's first corner at the crosshair, or its second, which ends it. */
  setCornerAtCrosshair() {
    if (!this.firstCorner) {
      this.crosshair ??= this.viewport.centre;
      this.firstCorner = this.crosshair;
      return this.onChange();
    }
    const box = this.draft;
    this.firstCorner = this.crosshair = null;
    if (box && boxArea(box)) this.applyBox(box);
    else this.showDraft(null);
    this.onChange();
  }
}

function drawObject(object, isSelected) {
  const { source, outline, box } = object;
  const className = `object ${source} ${getPartClass(object)}${isSelected ? " selected" : ""}`;
  return element("g", { class: className }, element("path", { d: outline }), drawBox(box));
}

function drawHandles([x0, y0, x1, y1]) {
  return HANDLES.map(([x, y], index) =>
    drawMarker("handle", [x0 + x * (x1 - x0), y0 + y * (y1 - y0)], { "data-handle": index }),
  );
}

/** Returns a small element at a point, which keeps its size as the photo is zoomed. */
function drawMarker(className, [x, y], attributes = {}) {
  return element("i", {
    class: className,
    style: `left: ${100 * x}%; top: ${100 * y}%`,
    ...attributes,
  });
}

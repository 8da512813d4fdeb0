// Drawing a photo's objects, and turning the pointer and the keys into edits of them.

import { el, fill } from "./dom.js";
import { area, same } from "./labels.js";
import { rectangle } from "./tiles.js";
import { follow, within } from "./viewport.js";

// A shorter drag, in screen pixels, is a click.
const CLICK = 5;
// A key moves things by this share of the view.
const STEP = 0.02;
// Where each handle lies on a box, from 0 to 1.
const HANDLES = [0, 0.5, 1].flatMap((y) => [0, 0.5, 1].map((x) => [x, y])).toSpliced(4, 1);

export class Editor {
  // `options.snap` says whether a drawn box snaps to the thing.
  constructor(labels, viewport, options, onChange) {
    Object.assign(this, { labels, viewport, options, onChange });
    this.layer = viewport.picture.querySelector(".objects");
    viewport.picture.append((this.handles = el("div", { class: "handles" })));
    viewport.picture.onpointerdown = (event) => event.button === 0 && this.press(event);
    // The second half of a double click means nothing.
    viewport.picture.onmousedown = (event) => {
      this.repeated = event.detail > 1;
    };
  }

  get selected() {
    return this.chosen && this.labels.all.find((one) => same(one, this.chosen));
  }

  select(thing) {
    this.chosen = thing;
    this.onChange();
  }

  // Only an object that was picked can be dragged, so that a box can be drawn over a new one.
  pick(thing) {
    this.grabbable = true;
    this.select(thing);
  }

  selectNext(step) {
    const options = [undefined, ...this.labels.all];
    this.cross = null;
    this.pick(options.at((options.indexOf(this.selected ?? undefined) + step) % options.length));
  }

  paint() {
    const { selected, draft, cross } = this;
    const shape = (thing) =>
      el(
        "g",
        { class: `object ${thing.source}${thing === selected ? " selected" : ""}` },
        el("path", { d: thing.outline }),
        rectangle(thing.box),
      );
    const quick = this.labels.waiting && this.labels.tile.outline;
    fill(
      this.layer,
      quick && el("path", { class: "outline", d: quick }),
      this.labels.all.map(shape),
      draft && rectangle(draft, "draft"),
    );
    const dot = (kind, [x, y], more) => el("i", { class: kind, style: `left: ${100 * x}%; top: ${100 * y}%`, ...more });
    const [x0, y0, x1, y1] = selected?.box ?? [];
    const handle = ([x, y], i) => dot("handle", [x0 + x * (x1 - x0), y0 + y * (y1 - y0)], { "data-handle": i });
    const numbers = this.labels.all.map(({ box, source }, i) => dot(`number ${source}`, box, { "data-number": i + 1 }));
    fill(this.handles, numbers.length > 1 && numbers, selected && !draft && HANDLES.map(handle), cross && dot("cross", cross));
  }

  // Returns the smallest object whose outline, or bare box, holds a point.
  under([x, y]) {
    const context = document.createElement("canvas").getContext("2d");
    const holds = ({ box, outline }) =>
      outline
        ? context.isPointInPath(new Path2D(outline), 1000 * x, 1000 * y, "evenodd")
        : distance(box, [x, y]) === 0;
    return this.labels.all.filter(holds).sort((a, b) => area(a.box) - area(b.box))[0];
  }

  press(down) {
    const { viewport, selected } = this;
    const start = viewport.at(down);
    const handle = HANDLES[down.target.dataset.handle];
    const held = selected && (handle || (this.grabbable && this.under(start) === selected)) ? selected : null;
    const boxTo = (end) => {
      const move = [end[0] - start[0], end[1] - start[1]];
      return held ? changed(held.box, move, handle) : ordered([...start, ...end]);
    };
    let dragged = false;
    this.cross = null;
    const onMove = (event) => {
      dragged ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > CLICK;
      if (dragged) this.show(boxTo(viewport.at(event)));
    };
    follow(viewport.picture, down, onMove, (event) => {
      const box = boxTo(viewport.at(event));
      if (event.type !== "pointerup" || (dragged && !area(box))) return this.show(null);
      if (dragged) return this.box(box, held);
      if (!handle && !this.repeated) this.click(start, down);
    });
  }

  click(point, { shiftKey, altKey, ctrlKey, metaKey }) {
    if (this.labels.rejected) return;
    const under = this.under(point);
    const nearest = this.labels.all.toSorted((a, b) => distance(a.box, point) - distance(b.box, point))[0];
    if (altKey || ctrlKey || metaKey) return under && this.edit({ point, add: false }, under);
    if (shiftKey && nearest) return this.edit({ point, add: true }, this.selected || nearest);
    if (under) return this.pick(under);
    this.grabbable = false;
    this.edit({ point, box: this.viewport.visible });
  }

  // A box is kept even if the server cannot outline it.
  box(box, old = null) {
    if (this.labels.rejected) return this.show(null);
    this.show(box);
    const bare = { box, outline: "", source: "drawn", quick: false };
    this.grabbable &&= Boolean(old);
    this.edit({ box, snap: this.options.snap && !old }, old, bare);
  }

  async edit(asked, old, otherwise) {
    const { draft } = this;
    this.making = this.labels.edit(asked, old, otherwise);
    this.onChange();
    const made = await this.making;
    if (this.draft === draft) this.draft = null;
    this.select(made);
  }

  show(draft) {
    this.draft = draft;
    this.paint();
  }

  // With none named it takes the object that is being made, the selected one, or the only one.
  async remove(named) {
    const { labels } = this;
    const thing = named ?? (labels.busy ? await this.making : this.selected || (labels.all.length === 1 && labels.all[0]));
    if (thing) await labels.remove(thing);
    this.select(null);
  }

  // Moves the selected box, or its far corner, or else a cross that stands for the pointer.
  nudge(x, y, resize) {
    const [x0, y0, x1, y1] = this.viewport.visible;
    const move = [x * STEP * (x1 - x0), y * STEP * (y1 - y0)];
    if (this.selected && !this.cross) {
      const box = changed(this.draft ?? this.selected.box, move, resize && [1, 1]);
      this.nudged = this.selected;
      return area(box) && this.show(box);
    }
    this.cross = (this.cross ?? this.viewport.middle).map((value, i) => within(value + move[i]));
    this.show(this.corner && ordered([...this.corner, ...this.cross]));
  }

  // A run of nudges is one edit.
  endNudge() {
    if (this.nudged && this.draft) this.box(this.draft, this.nudged);
    this.nudged = null;
  }

  clickCross(modifiers) {
    if (this.cross) this.click(this.cross, modifiers);
    this.cross = this.cross ? null : this.viewport.middle;
    this.paint();
  }

  // The first press sets a corner at the cross, and the second the other.
  boxCross() {
    if (!this.corner) {
      this.corner = this.cross ??= this.viewport.middle;
      return this.paint();
    }
    const box = this.draft;
    this.corner = this.cross = null;
    if (box && area(box)) this.box(box);
    else this.show(null);
  }
}

function ordered([ax, ay, bx, by]) {
  return [Math.min(ax, bx), Math.min(ay, by), Math.max(ax, bx), Math.max(ay, by)];
}

// Moves the sides that a handle lies on, or with none the whole box.
function changed(box, move, handle) {
  if (handle) return ordered(box.map((value, i) => within(value + (handle[i % 2] === i >> 1) * move[i % 2])));
  const allowed = move.map((step, i) => Math.min(Math.max(step, -box[i]), 1 - box[i + 2]));
  return box.map((value, i) => within(value + allowed[i % 2]));
}

function distance([x0, y0, x1, y1], [x, y]) {
  return Math.hypot(Math.max(x0 - x, 0, x - x1), Math.max(y0 - y, 0, y - y1));
}

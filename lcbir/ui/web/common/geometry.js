// Points and boxes, in fractions of a photo. A box is [x0, y0, x1, y1].

/** Returns the nearest value within two limits. */
export function clamp(value, lowest = 0, highest = 1) {
  return Math.min(highest, Math.max(lowest, value));
}

/** Returns a box's area, which is 0 if it is inside out. */
export function boxArea([x0, y0, x1, y1]) {
  return Math.max(0, x1 - x0) * Math.max(0, y1 - y0);
}

/** Returns the area that two boxes share, as a share of the area that they cover. */
export function boxIou(first, second) {
  const intersection = first.map((value, i) => (i < 2 ? Math.max : Math.min)(value, second[i]));
  const shared = boxArea(intersection);
  return shared / (boxArea(first) + boxArea(second) - shared);
}

/** Returns the box that has two points as opposite corners. */
export function boxBetween([ax, ay], [bx, by]) {
  return [Math.min(ax, bx), Math.min(ay, by), Math.max(ax, bx), Math.max(ay, by)];
}

/** Returns how far a point is from a box, which is 0 within it. */
export function distanceToBox([x0, y0, x1, y1], [x, y]) {
  return Math.hypot(Math.max(x0 - x, 0, x - x1), Math.max(y0 - y, 0, y - y1));
}

/** Returns a box moved by [dx, dy], as far as it can go within the photo. */
export function moveBox(box, shift) {
  const allowed = shift.map((step, axis) => clamp(step, -box[axis], 1 - box[axis + 2]));
  return box.map((value, i) => clamp(value + allowed[i % 2]));
}

/** Returns a box with a handle's sides moved. A handle is at 0, 0.5 or 1 along each axis. */
export function resizeBox(box, shift, handle) {
  const [x0, y0, x1, y1] = box.map((value, i) => {
    const axis = i % 2;
    const side = i < 2 ? 0 : 1;
    return clamp(handle[axis] === side ? value + shift[axis] : value);
  });
  return boxBetween([x0, y0], [x1, y1]);
}

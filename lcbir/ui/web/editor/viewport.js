// A photo in a frame that zooms and pans. Points and boxes are in fractions of the photo.

import { el, route } from "./dom.js";
import { photo } from "./tiles.js";

// The photo's usual picture is this long, and a zoom ends at this many screen pixels for one of its own.
const LARGE = 1600;
const CLOSEST = 8;

export class Viewport {
  constructor(collection, tile, onChange) {
    Object.assign(this, { collection, tile, onChange, zoom: 1 });
    this.picture = photo(collection, { ...tile, outline: null });
    this.show("large");
    this.node = el("div", { class: "frame viewport", oncontextmenu: () => false }, this.picture);
    this.node.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    this.node.addEventListener("pointerdown", (event) => event.button > 0 && this.drag(event));
  }

  // Screen pixels for each of the original's.
  get scale() {
    return (this.picture.getBoundingClientRect().width * devicePixelRatio) / this.tile.size[0];
  }

  get visible() {
    const { left, top, right, bottom } = this.node.getBoundingClientRect();
    return [...this.at({ clientX: left, clientY: top }), ...this.at({ clientX: right, clientY: bottom })];
  }

  get middle() {
    const [x0, y0, x1, y1] = this.visible;
    return [(x0 + x1) / 2, (y0 + y1) / 2];
  }

  at({ clientX, clientY }) {
    const { left, top, width, height } = this.picture.getBoundingClientRect();
    return [within((clientX - left) / width), within((clientY - top) / height)];
  }

  // The point stays where it is on the screen.
  zoomBy(factor, point = this.middle) {
    const before = this.picture.getBoundingClientRect();
    const actual = this.zoom / this.scale;
    this.zoom = Math.min(Math.max(this.zoom * factor, Math.min(1, actual)), Math.max(4, CLOSEST * actual));
    this.picture.style.setProperty("--zoom", this.zoom);
    const after = this.picture.getBoundingClientRect();
    const shift = (start, length, i) => after[start] - before[start] + point[i] * (after[length] - before[length]);
    this.node.scrollBy(shift("left", "width", 0), shift("top", "height", 1));
    const longer = Math.max(...this.tile.size);
    if (longer > LARGE && this.scale * longer > LARGE) this.show("full");
    this.onChange();
  }

  pan(x, y) {
    this.node.scrollBy((x * this.node.clientWidth) / 4, (y * this.node.clientHeight) / 4);
  }

  // Lays a sharper picture over the last.
  show(size) {
    if (this.size === size) return;
    this.size = size;
    const { id, orientation: turned } = this.tile;
    const src = route("image", { collection: this.collection, id, turned, size });
    this.picture.querySelector("svg").before(el("img", { src, alt: "", draggable: "false" }));
  }

  wheel(event) {
    event.preventDefault();
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) return this.node.scrollBy(event.deltaX, 0);
    const pixels = event.deltaY * (event.deltaMode ? 40 : 1) * (event.ctrlKey ? 4 : 1);
    this.zoomBy(Math.exp(-Math.max(-150, Math.min(150, pixels)) / 400), this.at(event));
  }

  drag(down) {
    down.preventDefault();
    const { scrollLeft, scrollTop } = this.node;
    follow(this.node, down, (event) =>
      this.node.scrollTo(scrollLeft + down.clientX - event.clientX, scrollTop + down.clientY - event.clientY),
    );
  }
}

export function within(value) {
  return Math.min(1, Math.max(0, value));
}

// Tells of a pressed pointer's moves, and of its release or cancelling.
export function follow(node, down, onMove, onEnd = () => {}) {
  node.setPointerCapture(down.pointerId);
  node.onpointermove = onMove;
  node.onpointerup = node.onpointercancel = (event) => {
    node.onpointermove = node.onpointerup = node.onpointercancel = null;
    onEnd(event);
  };
}

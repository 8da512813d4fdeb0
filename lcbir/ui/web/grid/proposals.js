// The objects of the photos on screen. They are fetched one at a time, the most wanted first.

import { post } from "./dom.js";

// Objects that the server does not give yet wait for their model, or have given way to a screen.
const [MODEL_MILLISECONDS, SCREEN_MILLISECONDS] = [1000, 300];

export class Proposals {
  // `wanted()` lists tiles in order of need, and `onChange(tile)` hears of each answer.
  constructor(collection, wanted, onChange) {
    Object.assign(this, { collection, wanted, onChange, notice: "" });
    this.found = new Map();
    this.asking = new Set();
  }

  // Returns undefined until they are known.
  get(tile) {
    return tile.ranking ? this.found.get(key(tile)) : [];
  }

  // Forgets the objects of rankings that are no longer shown.
  keep(rankings) {
    Object.assign(this, { rankings, notice: "" });
    for (const one of this.found.keys()) if (!rankings.includes(one.split(" ")[0])) this.found.delete(one);
  }

  // Works through the wanted tiles; the `open` one does not wait for its turn.
  async run(open = null) {
    if (open && this.needs(open)) this.fetch(open, true);
    if (this.running) return;
    this.running = true;
    for (let tile; !document.hidden && (tile = this.wanted().find((one) => this.needs(one))); ) {
      await this.fetch(tile, false);
    }
    this.running = false;
  }

  needs(tile) {
    return !this.get(tile) && !this.asking.has(key(tile));
  }

  async fetch(tile, urgent) {
    this.asking.add(key(tile));
    const asked = { collection: this.collection, id: tile.id, ranking: tile.ranking, urgent };
    const { objects, notice } = await post("objects", asked).catch((error) => ({
      objects: error.status ? [] : null,
      notice: error.message,
    }));
    if (this.rankings.includes(tile.ranking)) this.notice = notice;
    if (objects) this.found.set(key(tile), objects);
    this.onChange(tile);
    if (!objects) await new Promise((done) => setTimeout(done, notice ? MODEL_MILLISECONDS : SCREEN_MILLISECONDS));
    this.asking.delete(key(tile));
    if (urgent) this.run();
  }
}

function key(tile) {
  return `${tile.ranking} ${tile.id}`;
}

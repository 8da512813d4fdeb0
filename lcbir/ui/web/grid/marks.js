// The marks of one search. A change shows at once, and goes to the server in order.

import { post } from "./dom.js";

const RETRY_MILLISECONDS = 2000;
const GONE = 410;
const MALFORMED = 422;

export class Marks {
  constructor(collection, search, onChange) {
    Object.assign(this, { collection, search, onChange });
    this.saved = [];
    this.sending = [];
    this.waiting = [];
    this.error = "";
    this.settled = Promise.resolve();
    this.merge();
    addEventListener("beforeunload", (event) => this.stuck && event.preventDefault());
  }

  get(id) {
    return this.all.get(id);
  }

  get stuck() {
    return this.unsaved.length > 0 && this.error !== "";
  }

  get saving() {
    return this.sending.length + this.waiting.length > 0;
  }

  // The changes that are on their way, less those that an undo behind them takes back.
  get unsaved() {
    const steps = [...this.sending, ...this.waiting];
    return steps.reduce((kept, step) => (step === "undo" ? kept.slice(0, -1) : [...kept, step]), []);
  }

  // `changes` pairs each tile with its new mark, or with null to unmark it.
  change(changes) {
    if (changes.length && !this.gone) this.queue(changes);
  }

  // Objects stay with a mark that is turned over, so that turning it back loses nothing.
  toggled(tile, relevant) {
    const { relevant: was, objects = [] } = this.get(tile.id) ?? {};
    const seen = objects.map(({ box }) => box);
    return [tile, was === relevant ? null : { relevant, objects, seen }];
  }

  set(tiles, relevant) {
    if (this.common(tiles)?.relevant !== relevant) this.toggle(tiles, relevant);
  }

  // The mark that all of some photos have, if they agree.
  common(tiles) {
    const [first, ...rest] = tiles.map(({ id }) => this.get(id));
    return rest.every((mark) => mark?.relevant === first?.relevant) ? first : undefined;
  }

  // Frames that were marked one by one keep their marks.
  toggle(tiles, relevant) {
    if (tiles.length > 1 && !this.common(tiles)) this.sweep(tiles, relevant);
    else this.change(tiles.map((tile) => this.toggled(tile, relevant)));
  }

  // Marks those that have no mark, here or by the time that the server hears of it.
  sweep(tiles, relevant) {
    const open = tiles.filter(({ id }) => !this.get(id));
    this.change(open.map((tile) => [tile, { relevant, objects: [], sweeping: true }]));
  }

  // Resolves to the `ids` of the photos that it changed and whether the `words` did, or to null.
  async undo() {
    const own = this.unsaved.at(-1);
    this.undone = null;
    this.queue("undo");
    if (own) return { ids: own.map(([tile]) => tile.id) };
    await this.settled;
    return this.undone;
  }

  queue(step) {
    this.waiting.push(step);
    this.merge();
    this.onChange();
    this.settled = this.settled.then(() => this.waiting.length && this.send());
  }

  // Fetches what other tabs have marked.
  sync() {
    this.settled = this.settled.then(() => this.send());
  }

  async send() {
    this.sending = this.waiting.splice(0);
    const steps = this.sending.map((step) =>
      step === "undo" ? step : Object.fromEntries(step.map(([tile, mark]) => [tile.id, mark])),
    );
    try {
      const answer = await post("marks", { collection: this.collection, search: this.search, steps }, true);
      Object.assign(this, { saved: answer.marks, error: answer.refused, settings: answer.settings, name: answer.name });
      this.progress = answer.progress;
      this.undone = answer.undone ?? this.undone;
    } catch (error) {
      this.gone = error.status === GONE;
      if (error.status !== MALFORMED) this.waiting = this.gone ? [] : [...repeatable(this.sending), ...this.waiting];
      this.error = (this.waiting.length ? "Not saved yet; trying again. " : "") + error.message;
      clearTimeout(this.retry);
      if (this.waiting.length) this.retry = setTimeout(() => this.sync(), RETRY_MILLISECONDS);
    }
    this.sending = [];
    this.merge();
    this.onChange();
  }

  // Lays the unsaved changes over the saved marks, the newest last.
  merge() {
    this.all = new Map(this.saved.toReversed().map((mark) => [mark.id, mark]));
    for (const [{ id, label, size }, mark] of this.unsaved.flat()) {
      this.all.delete(id);
      if (mark) this.all.set(id, { id, label, size, ...mark });
    }
  }
}

// Steps may have been saved though no answer came. Setting a mark twice does no harm, nor does
// setting and undoing it twice; a bare undo would take back two things.
function repeatable(steps) {
  let undoable = 0;
  return steps.filter((step) => (step === "undo" ? undoable > 0 && undoable-- : ++undoable));
}

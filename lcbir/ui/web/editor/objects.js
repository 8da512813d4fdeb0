// One photo's objects: those saved with its mark, and those proposed. Each edit is saved by itself.

import { post } from "./dom.js";

// A proposal is of a saved object if their boxes overlap this much.
const SAME = 0.5;

export class Labels {
  constructor(board, tile) {
    Object.assign(this, { board, tile, marks: board.marks, collection: board.data.collection });
    // Proposals that were deleted, or `edited` into a saved object.
    this.dismissals = [];
    this.replaced = [];
    this.error = "";
    this.busy = 0;
  }

  // An irrelevant photo takes no objects, so that a stray click cannot turn it over.
  get rejected() {
    return this.marks.get(this.tile.id)?.relevant === false;
  }

  // Proposals show until a photo has been dealt with, or when they are `asked` for.
  get proposing() {
    return !this.rejected && (this.asked ?? (this.touched || !this.saved.length));
  }

  // Brings back every proposal, or hides them if all are on show.
  toggleProposals() {
    this.asked = !this.proposing || this.dismissals.length > 0;
    this.dismissals = [];
  }

  get saved() {
    const mark = this.marks.get(this.tile.id);
    return mark?.relevant ? mark.objects : [];
  }

  get waiting() {
    return this.proposing && !this.board.proposals.get(this.tile);
  }

  get proposed() {
    const gone = this.dismissals.filter(({ edited }) => !edited || this.saved.length).map(({ thing }) => thing);
    const taken = [...gone, ...this.saved.map((own) => this.proposalOf(own))];
    return this.found.filter((one) => !taken.includes(one));
  }

  get found() {
    return (this.proposing && this.board.proposals.get(this.tile)) || [];
  }

  proposalOf({ box }) {
    const alike = this.found.filter((one) => overlap(one.box, box) > SAME);
    return alike.sort((a, b) => overlap(b.box, box) - overlap(a.box, box))[0];
  }

  // An edit may be asked for before the answer to the last. Returns what has become of an object.
  latest(thing) {
    const steps = this.all.some((one) => same(one, thing)) ? [] : this.replaced;
    const last = steps.reduce((now, [was, made]) => (now && same(now, was) ? made : now), thing);
    return last && this.all.find((one) => same(one, last));
  }

  get all() {
    return [...this.saved, ...this.proposed];
  }

  accept() {
    const confirmed = this.proposed.map((one) => ({ ...one, source: "confirmed" }));
    if (confirmed.length) this.save([...this.saved, ...confirmed]);
  }

  remove(thing) {
    this.touched = true;
    return this.board.afterEdits(() => {
      const now = this.latest(thing);
      if (!now) return;
      this.undoable = now.source === "predicted";
      this.dismissals.push({ thing: this.undoable ? now : this.proposalOf(now) });
      if (!this.undoable) this.save(this.saved.filter((one) => one !== now));
    });
  }

  // Brings back a proposal if setting it aside was the last thing done, and tells whether it was.
  undo() {
    if (!this.undoable) return false;
    this.undoable = false;
    return Boolean(this.dismissals.pop());
  }

  // Asks the server for an object, which takes the place of any `old` one. Edits keep their order.
  edit(asked, old = null, otherwise = undefined) {
    const { id, ranking } = this.tile;
    this.touched = true;
    this.busy += 1;
    return this.board.afterEdits(async () => {
      const thing = old && this.latest(old);
      const failed = (error) => {
        this.error = error.message;
        return { object: otherwise };
      };
      const body = { collection: this.collection, id, ranking, thing, ...asked };
      this.error = "";
      const { object } = old && !thing ? {} : await post("point", body).catch(failed);
      this.busy -= 1;
      if (object !== undefined) this.replace(thing, object);
      return object;
    });
  }

  replace(old, made) {
    if (old) this.replaced.push([old, made]);
    if (old?.source === "predicted") this.dismissals.push({ thing: old, edited: true });
    const at = this.saved.findIndex((one) => old && same(one, old));
    this.save(this.saved.toSpliced(at < 0 ? Infinity : at, 1, ...(made ? [made] : [])));
  }

  save(objects) {
    this.undoable = false;
    const plain = objects.map(({ box, outline, source, quick }) => ({ box, outline, source, quick }));
    const seen = this.marks.get(this.tile.id)?.objects.map(({ box }) => box) ?? [];
    this.marks.change([[this.tile, { relevant: true, objects: plain, seen }]]);
  }
}

// Saved objects come back from the server as copies.
export function same(one, other) {
  return `${one.box}` === `${other.box}` && one.outline === other.outline;
}

export function area([x0, y0, x1, y1]) {
  return Math.max(0, x1 - x0) * Math.max(0, y1 - y0);
}

function overlap(one, other) {
  const shared = area(one.map((value, i) => (i < 2 ? Math.max : Math.min)(value, other[i])));
  return shared / (area(one) + area(other) - shared);
}

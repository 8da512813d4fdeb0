// One photo's objects: those saved with its mark, and those proposed. Each edit is one step of the
// search's history, which the server keeps.

import { boxIou } from "../common/geometry.js";
import { post } from "../common/server.js";
import { SAME_OBJECT_IOU } from "../grid/proposals.js";

export class PhotoObjects {
  constructor(grid, photo) {
    this.grid = grid;
    this.photo = photo;
    this.marks = grid.marks;
    this.proposals = grid.proposals;
    this.collection = grid.screen.collection;
    // Each edit's [object before, object after], in order.
    this.replacements = [];
    this.pendingEdits = 0;
    this.error = "";
  }

  /** An irrelevant photo takes no objects, so that a stray click cannot flip its mark. */
  get isIrrelevant() {
    return this.marks.get(this.photo.id)?.relevant === false;
  }

  get isComplete() {
    return !this.isIrrelevant && Boolean(this.marks.get(this.photo.id)?.complete);
  }

  get isAwaitingProposals() {
    const { proposals, photo } = this;
    return proposals.takesProposals(photo) && !proposals.isKnown(photo);
  }

  /** Whether the proposals on show have yet to follow the last change. */
  get isUpdating() {
    const { proposals, photo } = this;
    return proposals.takesProposals(photo) && !proposals.isFresh(photo) && !this.marks.isStuck;
  }

  /** Whether some proposals are held back, because they were removed or the photo is complete. */
  get canProposeAgain() {
    const hasRemovals = this.marks.getRemoved(this.photo.id).length > 0;
    return !this.isIrrelevant && (this.isComplete || hasRemovals);
  }

  get canAccept() {
    return this.all.length > 0;
  }

  get saved() {
    return this.proposals.listSaved(this.photo);
  }

  /** What is on show if nothing scores well. No export has it unless it is accepted. */
  get bestGuess() {
    return this.saved.length ? [] : this.proposals.list(this.photo, "bestGuess");
  }

  /** The proposals from left to right, so that their numbers stay as their scores change. */
  get proposed() {
    const proposed = [...this.proposals.list(this.photo), ...this.bestGuess];
    return proposed.sort((a, b) => a.box[0] - b.box[0]);
  }

  /** Every object on show. */
  get all() {
    return [...this.saved, ...this.proposed];
  }

  /** Fetches what is missing. The grid's proposals see to that for one search. */
  refresh() {}

  /** Drops the proposals if they are out of date, so that they cannot be accepted. */
  forget() {
    this.proposals.forgetIfStale(this.photo);
  }

  /** Saves the proposals that are on show, and that the photo has no other objects. */
  accept() {
    if (this.isComplete) return;
    this.marks.setObjects(this.photo, this.all.map(asConfirmed), { complete: true });
  }

  /** Lets removed objects, and others beside the saved ones, be proposed. */
  proposeAgain() {
    const { marks, photo } = this;
    if (this.isComplete) marks.setObjects(photo, this.saved, { complete: false, restore: true });
    else if (this.canProposeAgain) marks.changeProposals(photo, { restore: true });
  }

  /** Removes an object, which is then not proposed again. */
  remove(object) {
    return this.grid.queueEdit(() => {
      const current = this.findCurrent(object);
      if (current) this.replace(current, null);
    });
  }

  /** Confirms an object, and keeps those like it on show. Resolves to how many are new. */
  findSimilar(object) {
    return this.queueRequest(async () => {
      const example = this.findCurrent(object);
      const { saved, proposed } = this;
      const reply = example && (await this.request("similar", { example, shown: saved }));
      if (!reply) return 0;
      const isProposal = example.source === "predicted";
      if (isProposal || reply.objects.length) {
        const objects = isProposal ? [...this.saved, asConfirmed(example)] : this.saved;
        this.marks.setObjects(this.photo, objects, { complete: false, request: reply.objects });
      }
      const isNew = ({ box }) => proposed.every((old) => boxIou(box, old.box) <= SAME_OBJECT_IOU);
      return reply.objects.filter(isNew).length;
    });
  }

  /**
   * Sends an `ObjectEdit` of _review/large_view/object_editing.py, and saves the object that it makes in place
   * of any `target`. If the server fails, any `fallback` is saved.
   */
  applyEdit(edit, target = null, fallback = undefined) {
    return this.queueRequest(async () => {
      const current = target && this.findCurrent(target);
      if (target && !current) return undefined;
      const reply = await this.request("edit", { edit: { ...edit, target: current } });
      // It is null if the edit left nothing of its target, and undefined if there was no edit.
      const object = reply ? reply.object : fallback;
      if (object !== undefined) await this.replace(current, object);
      return object;
    });
  }

  /** Runs an edit that needs the server. Edits keep their order. */
  queueRequest(edit) {
    this.pendingEdits += 1;
    return this.grid.queueEdit(() =>
      edit().finally(() => {
        this.pendingEdits -= 1;
      }),
    );
  }

  /** Returns a route's reply about this photo, or null after setting `error`. */
  async request(route, fields) {
    const { collection } = this;
    const { review } = this.grid.screen;
    const { id, method } = this.photo;
    this.error = "";
    try {
      return await post(route, { collection, review, id, method, ...fields });
    } catch (error) {
      this.error = error.message;
      return null;
    }
  }

  /** Returns what has become of an object, as an edit may be asked for before the last is done. */
  findCurrent(object) {
    const findOnShow = (wanted) => this.all.find((other) => isSameObject(other, wanted));
    const unchanged = findOnShow(object);
    if (unchanged) return unchanged;
    let latest = object;
    for (const [before, after] of this.replacements) {
      if (latest && isSameObject(latest, before)) latest = after;
    }
    // A proposal that was on show when the user acted may have given way to newer ones since.
    return latest && (findOnShow(latest) ?? (latest.source === "predicted" ? latest : null));
  }

  /** Saves one object in place of another. Either may be null. */
  replace(before, after) {
    const { marks, photo, saved } = this;
    if (before) this.replacements.push([before, after]);
    // A proposal that is moved, however little at a time, must not come back where it was.
    const staysPut = before && after && boxIou(before.box, after.box) > SAME_OBJECT_IOU;
    const leavesItsPlace = before && !(staysPut && before.source === "drawn");
    const details = { remove: leavesItsPlace ? [before] : [] };
    const index = before ? saved.findIndex((object) => isSameObject(object, before)) : -1;
    const added = after ? [after] : [];
    if (index >= 0) marks.setObjects(photo, saved.toSpliced(index, 1, ...added), details);
    else if (after) marks.setObjects(photo, [...saved, after], details);
    else marks.changeProposals(photo, details);
  }
}

/** Compares two objects by their boxes and searches, as they come back from the server as copies. */
export function isSameObject(first, second) {
  return `${first.box}` === `${second.box}` && first.search === second.search;
}

function asConfirmed(object) {
  return object.source === "predicted" ? { ...object, source: "confirmed" } : object;
}

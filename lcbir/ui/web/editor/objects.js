// One photo's objects: those saved with its mark, and those proposed. Each edit is saved by itself.

import { boxIou } from "../common/geometry.js";
import { post } from "../common/server.js";

// A proposal stands for a saved object if their boxes overlap by more than this.
const SAME_OBJECT_IOU = 0.5;

export class PhotoObjects {
  constructor(grid, photo) {
    this.grid = grid;
    this.photo = photo;
    this.marks = grid.marks;
    this.collection = grid.screen.collection;
    // The proposals that were deleted, or edited into a saved object: { proposal, wasEdited }.
    this.dismissals = [];
    this.canUndoDismissal = false;
    // Each edit's [object before, object after], in order.
    this.replacements = [];
    this.pendingEdits = 0;
    this.isEdited = false;
    // Whether the user has asked to see or to hide the proposals, or null if neither.
    this.wantsProposals = null;
    this.error = "";
  }

  /** An irrelevant photo takes no objects, so that a stray click cannot flip its mark. */
  get isIrrelevant() {
    return this.marks.get(this.photo.id)?.relevant === false;
  }

  /** Proposals show until a photo has been dealt with, or when they are asked for. */
  get showsProposals() {
    return !this.isIrrelevant && (this.wantsProposals ?? (this.isEdited || !this.saved.length));
  }

  get isAwaitingProposals() {
    return this.showsProposals && !this.grid.proposals.get(this.photo);
  }

  get saved() {
    const mark = this.marks.get(this.photo.id);
    return mark?.relevant ? mark.objects : [];
  }

  /** The proposals on show: those that are neither dismissed nor stood for by a saved object. */
  get proposed() {
    // One that was edited comes back if the edit is undone.
    const dismissed = this.dismissals
      .filter(({ wasEdited }) => !wasEdited || this.saved.length)
      .map(({ proposal }) => proposal);
    const hidden = [...dismissed, ...this.saved.map((object) => this.findProposalFor(object))];
    return this.allProposals.filter((proposal) => !hidden.includes(proposal));
  }

  /** Every object on show. */
  get all() {
    return [...this.saved, ...this.proposed];
  }

  get allProposals() {
    return (this.showsProposals && this.grid.proposals.get(this.photo)) || [];
  }

  /** Brings back every proposal, or hides them if all are on show. */
  toggleProposals() {
    this.wantsProposals = !this.showsProposals || this.dismissals.length > 0;
    this.dismissals = [];
  }

  /** Saves the proposals that are on show. */
  acceptProposals() {
    const confirmed = this.proposed.map((proposal) => ({ ...proposal, source: "confirmed" }));
    if (confirmed.length) this.save([...this.saved, ...confirmed]);
  }

  /** Dismisses a proposal, or deletes a saved object along with the proposal that it stood for. */
  remove(object) {
    this.isEdited = true;
    return this.grid.queueEdit(() => {
      const current = this.findCurrent(object);
      if (!current) return;
      if (current.source === "predicted") {
        this.dismissals.push({ proposal: current });
        this.canUndoDismissal = true;
      } else {
        this.dismissals.push({ proposal: this.findProposalFor(current) });
        this.save(this.saved.filter((other) => other !== current));
      }
    });
  }

  /** Brings back a proposal if dismissing it was the last thing done, and tells whether it was. */
  undoDismissal() {
    if (!this.canUndoDismissal) return false;
    this.canUndoDismissal = false;
    return Boolean(this.dismissals.pop());
  }

  /**
   * Sends an `ObjectEdit` of _review/outlining.py, and saves the object that it makes in place of
   * any `target`. If the server fails, any `fallback` is saved. Edits keep their order.
   */
  applyEdit(edit, target = null, fallback = undefined) {
    this.isEdited = true;
    this.pendingEdits += 1;
    return this.grid.queueEdit(async () => {
      const current = target && this.findCurrent(target);
      const isTargetGone = target && !current;
      this.error = "";
      const object = isTargetGone
        ? undefined
        : await this.requestEdit({ ...edit, target: current }, fallback);
      this.pendingEdits -= 1;
      // It is null if the edit left nothing of its target, and undefined if there was no edit.
      if (object !== undefined) this.replace(current, object);
      return object;
    });
  }

  async requestEdit(edit, fallback) {
    const { collection } = this;
    const { id, ranking } = this.photo;
    try {
      const reply = await post("edit", {
        collection,
        review: this.grid.screen.review,
        ranking,
        id,
        edit,
      });
      return reply.object;
    } catch (error) {
      this.error = error.message;
      return fallback;
    }
  }

  findProposalFor({ box }) {
    const overlapping = this.allProposals.filter(
      (proposal) => boxIou(proposal.box, box) > SAME_OBJECT_IOU,
    );
    return overlapping.sort((a, b) => boxIou(b.box, box) - boxIou(a.box, box))[0];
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
    return latest && findOnShow(latest);
  }

  /** Saves one object in place of another. Either may be null. */
  replace(before, after) {
    if (before) this.replacements.push([before, after]);
    if (before?.source === "predicted") this.dismissals.push({ proposal: before, wasEdited: true });
    const index = before ? this.saved.findIndex((object) => isSameObject(object, before)) : -1;
    const added = after ? [after] : [];
    this.save(index < 0 ? [...this.saved, ...added] : this.saved.toSpliced(index, 1, ...added));
  }

  save(objects) {
    this.canUndoDismissal = false;
    const withoutScores = objects.map(({ box, outline, source, quick }) => ({
      box,
      outline,
      source,
      quick,
    }));
    this.marks.setObjects(this.photo, withoutScores);
  }
}

/** Compares two objects by value, as saved ones come back from the server as copies. */
export function isSameObject(first, second) {
  return `${first.box}` === `${second.box}` && first.outline === second.outline;
}

// The marks of one search. A change shows at once, and goes to the server in order.
//
// A step is UNDO, REDO, or a list of [photo, mark] pairs in which a null mark unmarks the photo. A
// mark is sent as a `SentMark` of _review/marking.py, and the reply is its `MarksReply`.

import { getSpan } from "../common/clips.js";
import { post, STATUS_GONE, STATUS_MALFORMED } from "../common/server.js";
import { getFileName } from "../common/text.js";
import { Refusal } from "./refusal.js";

export const UNDO = "undo";
export const REDO = "redo";
// Steps that did not reach the server are sent again after this long.
const RETRY_MILLISECONDS = 2000;

export class Marks {
  /** `onChange()` hears of every change, and `onReply(reply, isChanged)` of each reply first. */
  constructor(search, onChange, onReply) {
    this.search = search;
    this.onChange = onChange;
    this.onReply = onReply;
    // The key of the collection, and the id of the tab's review, which the grid keeps up to date.
    this.collection = this.review = "";

    // What the server last said.
    this.savedMarks = [];
    this.savedRemovals = {};
    this.savedObjectThreshold = null;
    this.hasDetections = false;
    this.revision = null;
    // This counts the changes of the revision, which may come back to an earlier value.
    this.version = 0;
    this.lastUndone = null;
    this.isGone = false;
    // Why the last request failed. Unlike a refusal, this goes with the next reply.
    this.error = "";
    this.refusal = new Refusal(onChange);

    this.sendingSteps = [];
    this.waitingSteps = [];
    // The thresholds for objects that the server has not answered yet, the newest last.
    this.pendingThresholds = [];
    // This resolves once every step so far has been sent, with or without success.
    this.settled = Promise.resolve();
    // Each marked photo with its mark, saved or not, the newest last.
    this.byId = new Map();
    // The boxes of each photo's removed objects, saved or not.
    this.removalsById = new Map();

    addEventListener("beforeunload", (event) => this.isStuck && event.preventDefault());
  }

  /** The lowest score of a proposed object, or null if it is learned. A pending value wins. */
  get objectThreshold() {
    const pending = this.pendingThresholds;
    return pending.length ? pending.at(-1) : this.savedObjectThreshold;
  }

  /** The photos marked relevant, the newest mark first. */
  get relevant() {
    return [...this.byId.values()].filter((mark) => mark.relevant).reverse();
  }

  /** The photos marked irrelevant, the newest mark first. */
  get irrelevant() {
    return [...this.byId.values()].filter((mark) => !mark.relevant).reverse();
  }

  get isSaving() {
    return this.sendingSteps.length + this.waitingSteps.length > 0;
  }

  /** Whether some changes have failed to be saved, and wait for another try. */
  get isStuck() {
    return this.unsavedChanges.length > 0 && this.error !== "";
  }

  /** Whether the latest step is a change, not an undo, and has yet to be sent. */
  get hasNewChange() {
    return Array.isArray(this.waitingSteps.at(-1));
  }

  /** The changes that are on their way, less those that an undo behind them takes back. */
  get unsavedChanges() {
    const changes = [];
    const undone = [];
    for (const step of [...this.sendingSteps, ...this.waitingSteps]) {
      if (step === UNDO) undone.push(...changes.splice(-1));
      else if (step === REDO) changes.push(...undone.splice(-1));
      else {
        changes.push(step);
        undone.length = 0;
      }
    }
    return changes;
  }

  get(id) {
    return this.byId.get(id);
  }

  /** Returns the boxes of the objects that were removed from a photo. */
  getRemoved(id) {
    return this.removalsById.get(id) ?? [];
  }

  /** Returns the first photo's mark, if all of some photos are marked the same way. */
  getShared(photos) {
    const [first, ...rest] = photos.map(({ id }) => this.get(id));
    return rest.every((mark) => mark?.relevant === first?.relevant) ? first : undefined;
  }

  /** Marks some photos, unless they have that mark already. */
  set(photos, relevant) {
    if (this.getShared(photos)?.relevant !== relevant) this.toggle(photos, relevant);
  }

  /**
   * Marks some photos, or unmarks them if they have that mark. The marked frames of a burst or a
   * span stay while it has others to mark, and a span is unmarked only round its saved objects.
   */
  toggle(photos, relevant) {
    const span = findSpan(photos);
    const shared = this.getShared(photos);
    if (photos.length > 1 && !shared) {
      const pairs = this.pairUnmarked(photos, relevant, span);
      if (pairs.length || relevant || !span) return this.change(pairs);
      photos = photos.filter(({ id }) => this.get(id).relevant);
    } else if (span && relevant && shared.relevant) {
      photos = photos.filter(({ id }) => !this.get(id).objects.length);
    }
    const toggleMark = (photo) => {
      const earlier = this.get(photo.id);
      if (earlier?.relevant === relevant) return null;
      // Objects stay with a mark that is flipped, so that flipping it back loses nothing.
      return { ...this.makeMark(photo, relevant, earlier?.objects ?? []), span };
    };
    this.change(photos.map((photo) => [photo, toggleMark(photo)]));
  }

  /** Marks those of some photos that have no mark, here or by the time the server hears of it. */
  markUnmarked(photos, relevant) {
    this.change(this.pairUnmarked(photos, relevant));
  }

  pairUnmarked(photos, relevant, span = null) {
    const unmarked = photos.filter(({ id }) => !this.get(id));
    return unmarked.map((photo) => [photo, { relevant, objects: [], span, onlyIfUnmarked: true }]);
  }

  /**
   * Marks a photo as relevant, with these objects. `details` are other fields of a `SentMark`. A
   * frame makes its `spanFrames` relevant too, or the rest of that would come back as hits.
   */
  setObjects(photo, objects, details = {}) {
    const frames = photo.spanFrames ?? [];
    const others = frames.filter(({ id }) => id !== photo.id);
    const span = this.get(photo.id)?.relevant ? this.get(photo.id).span : findSpan(frames);
    const mark = { ...this.makeMark(photo, true, objects), span, ...details };
    this.change([...this.pairUnmarked(others, true, findSpan(frames)), [photo, mark]]);
  }

  /** Removes or restores a photo's proposals, and leaves its mark, or the lack of one, as it is. */
  changeProposals(photo, details) {
    this.change([[photo, { relevant: null, ...details }]]);
  }

  /** Sends UNDO or REDO. Resolves to an `UndoResult`, or to null if the server is silent. */
  async reverse(step) {
    const unsavedChange = step === UNDO && this.unsavedChanges.at(-1);
    this.lastUndone = null;
    this.queueStep(step);
    if (!(unsavedChange && this.error)) await this.settled;
    if (this.lastUndone || !unsavedChange) return this.lastUndone;
    const ids = unsavedChange.map(([photo]) => photo.id);
    return { message: "Took back a change that was not saved yet.", ids, changedWords: false };
  }

  /** Saves the lowest score of a proposed object, or null to have it learned. */
  setObjectThreshold(threshold) {
    const { collection, search, review } = this;
    this.pendingThresholds.push(threshold);
    this.settled = this.settled.then(async () => {
      try {
        const request = { collection, search, review, threshold };
        const reply = await post("object-threshold", request).finally(() => {
          this.pendingThresholds.shift();
        });
        this.acceptReply(reply);
      } catch (error) {
        const message = `The threshold for objects was not saved. ${error.message}`;
        // A later threshold replaces this one, so only the last failure matters.
        if (!this.pendingThresholds.length) this.refusal.show(message);
      }
      this.update();
    });
  }

  /** Sends any waiting steps, and fetches what other tabs have marked. */
  sync() {
    this.settled = this.settled.then(() => this.send());
  }

  /** Sends the waiting steps out of turn, because the page is closing. */
  sendBeforeLeaving() {
    if (this.waitingSteps.length) this.send();
  }

  /** Returns a mark that tells the server which boxes it replaces, so other tabs' are kept. */
  makeMark(photo, relevant, objects) {
    const earlierBoxes = this.get(photo.id)?.objects.map(({ box }) => box) ?? [];
    return { relevant, objects, earlierBoxes };
  }

  change(pairs) {
    if (pairs.length && !this.isGone) this.queueStep(pairs);
  }

  queueStep(step) {
    this.waitingSteps.push(step);
    this.update();
    this.settled = this.settled.then(() => this.waitingSteps.length && this.send());
  }

  async send() {
    const { collection, search, review } = this;
    this.sendingSteps = this.waitingSteps.splice(0);
    const changes = this.sendingSteps.filter(Array.isArray).flat();
    const steps = this.sendingSteps.map((step) =>
      Array.isArray(step) ? Object.fromEntries(step.map(([{ id }, mark]) => [id, mark])) : step,
    );
    try {
      const request = { collection, search, review, steps };
      const reply = await post("marks", request, { outlivesPage: true });
      this.acceptReply(reply);
      this.showRefusals(reply.refusals, changes);
    } catch (error) {
      this.handleFailure(error);
    }
    this.sendingSteps = [];
    this.update();
  }

  acceptReply(reply) {
    this.savedMarks = reply.marks;
    this.savedRemovals = reply.removed;
    this.hasDetections = reply.hasDetections;
    this.savedObjectThreshold = reply.objectThreshold;
    const isChanged = reply.revision !== this.revision;
    if (isChanged) this.version += 1;
    this.revision = reply.revision;
    this.error = "";
    this.lastUndone = reply.undone ?? this.lastUndone;
    this.onReply(reply, isChanged);
  }

  /** Says which of some [photo, mark] pairs were refused, and why the first of them was. */
  showRefusals(reasons, changes) {
    const [first, ...others] = Object.keys(reasons);
    if (!first) return;
    const [photo] = changes.find(([{ id }]) => id === first);
    const more = others.length ? ` and ${others.length} more` : "";
    this.refusal.show(`Not saved: the mark on ${getFileName(photo)}${more}. ${reasons[first]}`);
  }

  /** Queues the steps that failed for another try, unless they can never be saved. */
  handleFailure(error) {
    this.isGone = error.status === STATUS_GONE;
    const repeatable = error.status === STATUS_MALFORMED ? [] : listRepeatable(this.sendingSteps);
    this.waitingSteps = this.isGone ? [] : [...repeatable, ...this.waitingSteps];
    if (!this.isGone && repeatable.length < this.sendingSteps.length)
      this.refusal.show(`An undo, redo or mark may not have been saved. ${error.message}`);
    const willRetry = this.waitingSteps.length > 0;
    this.error = willRetry ? `Not saved yet; trying again. ${error.message}` : error.message;
    clearTimeout(this.retryTimer);
    if (willRetry) this.retryTimer = setTimeout(() => this.sync(), RETRY_MILLISECONDS);
  }

  /** Lays the unsaved changes over the saved marks, in a new map, and announces the result. */
  update() {
    this.byId = new Map(this.savedMarks.toReversed().map((mark) => [mark.id, mark]));
    this.removalsById = new Map(Object.entries(this.savedRemovals));
    for (const [{ id, label, size, orientation, frame }, mark] of this.unsavedChanges.flat()) {
      const removed = mark?.restore ? [] : this.getRemoved(id);
      this.removalsById.set(id, [...removed, ...(mark?.remove ?? []).map(({ box }) => box)]);
      if (mark?.relevant === null) continue;
      const complete = Boolean(mark?.objects.length && (mark.complete ?? this.get(id)?.complete));
      this.byId.delete(id);
      if (mark) this.byId.set(id, { id, label, size, orientation, frame, ...mark, complete });
    }
    this.onChange();
  }
}

/** Returns the [start, end] of several frames that are marked together, or else null. */
function findSpan(photos) {
  return photos.length > 1 && photos[0].frame ? getSpan(photos) : null;
}

/**
 * Returns the steps that are safe to send twice, as they may have been saved though no reply came.
 * Setting a mark twice does no harm, nor does setting and undoing it twice. An undo or a redo of
 * something earlier would go two steps.
 */
function listRepeatable(steps) {
  const repeatable = [];
  let undoableCount = 0;
  let redoableCount = 0;
  for (const step of steps) {
    if ((step === UNDO && !undoableCount) || (step === REDO && !redoableCount)) continue;
    undoableCount += step === UNDO ? -1 : 1;
    redoableCount = Array.isArray(step) ? 0 : redoableCount + (step === UNDO ? 1 : -1);
    repeatable.push(step);
  }
  return repeatable;
}

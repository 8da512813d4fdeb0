// The marks of one search. A change shows at once, and goes to the server in order.
//
// A step is UNDO, or a list of [photo, mark] pairs in which a null mark unmarks the photo. A mark
// is sent as a `SentMark` of _review/marking.py, and the reply is its `MarksReply`.

import { post, STATUS_GONE, STATUS_MALFORMED } from "../common/server.js";

const UNDO = "undo";
// Steps that did not reach the server are sent again after this long.
const RETRY_MILLISECONDS = 2000;

export class Marks {
  constructor(collection, search, onChange) {
    this.collection = collection;
    this.search = search;
    this.onChange = onChange;

    // What the server last said.
    this.savedMarks = [];
    this.progress = null;
    this.searchName = null;
    this.settingsSignature = null;
    this.lastUndone = null;
    this.isGone = false;
    this.error = "";

    this.sendingSteps = [];
    this.waitingSteps = [];
    // This resolves once every step so far has been sent, with or without success.
    this.settled = Promise.resolve();
    // Each marked photo with its mark, saved or not, the newest last.
    this.byId = new Map();

    addEventListener("beforeunload", (event) => this.isStuck && event.preventDefault());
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
    for (const step of [...this.sendingSteps, ...this.waitingSteps]) {
      if (step === UNDO) changes.pop();
      else changes.push(step);
    }
    return changes;
  }

  get(id) {
    return this.byId.get(id);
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

  /** Marks some photos, or unmarks them if they have that mark. A burst's marked frames stay. */
  toggle(photos, relevant) {
    if (photos.length > 1 && !this.getShared(photos)) return this.markUnmarked(photos, relevant);
    const toggleMark = (photo) => {
      const earlier = this.get(photo.id);
      if (earlier?.relevant === relevant) return null;
      // Objects stay with a mark that is flipped, so that flipping it back loses nothing.
      return this.makeMark(photo, relevant, earlier?.objects ?? []);
    };
    this.change(photos.map((photo) => [photo, toggleMark(photo)]));
  }

  /** Marks those of some photos that have no mark, here or by the time the server hears of it. */
  markUnmarked(photos, relevant) {
    const unmarked = photos.filter(({ id }) => !this.get(id));
    this.change(unmarked.map((photo) => [photo, { relevant, objects: [], onlyIfUnmarked: true }]));
  }

  /** Marks a photo as relevant, with these objects. */
  setObjects(photo, objects) {
    this.change([[photo, this.makeMark(photo, true, objects)]]);
  }

  /** Takes back the last step. Resolves to an `UndoResult`, or to null if the server is silent. */
  async undo() {
    const unsavedChange = this.unsavedChanges.at(-1);
    this.lastUndone = null;
    this.queueStep(UNDO);
    if (unsavedChange)
      return { ids: unsavedChange.map(([photo]) => photo.id), changedWords: false };
    await this.settled;
    return this.lastUndone;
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
    const { collection, search } = this;
    this.sendingSteps = this.waitingSteps.splice(0);
    const steps = this.sendingSteps.map((step) =>
      step === UNDO ? step : Object.fromEntries(step.map(([photo, mark]) => [photo.id, mark])),
    );
    try {
      this.acceptReply(await post("marks", { collection, search, steps }, { outlivesPage: true }));
    } catch (error) {
      this.handleFailure(error);
    }
    this.sendingSteps = [];
    this.update();
  }

  acceptReply(reply) {
    this.savedMarks = reply.marks;
    this.error = reply.refusal;
    this.progress = reply.progress;
    this.searchName = reply.searchName;
    this.settingsSignature = reply.settingsSignature;
    this.lastUndone = reply.undone ?? this.lastUndone;
  }

  /** Queues the steps that failed for another try, unless they can never be saved. */
  handleFailure(error) {
    this.isGone = error.status === STATUS_GONE;
    if (this.isGone) this.waitingSteps = [];
    else if (error.status !== STATUS_MALFORMED)
      this.waitingSteps.unshift(...listRepeatable(this.sendingSteps));
    const willRetry = this.waitingSteps.length > 0;
    this.error = willRetry ? `Not saved yet; trying again. ${error.message}` : error.message;
    clearTimeout(this.retryTimer);
    if (willRetry) this.retryTimer = setTimeout(() => this.sync(), RETRY_MILLISECONDS);
  }

  /** Lays the unsaved changes over the saved marks, in a new map, and announces the result. */
  update() {
    this.byId = new Map(this.savedMarks.toReversed().map((mark) => [mark.id, mark]));
    for (const [{ id, label, size, orientation }, mark] of this.unsavedChanges.flat()) {
      this.byId.delete(id);
      if (mark) this.byId.set(id, { id, label, size, orientation, ...mark });
    }
    this.onChange();
  }
}

/**
 * Returns the steps that are safe to send twice, as they may have been saved though no reply came.
 * Setting a mark twice does no harm, nor does setting and undoing it twice. An undo of something
 * earlier would take back two things.
 */
function listRepeatable(steps) {
  const repeatable = [];
  let undoableCount = 0;
  for (const step of steps) {
    if (step === UNDO && undoableCount === 0) continue;
    undoableCount += step === UNDO ? -1 : 1;
    repeatable.push(step);
  }
  return repeatable;
}

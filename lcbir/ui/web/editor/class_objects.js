// One photo's objects of all classes. The server saves each edit, in one step for all the searches
// that it touches, and answers with a `ClassObjects` of _review/large_view/classes.py.

import { isSameObject, PhotoObjects } from "./objects.js";

// If the server has no answer yet, as while a model is on its way, ask again after this long.
const RETRY_MILLISECONDS = 1000;
// A change of class is saved once it has stood for this long.
const CLASS_PAUSE_MILLISECONDS = 700;

export class AllClassObjects extends PhotoObjects {
  /** `preferences.newClass` is the id of the search that gets the objects that are drawn. */
  constructor(grid, photo, preferences) {
    super(grid, photo);
    this.preferences = preferences;
    this.reply = null;
    this.isLoading = false;
    // The change of class that is on show and has yet to be sent, if there is one.
    this.classChange = null;
    // The version of this search's marks that the reply goes with.
    this.version = null;
  }

  get classes() {
    return this.reply?.classes ?? [];
  }

  get isIrrelevant() {
    return false;
  }

  get isComplete() {
    return Boolean(this.reply?.isComplete);
  }

  get isAwaitingProposals() {
    return !this.reply && !this.error;
  }

  get isUpdating() {
    return this.isLoading || this.isAwaitingProposals;
  }

  get canProposeAgain() {
    return false;
  }

  get canAccept() {
    return Boolean(this.reply);
  }

  get saved() {
    return this.all.filter(({ source }) => source !== "predicted");
  }

  get bestGuess() {
    return [];
  }

  get proposed() {
    return this.all.filter(({ source }) => source === "predicted");
  }

  /** Every object, from left to right, with the position of its class. */
  get all() {
    const ids = this.classes.map(({ id }) => id);
    return (this.reply?.objects ?? [])
      .map((object) => ({ ...object, classIndex: ids.indexOf(object.search) }))
      .sort((a, b) => a.box[0] - b.box[0]);
  }

  get newClass() {
    const isKnown = this.classes.some(({ id }) => id === this.preferences.newClass);
    return isKnown ? this.preferences.newClass : this.grid.screen.search;
  }

  /** Fetches the objects, unless those on show follow from the marks as they are. */
  refresh() {
    const isBusy = this.isLoading || this.pendingEdits || this.marks.isSaving;
    if (isBusy || this.version === this.marks.version) return;
    this.isLoading = true;
    this.grid.queueEdit(() => this.send(null));
  }

  forget() {
    this.reply = this.version = null;
  }

  accept() {
    const accept = this.all;
    if (!this.isComplete) this.queueRequest(() => this.send({ accept }));
  }

  remove(object) {
    return this.queueRequest(async () => {
      const current = this.findCurrent(object);
      if (current) await this.replace(current, null);
    });
  }

  /**
   * Gives an object to another search, and returns what it has become. That shows at once, but is
   * saved only after a pause, so that the classes which a key steps through stay as they are.
   */
  changeClass(object, search) {
    this.preferences.newClass = search;
    const source = object.source === "drawn" ? "drawn" : "confirmed";
    const changed = { ...object, search, source, score: null };
    const objects = this.reply.objects.map((each) => (isSameObject(each, object) ? changed : each));
    this.reply = { ...this.reply, objects };
    const isQueued = this.classChange && isSameObject(this.classChange.after, object);
    const change = isQueued ? this.classChange : { before: object };
    this.classChange = Object.assign(change, { after: changed, time: performance.now() });
    if (!isQueued) this.queueRequest(() => this.saveAfterPause(change));
    return changed;
  }

  async saveAfterPause(change) {
    const getWait = () => change.time + CLASS_PAUSE_MILLISECONDS - performance.now();
    while (getWait() > 0) await new Promise((resolve) => setTimeout(resolve, getWait()));
    if (this.classChange === change) this.classChange = null;
    const { before, after } = change;
    if (before.search === after.search) await this.send(null);
    else await this.replace(before, after);
  }

  /** Returns the id of the class after an object's (1) or before it (-1) that lacks its box. */
  findNextClass(object, direction) {
    const isFree = (search) => !this.saved.some((other) => isSameObject(other, { ...object, search }));
    const ids = this.classes.map(({ id }) => id).filter((id) => id === object.search || isFree(id));
    return ids.at((ids.indexOf(object.search) + direction) % ids.length);
  }

  async replace(before, after) {
    if (after) after.search ??= before?.search ?? this.newClass;
    if (before) this.replacements.push([before, after]);
    const staysPut = before && after && isSameObject(before, after);
    if (!staysPut || before.outline !== after.outline) await this.send({ remove: before, add: after });
  }

  /** Sends a `ClassChange`, or null for none, and shows the objects that follow. */
  async send(change) {
    this.isLoading = true;
    await this.marks.settled;
    const reply = await this.request("classes", { change, isLeaving: Boolean(change?.accept) });
    if (change) {
      this.grid.earlierThresholds = [];
      this.marks.sync();
      await this.marks.settled;
    }
    this.reply = reply?.found ?? this.reply;
    this.version = this.marks.version;
    this.isLoading = false;
    if (reply && !reply.found && !change?.accept) {
      setTimeout(() => {
        this.version = null;
        this.grid.paint();
      }, RETRY_MILLISECONDS);
    }
    setTimeout(() => this.grid.paint());
  }
}

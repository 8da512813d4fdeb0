// One photo's objects of all classes. The server saves each edit, in one step for all the searches
// that it touches, and answers with a `ClassObjects` of _review/large_view/classes.py.

import { isSameObject, PhotoObjects } from "./objects.js";

// If the server has no answer yet, as while a model is on its way, ask again after this long.
const RETRY_MILLISECONDS = 1000;

export class AllClassObjects extends PhotoObjects {
  /** `preferences.newClass` is the id of the search that gets the objects that are drawn. */
  constructor(grid, photo, preferences) {
    super(grid, photo);
    this.preferences = preferences;
    this.reply = null;
    this.isLoading = false;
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

  /** Gives an object to another search, and resolves to what it has become. */
  changeClass(object, search) {
    this.preferences.newClass = search;
    return this.queueRequest(async () => {
      const current = this.findCurrent(object);
      if (!current || current.search === search) return current;
      const source = current.source === "drawn" ? "drawn" : "confirmed";
      const changed = { ...current, search, source, score: null };
      await this.replace(current, changed);
      return changed;
    });
  }

  /** Returns the id of the class after an object's (1), or before it (-1). */
  findNextClass(search, direction) {
    const ids = this.classes.map(({ id }) => id);
    return ids.at((ids.indexOf(search) + direction) % ids.length);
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

// The objects that the server proposes for the photos on screen, and their outlines. They are
// fetched one photo at a time, the most wanted first, and again after each change to the search.

import { boxIou } from "../common/geometry.js";
import { post } from "../common/server.js";

// If the server has no answer yet, ask again after this long: either a model is on its way, or the
// work gave way to a new screen.
const MODEL_RETRY_MILLISECONDS = 1000;
const SCREEN_RETRY_MILLISECONDS = 300;
// Until the server's next reply, a proposal is hidden by a saved or removed object that it overlaps
// by more than this. It follows `REMOVED_IOU` of _objects/selection.py.
export const SAME_OBJECT_IOU = 0.5;

export class Proposals {
  /**
   * `listWanted()` returns what to fetch in order of need, each as [tile, "objects" or "outlines"].
   * `onChange()` hears of each reply.
   */
  constructor(marks, listWanted, onChange) {
    this.marks = marks;
    this.listWanted = listWanted;
    this.onChange = onChange;
    this.screen = null;
    // Each tile's last `ObjectsReply` of ui/server/schemas.py, with the marks' `version` then.
    this.replies = new Map();
    this.outlines = new Map();
    this.pendingKeys = new Set();
    this.isFetching = false;
    // This is set when the tab goes on to another search.
    this.isStopped = false;
    // What the server last said about each model, and the threshold that it has learned.
    this.notices = { objects: "", outlines: "" };
    this.learnedThreshold = null;
  }

  get notice() {
    return this.notices.objects || this.notices.outlines;
  }

  /** Follows a new screen. A new ranking may know more photos, and so propose otherwise. */
  setScreen(screen) {
    if (screen.ranking !== this.screen?.ranking) {
      this.replies = new Map();
      // Those that the model did not make are tried again.
      this.outlines = new Map([...this.outlines].filter(([, { quick }]) => quick === false));
    }
    this.screen = screen;
    this.notices = { objects: "", outlines: "" };
  }

  /** Tells whether a photo may have proposals: it is neither irrelevant nor complete. */
  takesProposals({ id }) {
    const mark = this.marks.get(id);
    const canRank = this.screen.words || this.marks.relevant.length || this.marks.hasDetections;
    return Boolean(canRank) && (!mark || (mark.relevant && !mark.complete));
  }

  /** Tells whether an export would take a tile's proposals: it is relevant, or a match. */
  isExported(tile) {
    return Boolean(this.marks.get(tile.id)?.relevant ?? tile.isMatch);
  }

  isKnown(tile) {
    return this.replies.has(makeKey(tile));
  }

  /** Tells whether a tile's proposals follow from the search as it now stands. */
  isFresh(tile) {
    return !this.marks.isSaving && this.replies.get(makeKey(tile))?.version === this.marks.version;
  }

  /** Forgets a tile's proposals unless they are fresh, so that nothing outdated is accepted. */
  forgetIfStale(tile) {
    if (!this.isFresh(tile)) this.replies.delete(makeKey(tile));
  }

  /** Returns a photo's saved objects. */
  listSaved(tile) {
    const mark = this.marks.get(tile.id);
    return mark?.relevant ? mark.objects.map((object) => this.addOutline(tile, object)) : [];
  }

  /** Returns a tile's proposals, or with "bestGuess" those, less any dealt with since they came. */
  list(tile, kind = "objects") {
    const proposals = (this.takesProposals(tile) && this.replies.get(makeKey(tile))?.[kind]) || [];
    const saved = this.listSaved(tile).map(({ box }) => box);
    const dealtWith = [...saved, ...this.marks.getRemoved(tile.id)];
    return proposals
      .filter(({ box }) => dealtWith.every((other) => boxIou(box, other) <= SAME_OBJECT_IOU))
      .map((object) => ({ ...this.addOutline(tile, object), part: this.findPart(object) }));
  }

  /** Returns the place of an object's part of the words, if they want several things. */
  findPart({ partText }) {
    const { wantedParts } = this.screen;
    const place = wantedParts.indexOf(partText);
    return wantedParts.length > 1 && place >= 0 ? place : undefined;
  }

  addOutline({ id }, object) {
    return object.outline ? object : { ...object, ...this.outlines.get(`${id} ${object.box}`) };
  }

  /** Returns the objects on a tile that are bare boxes, other than those that were drawn so. */
  listBare(tile) {
    const objects = [...this.listSaved(tile), ...this.list(tile), ...this.list(tile, "bestGuess")];
    const isAsked = ({ box }) => this.outlines.has(`${tile.id} ${box}`);
    return objects.filter((each) => !each.outline && each.source !== "drawn" && !isAsked(each));
  }

  /** Works through what is wanted. The tile that is open in the large view skips the queue. */
  async fetchWanted(openTile = null) {
    const urgentRoute = ["objects", "outlines"].find((route) => this.isNeeded(openTile, route));
    if (urgentRoute) this.fetch(openTile, urgentRoute, true).then(() => this.fetchWanted());
    if (this.isFetching) return;
    this.isFetching = true;
    while (!document.hidden && !this.isStopped) {
      const wanted = this.listWanted().find(([tile, route]) => this.isNeeded(tile, route));
      if (!wanted) break;
      await this.fetch(...wanted, false);
    }
    this.isFetching = false;
  }

  isNeeded(tile, route) {
    const { marks } = this;
    if (!tile || marks.isSaving || marks.revision === null) return false;
    if (this.pendingKeys.has(`${route} ${makeKey(tile)}`)) return false;
    const needsObjects = this.takesProposals(tile) && !this.isFresh(tile);
    return route === "objects" ? needsObjects : !needsObjects && this.listBare(tile).length > 0;
  }

  async fetch(tile, route, isUrgent) {
    const { collection, review } = this.screen;
    const request = { collection, review, id: tile.id, method: tile.method, isUrgent };
    const key = `${route} ${makeKey(tile)}`;
    this.pendingKeys.add(key);
    const isAnswered = await (route === "objects"
      ? this.fetchObjects(tile, request)
      : this.fetchOutlines(tile, request));
    this.onChange();
    if (!isAnswered) {
      const isLoading = this.notices[route] || route === "outlines";
      await sleep(isLoading ? MODEL_RETRY_MILLISECONDS : SCREEN_RETRY_MILLISECONDS);
    }
    this.pendingKeys.delete(key);
  }

  async fetchObjects(tile, request) {
    const { replies } = this;
    const { version } = this.marks;
    const reply = await post("objects", request).catch(
      // A refusal is final, but a server that does not answer may come back.
      (error) => ({ objects: error.status ? [] : null, notice: error.message }),
    );
    if (replies === this.replies) this.notices.objects = reply.notice;
    if (!reply.objects) return false;
    replies.set(makeKey(tile), { ...reply, version });
    if (!tile.method) this.learnedThreshold = reply.learnedThreshold ?? null;
    return true;
  }

  async fetchOutlines(tile, request) {
    const objects = this.listBare(tile);
    const { outlines, notice } = await post("outlines", { ...request, objects }).catch((error) => ({
      outlines: error.status ? [] : null,
      notice: error.message,
    }));
    this.notices.outlines = notice;
    if (!outlines) return false;
    const quick = Boolean(notice); // the model could not be used
    for (const [i, { box }] of objects.entries()) {
      this.outlines.set(`${tile.id} ${box}`, outlines[i] ? { outline: outlines[i], quick } : {});
    }
    return true;
  }
}

function makeKey({ method, id }) {
  return `${method ?? ""} ${id}`;
}

function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

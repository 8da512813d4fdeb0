// The grid of photos: the component that ties the tiles, the bars and the large view to one screen.
//
// A screen is a `Screen` of _review/screen.py. The grid gets a new one only when it sends an action
// of _review/actions.py, or when the page around it runs again. Its numbers are in the `status`,
// which the server counts anew for every screen and every mark.

import { joinSpans } from "../common/clips.js";
import { element, setChildren } from "../common/dom.js";
import { preloadThumbnails } from "../common/photo.js";
import { post } from "../common/server.js";
import { LargeView } from "../editor/large_view.js";
import { Bars } from "./bars.js";
import { Keyboard } from "./keys.js";
import { TileLayout } from "./layout.js";
import { Marks, REDO, UNDO } from "./marks.js";
import { Proposals } from "./proposals.js";
import { RepeatedClickFilter } from "./repeated_clicks.js";
import { listFrames, showBurstLabel, showMark } from "./tiles.js";

// Finding objects takes every core, so a new screen is first given this long to appear.
const PAINTING_MILLISECONDS = 150;
// The large view has the objects of this many of the next photos ready, matches or not.
const PHOTOS_AHEAD = 2;
// In the other views, nothing on a tile may sway the user.
const VIEWS_WITH_OBJECTS = ["results", "compare", "marked", "list"];
// The words field and its button, which belong to the page around the grid.
const WORDS_FIELD = ".st-key-top .stForm input";
const FIND_BUTTON = ".st-key-top .stFormSubmitButton button";

class Grid {
  constructor(parent) {
    this.screen = null;
    this.status = null;
    this.isAwaitingScreen = false;
    // What the status line says in place of its advice, now and on the next screen.
    this.message = "";
    this.nextMessage = "";
    // Why the last action failed, if it did.
    this.actionError = "";
    // Where the threshold was before each of its moves since the last mark, for undo.
    this.earlierThresholds = [];
    // Whether the page around the grid has to run again.
    this.needsNewPage = false;
    // Whether the next screen keeps the cursor and the scroll position.
    this.keepsPosition = false;
    // The direction in which the large view is stepping on to another page, or 0.
    this.largeViewStep = 0;
    this.pendingUndos = 0;
    this.editQueue = Promise.resolve();
    this.actionQueue = Promise.resolve();

    this.largeView = new LargeView(this);
    this.body = element("div", { onmousedown: keepFocusOffButtons });
    this.node = element("div", { class: "grid" }, this.body, this.largeView.node);
    this.repeatedClicks = new RepeatedClickFilter(this.node);
    this.keyboard = new Keyboard(this);
    parent.append(this.node);
    this.windowListeners = [
      ...this.keyboard.windowListeners,
      ["click", (event) => this.onPageClick(event), true],
      ["keydown", () => this.marks.refusal.dismiss(), true],
      ["focus", () => this.marks.sync()],
      ["resize", () => this.paint()],
      ["scroll", () => this.proposals.fetchWanted(), true],
      ["visibilitychange", () => this.proposals.fetchWanted()],
      ["pagehide", () => this.marks.sendBeforeLeaving()],
    ];
  }

  get canRank() {
    const { screen, marks } = this;
    return Boolean(screen.words) || marks.relevant.length > 0 || marks.hasDetections;
  }

  /** The relevant marks and the irrelevant ones, the newest first, with one for each span. */
  get joinedMarks() {
    const rate = ({ id, objects }) => 2 * objects.length + (id in this.screen.witnesses);
    return [this.marks.relevant, this.marks.irrelevant].map((marks) => joinSpans(marks, rate));
  }

  /** Whether what is on show is about to be replaced. The URL changes before a ranking arrives. */
  get isOutdated() {
    const shownIds = getIds(this.screen);
    const urlIds = new URLSearchParams(location.search).get("id") ?? shownIds;
    return this.isAwaitingScreen || urlIds !== shownIds;
  }

  /** Whether the grid's top has gone beneath the page's header. */
  get isScrolledPast() {
    const headerHeight = parseFloat(getComputedStyle(this.node).scrollMarginTop);
    return Math.ceil(this.node.getBoundingClientRect().top) < Math.floor(headerHeight);
  }

  /** A tile shows the objects that an export would have, or in Compare those of its method. */
  showsProposalsOn(tile) {
    return VIEWS_WITH_OBJECTS.includes(this.screen.view) && this.proposals.isExported(tile);
  }

  /** How many tiles still show their highlight only because their objects have yet to come. */
  get awaitedTileCount() {
    const { proposals } = this;
    const isAwaited = ({ tile }) =>
      this.showsProposalsOn(tile) && proposals.takesProposals(tile) && !proposals.isKnown(tile);
    return this.layout.tileNodes.filter(isAwaited).length;
  }

  // Drawing.

  /** Shows a `GridUpdate`, from the route or from the page, unless a later one is on show. */
  showUpdate({ screen, status, photoToOpen }) {
    const earlier = this.screen;
    const isSameReview = earlier?.review === screen.review;
    if (isSameReview && this.updateSequence > status.sequence) return;
    const isResent = isSameReview && this.updateSequence === status.sequence;
    this.updateSequence = status.sequence;
    this.screen = screen;
    this.acceptStatus(status);
    this.isAwaitingScreen = this.needsNewPage = false;
    const isNewSearch = !earlier || getIds(earlier) !== getIds(screen);
    if (isNewSearch) {
      if (this.proposals) this.proposals.isStopped = true;
      const marks = new Marks(
        screen.search,
        () => this.onMarksChange(),
        (reply, isChanged) => marks === this.marks && this.onMarksReply(reply, isChanged),
      );
      this.marks = marks;
      this.proposals = new Proposals(
        this.marks,
        () => this.listWanted(),
        () => this.paint(),
      );
    }
    const { collection, review } = screen;
    Object.assign(this.marks, { collection, review, isGone: false });
    if (earlier?.ranking !== screen.ranking) this.earlierThresholds = [];
    if (earlier?.id !== screen.id) this.layOut();
    if (isNewSearch && screen.view === "browse" && screen.canUseWords) {
      document.querySelector(WORDS_FIELD)?.focus();
    }
    this.stopAwaitingScreen();
    this.paint();
    if (photoToOpen && !isResent) this.openMarked(photoToOpen);
  }

  /** Takes a status, unless it is about another screen or a later one has come first. */
  acceptStatus(status) {
    if (status?.screen !== this.screen.id) return;
    const isLate = this.status?.screen === status.screen && this.status.sequence > status.sequence;
    if (!isLate) this.status = status;
  }

  /** Builds the tiles and the bars anew. */
  layOut() {
    const { screen } = this;
    // Asking this once the tiles have changed would have the browser lay them out an extra time.
    const { isScrolledPast } = this;
    this.proposals.setScreen(screen);
    const cursorId = this.layout?.cursor?.tile.id;
    this.layout = new TileLayout(this);
    if (this.keepsPosition) this.layout.setCursor(this.layout.findTile([cursorId]));
    this.bars = new Bars(this);
    if (!this.largeViewStep) this.largeView.showsAllClasses = screen.showsAllClasses;
    this.message = this.nextMessage;
    this.nextMessage = this.actionError = "";
    const auditPanel = screen.view === "audit" && this.bars.progress.auditPanel;
    setChildren(this.body, this.bars.header, auditPanel, this.layout.node, this.bars.footer);
    this.node.dataset.screen = screen.id;
    if (isScrolledPast && !this.keepsPosition) this.node.scrollIntoView();
    this.keepsPosition = false;
    this.continueLargeView();
    // Marks that are known can wait to be checked until the thumbnails have come.
    if (this.marks.revision === null) this.marks.sync();
    else setTimeout(() => this.marks.sync(), PAINTING_MILLISECONDS);
  }

  /** Opens the new page's first or last tile if the large view turned the page, or closes it. */
  continueLargeView() {
    const isStepping = this.largeViewStep !== 0 && this.largeView.isOpen;
    const node = isStepping && this.layout.tileNodes.at(this.largeViewStep > 0 ? 0 : -1);
    this.largeViewStep = 0;
    if (node) this.openTile(node);
    else this.largeView.close();
  }

  /** Shows the marks and objects as they now are, and moves nothing. */
  paint() {
    const { proposals } = this;
    for (const node of this.layout.tileNodes) {
      const { tile } = node;
      const showsProposals = this.showsProposalsOn(tile);
      const proposed = showsProposals ? proposals.list(tile) : [];
      const objects = [...proposals.listSaved(tile), ...proposed];
      const isSearched = showsProposals && proposals.isKnown(tile);
      showMark(node, this.marks.getShared(listFrames(tile)), objects, isSearched);
      showBurstLabel(node, this.marks);
    }
    this.node.dataset.saved = !this.marks.isSaving;
    this.layout.paint();
    this.bars.paint();
    this.largeView.paint();
  }

  /** Shows a message in place of the advice, or with "" the advice again. */
  showMessage(message) {
    this.message = message;
    this.paint();
  }

  toggleOutlines() {
    this.node.classList.toggle("no-outlines");
    this.paint();
  }

  // Asking for another screen.

  /** Sends an action, and shows the screen that follows from it. */
  async sendAction(action) {
    const { review, id } = this.screen;
    this.keepsPosition = action.kind === "threshold";
    if (!(await this.prepareForScreen())) return;
    const reply = this.actionQueue.then(() => post("screen", { review, screen: id, action }));
    this.actionQueue = reply.catch(() => {});
    let update;
    try {
      ({ update } = await reply);
    } catch (error) {
      this.actionError = error.message;
      return this.giveUpOnScreen();
    }
    if (!update) return this.triggerRerun();
    const { screen } = update;
    await preloadThumbnails(
      screen.collection,
      screen.content.sections.flatMap(({ tiles }) => tiles),
    );
    if (review === this.screen.review) this.showUpdate(update);
  }

  /** Asks Streamlit to run the page again, which then sends the screen. */
  async rerunPage() {
    if (await this.prepareForScreen()) this.triggerRerun();
  }

  /** Waits for the marks to be saved, which the server ranks by, and tells whether they were. */
  async prepareForScreen() {
    this.actionError = "";
    this.awaitScreen();
    await this.editQueue;
    await this.marks.settled;
    if (!this.marks.isStuck) return true;
    this.giveUpOnScreen();
    return false;
  }

  awaitScreen() {
    this.isAwaitingScreen = true;
    this.node.setAttribute("aria-busy", true);
  }

  stopAwaitingScreen() {
    this.isAwaitingScreen = false;
    this.node.setAttribute("aria-busy", false);
    setTimeout(() => this.proposals.fetchWanted(), PAINTING_MILLISECONDS);
  }

  giveUpOnScreen() {
    this.largeViewStep = 0;
    this.keepsPosition = false;
    this.nextMessage = "";
    this.stopAwaitingScreen();
    this.paint();
  }

  showView(view) {
    this.sendAction({ kind: "view", view });
  }

  rerank() {
    if (this.canRank) this.showView(this.screen.view === "compare" ? "compare" : "results");
  }

  /** Ends the matches at a score, or with null where the marks suggest. */
  moveThreshold(score) {
    this.earlierThresholds.push(this.screen.content.threshold.userScore);
    this.sendAction({ kind: "threshold", score });
  }

  /** Ends the matches after a tile, or after all of the burst that it is a frame of. */
  endMatchesAt(tile) {
    this.moveThreshold((tile.expandedFrom ?? tile).score);
  }

  /** Asks for the next page (1) or the previous one (-1), and tells whether there is one. */
  turnPage(direction) {
    const page = this.screen.page + direction;
    const exists = page >= 0 && page < this.screen.content.pageCount;
    if (exists && !this.isAwaitingScreen) this.sendAction({ kind: "page", page });
    return exists;
  }

  onPageClick(event) {
    if (event.composedPath().some((node) => node.matches?.(FIND_BUTTON))) this.awaitScreen();
    this.repeatedClicks.record(event);
    this.marks.refusal.dismiss();
  }

  // Marks.

  onMarksReply({ status, needsNewPage }, isChanged) {
    this.acceptStatus(status);
    this.needsNewPage = needsNewPage && (status?.screen ?? this.screen.id) === this.screen.id;
    if (isChanged && !this.isAwaitingScreen) this.message = ""; // it may no longer be true
  }

  onMarksChange() {
    const { marks } = this;
    if (marks.hasNewChange) {
      this.message = this.actionError = "";
      this.earlierThresholds = [];
    }
    this.paint();
    const { isOpen, showsAllClasses, photo } = this.largeView;
    if (isOpen && !showsAllClasses) this.proposals.fetchWanted(photo);
    else setTimeout(() => this.proposals.fetchWanted(), PAINTING_MILLISECONDS);
    // The page says that a search has gone, and shows its name.
    if ((marks.isGone || this.needsNewPage) && !this.isAwaitingScreen) this.rerunPage();
  }

  /** Runs a change to the marks after earlier ones, which may wait for an outline or an undo. */
  queueEdit(change) {
    const result = this.editQueue.then(change);
    this.editQueue = result.catch(reportError);
    return result;
  }

  /** Takes back the last move of the threshold, or else the last change to the marks or words. */
  async undo() {
    if (this.isAwaitingScreen && this.keepsPosition) return; // the threshold is still moving
    if (this.earlierThresholds.length && !this.largeView.isOpen) {
      this.nextMessage = "Took back a move of the threshold.";
      return this.sendAction({ kind: "threshold", score: this.earlierThresholds.pop() });
    }
    await this.reverse(UNDO);
  }

  /** Makes again the change to the marks or words that was last taken back. */
  async redo() {
    await this.reverse(REDO);
  }

  async reverse(step) {
    this.pendingUndos += 1;
    const undone = await this.queueEdit(() => this.reverseMarks(step)).finally(() => {
      this.pendingUndos -= 1;
      this.largeView.paint();
    });
    // Marking never moves the grid, but other words do.
    if (undone?.changedWords) {
      this.nextMessage = this.message;
      this.showView("results");
    }
  }

  /** Undoes or redoes a step, moves the cursor to its photo, and says what it was. */
  async reverseMarks(step) {
    const { largeView } = this;
    const undone = await this.marks.reverse(step);
    const node = undone && this.layout.findTile(undone.ids);
    if (!largeView.isOpen) this.layout.select(node);
    else if (node && node.tile.id !== (largeView.clip?.tile ?? largeView.photo).id)
      this.openTile(node);
    else if (undone?.ids.length) largeView.followHistory();
    this.message = largeView.message = undone?.message ?? "";
    this.paint();
    return undone;
  }

  // The large view.

  /** Opens a tile in the large view, which steps through the tiles and on to other pages. */
  openTile(node) {
    this.layout.select(node);
    this.largeView.open(node.tile, (direction) => {
      const { tileNodes } = this.layout;
      const next = tileNodes[tileNodes.indexOf(node) + direction];
      if (next) this.openTile(next);
      else if (this.turnPage(direction)) this.largeViewStep = direction;
      return Boolean(next || this.largeViewStep);
    });
  }

  /** Opens a marked photo in the large view, which steps through the marks as they are now. */
  openMarked(photo, markedPhotos = this.joinedMarks.flat()) {
    const { ranking, witnesses } = this.screen;
    this.largeView.open({ ...photo, ranking, outline: witnesses[photo.id] }, (direction) => {
      const next = markedPhotos[markedPhotos.findIndex(({ id }) => id === photo.id) + direction];
      if (next) this.openMarked(next, markedPhotos);
      return Boolean(next);
    });
  }

  onLargeViewClose() {
    const hasFocus = Boolean(this.node.getRootNode().activeElement);
    if (hasFocus && !this.largeView.isOpen) this.layout.focusCursor();
    this.proposals.fetchWanted();
  }

  /** Returns what `Proposals` should fetch, in the order in which it will be seen. */
  listWanted() {
    if (!this.node.isConnected || this.isAwaitingScreen) return [];
    const { largeView, layout } = this;
    const nodes = layout.tileNodes.filter(({ tile }) => this.showsProposalsOn(tile));
    const want = (route, some) => some.map(({ tile }) => [tile, route]);
    if (largeView.isOpen && largeView.showsAllClasses) return [];
    if (largeView.isOpen) {
      const open = [{ tile: largeView.photo }];
      const later = layout.tileNodes.slice(layout.tileNodes.indexOf(layout.cursor) + 1);
      const next = later.slice(0, PHOTOS_AHEAD);
      const rest = later.filter((node) => nodes.includes(node));
      return [
        ...want("objects", open),
        ...want("outlines", open),
        ...want("objects", next),
        ...want("outlines", next),
        ...want("objects", rest),
      ];
    }
    const inSight = nodes.filter((node) => layout.isInSight(node));
    return [...want("objects", inSight), ...want("outlines", inSight), ...want("objects", nodes)];
  }

  /** What each key does while the large view is closed. */
  get keyActions() {
    const { layout } = this;
    return {
      y: () => layout.markAtCursor(true),
      n: () => layout.markAtCursor(false),
      b: () => layout.toggleBurst(layout.cursor),
      z: ({ shiftKey }) => (shiftKey ? this.redo() : this.undo()),
      h: () => this.toggleOutlines(),
      arrowright: () => layout.moveCursor(1),
      arrowleft: () => layout.moveCursor(-1),
      arrowdown: () => layout.moveCursorVertically(1),
      arrowup: () => layout.moveCursorVertically(-1),
      o: () => layout.cursor && this.openTile(layout.cursor),
      enter: () => this.rerank(),
      ",": () => this.turnPage(-1),
      ".": () => this.turnPage(1),
    };
  }
}

/** Returns what the URL knows a screen's collection and search by. */
function getIds({ collection, search }) {
  return `${collection.split("/")[0]}-${search}`;
}

/** Keeps a clicked button from taking the focus, or Space would press it again. */
function keepFocusOffButtons(event) {
  if (!event.target.closest("button")) return;
  event.preventDefault();
  document.activeElement.blur();
}

/** Streamlit calls this with each screen that the page sends, and its result to clean up. */
export default function mount({ parentElement, data, setTriggerValue }) {
  const grid = (parentElement.grid ??= new Grid(parentElement));
  grid.triggerRerun = () => setTriggerValue("rerun", true);
  grid.showUpdate(data);
  for (const listener of grid.windowListeners) window.addEventListener(...listener);
  return () => {
    for (const listener of grid.windowListeners) window.removeEventListener(...listener);
  };
}

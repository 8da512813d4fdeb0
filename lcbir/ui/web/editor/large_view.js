// The large view of one photo, where its objects are accepted or corrected.

import { button, element, setChildren } from "../common/dom.js";
import { drawMarkButtons, showMarkState } from "../common/mark_buttons.js";
import { post } from "../common/server.js";
import { formatScore, getFileName } from "../common/text.js";
import { AllClassObjects } from "./class_objects.js";
import { ClipPanel } from "./clip_panel.js";
import { Editor } from "./editor.js";
import { drawRegions, drawRegionTable, drawSimilarParts } from "./explanation.js";
import { drawHelp } from "./help.js";
import { ObjectList } from "./object_list.js";
import { PhotoObjects } from "./objects.js";
import { Viewport } from "./viewport.js";

// What can be drawn over the photo.
const OVERLAY_TITLES = {
  objects: "Objects",
  heat: "Heat map",
  regions: "All regions",
  none: "Photo only",
};
// The direction of each key, as [x, y].
const ARROW_KEYS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
const NUDGE_KEYS = { j: [-1, 0], l: [1, 0], i: [0, -1], k: [0, 1] };
const ACCEPT_KEYS = ["a", "enter"];
// A key or a button zooms by this factor.
const ZOOM_STEP = 1.5;
// A zoom this near to 1 counts as fitting the frame.
const FIT_TOLERANCE = 0.01;

export class LargeView {
  constructor(grid) {
    this.grid = grid;
    this.message = "";
    this.preferences = { snap: true, showsHelp: true, newClass: null };
    this.showsAllClasses = false;
    // Keys that were pressed before the photo was ready for them, as [key, modifiers].
    this.waitingKeys = [];
    // Whether the proposals are being fetched again after an undo or a redo.
    this.isRecovering = false;
    this.node = element("dialog", {
      "data-overlay": "objects",
      "aria-label": "Large view",
      tabindex: -1,
      onclose: () => {
        if (!this.isOpen) this.clip?.player.stop();
        grid.onLargeViewClose();
      },
      onkeyup: (event) => {
        if (event.key.toLowerCase() in NUDGE_KEYS) this.editor.finishNudging();
      },
      onmousedown: (event) => {
        const isOnBackdrop = event.target === this.node;
        if (isOnBackdrop && event.detail < 2) this.close();
        // A clicked button must not take the focus, or Enter would press it again and not accept.
        if (event.target.closest("button, summary")) event.preventDefault();
      },
    });
  }

  get isOpen() {
    return this.node.open;
  }

  get overlay() {
    return this.node.dataset.overlay;
  }

  set overlay(name) {
    this.node.dataset.overlay = name;
  }

  /** The photos that Relevant and Irrelevant apply to. */
  get photosToMark() {
    return this.clip?.scopeFrames ?? [this.photo];
  }

  /**
   * Shows a photo. `openNeighbour(direction)` opens another, and tells whether there is one. A
   * frame keeps the `clip` panel that has stepped to it.
   */
  open(tile, openNeighbour, clip = tile.frame && new ClipPanel(this, tile)) {
    const { grid } = this;
    this.clip?.player.stop();
    this.clip = clip;
    const photo = clip?.isInSpan(tile) ? { ...tile, spanFrames: clip.span } : tile;
    this.photo = photo;
    this.openNeighbour = openNeighbour;
    this.message = "";
    this.waitingKeys = []; // they were meant for another photo
    this.isRecovering = false;
    grid.proposals.forgetIfStale(photo);
    this.objects = this.showsAllClasses
      ? new AllClassObjects(grid, photo, this.preferences)
      : new PhotoObjects(grid, photo);
    this.viewport = new Viewport(grid.screen.collection, photo, () => this.paint());
    this.editor = new Editor(this.objects, this.viewport, this.preferences, () =>
      this.showMessage(""),
    );
    this.stage = element(
      "div",
      { class: "stage" },
      this.drawTools(),
      this.viewport.node,
      clip?.node,
      this.drawActions(),
    );
    setChildren(this.node, this.drawHeader(), element("main", {}, this.stage, this.drawSidebar()));
    if (!this.isOpen) this.node.showModal();
    this.node.focus();
    this.paint();
    this.loadExplanation();
    if (!this.showsAllClasses) grid.proposals.fetchWanted(photo);
  }

  close() {
    this.node.close();
  }

  // Drawing.

  drawHeader() {
    const { label, isMissing, taken } = this.photo;
    this.scoreNode = element("b");
    return element(
      "header",
      { class: "bar" },
      element(
        "span",
        { class: "name" },
        label,
        isMissing && " (missing, so this is its thumbnail)",
      ),
      this.photo.note && element("b", {}, this.photo.note),
      taken && element("span", {}, taken),
      this.scoreNode,
      button("Previous", () => this.step(-1), { title: "←" }),
      button("Next", () => this.step(1), { title: "→" }),
      button("Close", () => this.close(), { title: "Esc" }),
    );
  }

  drawTools() {
    const { viewport } = this;
    const chooseOverlay = (name) => {
      this.overlay = name;
      this.paint();
    };
    const toggleZoom = () => {
      if (Math.abs(viewport.zoom - 1) > FIT_TOLERANCE) viewport.zoomToFit();
      else viewport.zoomToActualSize();
    };
    this.overlayButtons = Object.entries(OVERLAY_TITLES).map(([value, title]) =>
      button(title, () => chooseOverlay(value), { value }),
    );
    this.snapButton = button("Snap boxes", () => this.toggleSnapping(), { title: "S" });
    this.zoomButton = button("", toggleZoom, { class: "zoom" });
    return element(
      "div",
      { class: "bar" },
      this.overlayButtons,
      element("span", { class: "note" }),
      button("All classes", () => this.toggleAllClasses(), {
        title: "Show and correct the objects of all searches together (G)",
        "aria-pressed": `${this.showsAllClasses}`,
      }),
      this.snapButton,
      button("−", () => viewport.zoomBy(1 / ZOOM_STEP), { "aria-label": "Zoom out" }),
      this.zoomButton,
      button("+", () => viewport.zoomBy(ZOOM_STEP), { "aria-label": "Zoom in" }),
    );
  }

  drawActions() {
    const rerank = () => {
      this.close();
      this.grid.showView("results");
    };
    this.acceptButton = button("Accept", () => this.accept(), {
      class: "primary",
      title: "A or Enter",
    });
    this.adviceNode = element("span", { role: "status" });
    this.rerankButton = button("Re-rank", rerank);
    return element(
      "div",
      { class: "bar" },
      this.acceptButton,
      !this.showsAllClasses && drawMarkButtons(() => this.photosToMark, this.grid.marks),
      element("span", { class: "note advice" }, this.adviceNode),
      button("Undo", () => this.grid.undo(), { title: "Z" }),
      button("Redo", () => this.grid.redo(), { title: "Shift-Z" }),
      this.rerankButton,
    );
  }

  drawSidebar() {
    this.objectList = new ObjectList(this);
    this.explanation = element("div");
    const removeLabel = `Remove ${this.clip ? "the clip " : ""}from the collection`;
    const removeButton = button(removeLabel, () => this.removePhoto());
    return element(
      "aside",
      {},
      this.objectList.node,
      drawHelp(this.preferences, Boolean(this.clip)),
      removeButton,
      this.explanation,
    );
  }

  /** Fetches and shows the photo's regions, unless another photo has been opened by then. */
  async loadExplanation() {
    const { photo, viewport } = this;
    const { collection, review } = this.grid.screen;
    let inspection;
    try {
      inspection = await post("inspect", {
        collection,
        review,
        ranking: photo.ranking,
        id: photo.id,
      });
    } catch (error) {
      if (this.viewport === viewport) this.showMessage(error.message);
      return;
    }
    if (this.viewport !== viewport) return;
    const { regions, similar, score } = inspection;
    const paths = drawRegions(regions);
    viewport.photoNode.querySelector(".objects").before(...paths);
    setChildren(
      this.explanation,
      drawSimilarParts(collection, similar),
      drawRegionTable(regions, paths),
    );
    const noun = photo.frame ? "Frame" : "Photo";
    if (score != null) this.scoreNode.textContent = `${noun} score ${formatScore(score)}`;
    this.overlayButtons.find(({ value }) => value === "heat").disabled = regions[0].score == null;
  }

  /** Brings the view up to date with the photo's mark and objects. */
  paint() {
    if (!this.isOpen) return;
    const { objects, grid } = this;
    objects.refresh();
    showMarkState(this.stage, grid.marks.getShared(this.photosToMark));
    this.clip?.paint();
    this.editor.paint();
    for (const choice of this.overlayButtons)
      choice.setAttribute("aria-pressed", choice.value === this.overlay);
    this.snapButton.setAttribute("aria-pressed", this.preferences.snap);
    this.zoomButton.textContent = `${Math.round(100 * this.viewport.scale)}%`;
    this.acceptButton.disabled = !objects.canAccept;
    this.rerankButton.disabled = !grid.canRank;
    this.node.setAttribute("aria-busy", objects.pendingEdits > 0 || objects.isUpdating);
    const { marks } = grid;
    const error = marks.error || objects.error || grid.actionError || marks.refusal.message;
    this.adviceNode.className = error ? "error" : "";
    this.adviceNode.textContent = this.adviceNode.title =
      error || this.message || this.giveAdvice();
    this.objectList.paint();
    if (this.waitingKeys.length) setTimeout(() => this.pressWaitingKey());
  }

  giveAdvice() {
    const { objects } = this;
    if (this.overlay === "heat")
      return "An ordinary region is dark, and one like those you marked is yellow.";
    if (objects.isIrrelevant)
      return `This ${this.clip ? "frame" : "photo"} is marked irrelevant. To outline something, choose Relevant.`;
    if (this.editor.firstCorner) return "Move with I J K L, and press B at the other corner.";
    if (objects.pendingEdits) return "Outlining…";
    if (objects.isAwaitingProposals) return "Looking for objects…";
    if (this.showsAllClasses) {
      if (objects.isComplete) return "This is saved as all that the photo has, of all classes.";
      return "T changes an object's class. Accept says that no class has other objects here.";
    }
    const style = this.grid.screen.wantedParts.length > 1 ? "Dashed" : "Yellow";
    if (objects.bestGuess.length) return `Nothing scores well. ${style} is only the best guess.`;
    if (objects.proposed.length) {
      return this.grid.proposals.isExported(this.photo) || this.grid.screen.view !== "results"
        ? `${style} is proposed. Accept when every object is right.`
        : `${style} is proposed. This photo is no match, so it is exported only if you accept it.`;
    }
    if (!objects.saved.length) return "To mark a thing, click it or drag a box round it.";
    if (!objects.isComplete) return "Blue is saved. Accept if the photo has no others.";
    return this.grid.screen.usesRegions
      ? "Blue is saved, as all that this photo has."
      : "Blue is saved for exports; Whole image ranks without it.";
  }

  /** Shows a message in place of the advice, or with "" the advice again. */
  showMessage(message) {
    this.message = message;
    this.paint();
  }

  // What the buttons and the keys do.

  /** Does what a key says: now, or in its turn once an undo or a move is done. */
  pressKey(key, { shiftKey }) {
    const mustWait = this.waitingKeys.length > 0 || !this.isReadyFor(key);
    if (mustWait) this.waitingKeys.push([key, { shiftKey }]);
    else this.keyActions[key]({ shiftKey });
  }

  isReadyFor(key) {
    const { grid, objects } = this;
    this.isRecovering &&= objects.isAwaitingProposals;
    if (key === "z" || grid.marks.error) return true;
    if (grid.pendingUndos || this.isRecovering) return false;
    if (key === "t" && objects.classChange) return true;
    if (this.showsAllClasses && (objects.pendingEdits || objects.isLoading) && objects.reply)
      return false;
    return !(ACCEPT_KEYS.includes(key) && objects.pendingEdits && this.editor.draftOwner);
  }

  pressWaitingKey() {
    const [key, modifiers] = this.waitingKeys[0] ?? [];
    if (!key || !this.isOpen || !this.isReadyFor(key)) return;
    this.waitingKeys.shift();
    this.keyActions[key]?.(modifiers);
    if (key in NUDGE_KEYS) this.editor.finishNudging(); // its release has passed
    this.paint();
  }

  /** Drops the proposals from before an undo or a redo, so that they cannot be accepted. */
  followHistory() {
    this.objects.forget();
    this.isRecovering = true;
  }

  /** Goes to the next photo (1) or the previous one (-1). */
  step(direction) {
    if (!this.openNeighbour(direction)) {
      this.showMessage(`This is the ${direction > 0 ? "last" : "first"} photo.`);
    }
  }

  /** Saves the proposals and goes on. Only what is on the screen is ever accepted. */
  accept() {
    const { objects } = this;
    // Drawn objects need not wait for a model that is still being downloaded.
    const needNotWait = objects.saved.length && this.grid.proposals.notices.objects;
    if (objects.pendingEdits || (objects.isAwaitingProposals && !needNotWait)) {
      this.showMessage("Still looking for objects: try again.");
    } else if (this.clip?.player.isPlaying) {
      this.clip.togglePlaying();
    } else if (this.overlay === "none") {
      this.overlay = "objects";
      this.paint();
    } else if (!objects.canAccept) {
      this.showMessage("Nothing to accept: click the thing, or press N.");
    } else {
      objects.accept();
      if (!this.clip?.stepOn()) this.step(1);
    }
  }

  markAndStep(relevant) {
    const { grid, photosToMark, clip } = this;
    grid.queueEdit(() => grid.marks.set(photosToMark, relevant));
    if (clip?.scope === "frame") clip.step(1);
    else this.step(1);
  }

  toggleAllClasses() {
    this.showsAllClasses = !this.showsAllClasses;
    this.open(this.photo, this.openNeighbour, this.clip);
  }

  /** Gives an object to another search. It stays picked, so that the key can be pressed again. */
  changeClass(object, search) {
    if (search !== object.search) this.editor.pick(this.objects.changeClass(object, search));
  }

  /** Moves the picked object, or the only one, to the next class (1) or the previous one (-1). */
  stepClass(direction) {
    const { objects, editor } = this;
    if (!this.showsAllClasses) return this.toggleAllClasses();
    const object = editor.selected || (objects.all.length === 1 && objects.all[0]);
    if (!object) return this.showMessage("Pick an object first: click it, or press ↓.");
    this.changeClass(object, objects.findNextClass(object, direction));
  }

  toggleSnapping() {
    this.preferences.snap = !this.preferences.snap;
    this.showMessage("");
  }

  proposeAgain() {
    const { objects } = this;
    if (!this.showsAllClasses) this.grid.queueEdit(() => objects.proposeAgain());
    this.showMessage("");
  }

  async findSimilar(object) {
    const { objects } = this;
    if (this.showsAllClasses) return this.showMessage("That is for one class: press G first.");
    if (!object) return this.showMessage("Outline one thing first: click it.");
    const counting = objects.findSimilar(object);
    this.showMessage("");
    const count = await counting;
    if (objects !== this.objects) return;
    if (count > 0) this.showMessage(`Found ${count} more like it.`);
    else this.showMessage("There are no more like it here.");
  }

  toggleOverlay() {
    this.overlay = this.overlay === "none" ? "objects" : "none";
    this.showMessage("");
  }

  removePhoto() {
    const { grid, photo } = this;
    const question =
      `Remove ${getFileName(photo)} from the collection, for every search? ` +
      "Its file is not touched.";
    if (confirm(question)) grid.sendAction({ kind: "remove", id: photo.id });
  }

  onArrow([x, y], { shiftKey }) {
    if (shiftKey) this.viewport.pan([x, y]);
    else if (x) this.step(x);
    else this.editor.pickNext(y);
  }

  /** What each key does while the large view is open. `help.js` says the same to the user. */
  get keyActions() {
    const { editor, viewport, objects } = this;
    const actions = {
      a: () => this.accept(),
      enter: () => this.accept(),
      y: () => this.markAndStep(true),
      n: () => this.markAndStep(false),
      z: ({ shiftKey }) => (shiftKey ? this.grid.redo() : this.grid.undo()),
      delete: () => editor.removeCurrent(),
      backspace: () => editor.removeCurrent(),
      c: ({ shiftKey }) => editor.clickAtCrosshair({ shiftKey }),
      x: () => editor.clickAtCrosshair({ altKey: true }),
      b: () => editor.setCornerAtCrosshair(),
      g: () => this.toggleAllClasses(),
      t: ({ shiftKey }) => this.stepClass(shiftKey ? -1 : 1),
      s: () => this.toggleSnapping(),
      p: () => this.proposeAgain(),
      m: () => this.findSimilar(editor.selected ?? objects.all[0]),
      "[": () => this.objectList.stepThreshold(-1),
      "]": () => this.objectList.stepThreshold(1),
      h: () => this.toggleOverlay(),
      "+": () => viewport.zoomBy(ZOOM_STEP),
      "=": () => viewport.zoomBy(ZOOM_STEP),
      "-": () => viewport.zoomBy(1 / ZOOM_STEP),
      0: () => viewport.zoomToFit(),
      1: () => viewport.zoomToActualSize(),
    };
    if (this.clip) {
      actions[" "] = () => this.clip.togglePlaying();
      actions[","] = () => this.clip.step(-1);
      actions["."] = () => this.clip.step(1);
    }
    // Otherwise Escape closes the view.
    if (editor.isDrawing) actions.escape = () => editor.cancelDrawing();
    for (const [key, direction] of Object.entries(ARROW_KEYS)) {
      actions[key] = (event) => this.onArrow(direction, event);
    }
    for (const [key, direction] of Object.entries(NUDGE_KEYS)) {
      actions[key] = ({ shiftKey }) => editor.nudge(direction, shiftKey);
    }
    return actions;
  }
}

// The large view of one photo, where its objects are accepted or corrected.

import { button, element, setChildren } from "../common/dom.js";
import { drawMarkButtons, showMarkState } from "../common/mark_buttons.js";
import { post } from "../common/server.js";
import { formatScore, getFileName, pluralize } from "../common/text.js";
import { Editor } from "./editor.js";
import { drawRegions, drawRegionTable, drawSimilarParts } from "./explanation.js";
import { drawHelp } from "./help.js";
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
// A key or a button zooms by this factor.
const ZOOM_STEP = 1.5;
// A zoom this near to 1 counts as fitting the frame.
const FIT_TOLERANCE = 0.01;

export class LargeView {
  constructor(grid) {
    this.grid = grid;
    this.message = "";
    this.preferences = { snap: true, showsHelp: true };
    // Each opened photo's objects, so that its dismissed proposals stay so if it is opened again.
    this.objectsById = new Map();
    this.node = element("dialog", {
      "data-overlay": "objects",
      "aria-label": "Large view",
      tabindex: -1,
      onclose: () => grid.onLargeViewClose(),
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

  /** Shows a photo. `openNeighbour(direction)` opens another, and tells whether there is one. */
  open(photo, openNeighbour) {
    const { grid } = this;
    this.photo = photo;
    this.openNeighbour = openNeighbour;
    this.message = "";
    this.objects = this.getObjects(photo);
    this.viewport = new Viewport(grid.screen.collection, photo, () => this.paint());
    this.editor = new Editor(this.objects, this.viewport, this.preferences, () =>
      this.showMessage(""),
    );
    this.stage = element(
      "div",
      { class: "stage" },
      this.drawTools(),
      this.viewport.node,
      this.drawActions(),
    );
    setChildren(this.node, this.drawHeader(), element("main", {}, this.stage, this.drawSidebar()));
    if (!this.isOpen) this.node.showModal();
    this.node.focus();
    this.paint();
    this.loadExplanation();
    grid.proposals.fetchWanted(this.objects.showsProposals ? photo : null);
  }

  close() {
    this.node.close();
  }

  /** Returns a photo's objects, which start afresh in another search or another ranking. */
  getObjects(photo) {
    const earlier = this.objectsById.get(photo.id);
    if (earlier?.marks !== this.grid.marks || earlier.photo.ranking !== photo.ranking) {
      this.objectsById.set(photo.id, new PhotoObjects(this.grid, photo));
    }
    return this.objectsById.get(photo.id);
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
      drawMarkButtons([this.photo], this.grid.marks),
      element("span", { class: "note advice" }, this.adviceNode),
      this.rerankButton,
    );
  }

  drawSidebar() {
    this.objectList = element("div");
    this.explanation = element("div");
    const removeButton = button("Remove from the collection", () => this.removePhoto());
    return element(
      "aside",
      {},
      this.objectList,
      drawHelp(this.preferences),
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
    if (score != null) this.scoreNode.textContent = `Photo score ${formatScore(score)}`;
    this.overlayButtons.find(({ value }) => value === "heat").disabled = regions[0].score == null;
  }

  /** Brings the view up to date with the photo's mark and objects. */
  paint() {
    if (!this.isOpen) return;
    const { objects, grid } = this;
    showMarkState(this.stage, grid.marks.get(this.photo.id));
    this.editor.paint();
    for (const choice of this.overlayButtons)
      choice.setAttribute("aria-pressed", choice.value === this.overlay);
    this.snapButton.setAttribute("aria-pressed", this.preferences.snap);
    this.zoomButton.textContent = `${Math.round(100 * this.viewport.scale)}%`;
    this.acceptButton.disabled = !objects.all.length;
    this.rerankButton.disabled = !grid.canRank;
    this.node.setAttribute("aria-busy", objects.pendingEdits > 0 || objects.isAwaitingProposals);
    const error = grid.marks.error || objects.error || grid.actionError;
    this.adviceNode.className = error ? "error" : "";
    this.adviceNode.textContent = this.adviceNode.title =
      error || this.message || this.giveAdvice();
    this.paintObjectList();
  }

  paintObjectList() {
    const { objects, editor, photo } = this;
    const drawRow = (object, index) => {
      const { source, score } = object;
      const description = source === "predicted" ? `proposed, ${formatScore(score ?? 0)}` : source;
      return element(
        "div",
        { class: `bar object-row ${source}` },
        button(`${index + 1}: ${description}`, () => editor.pick(object), {
          "aria-pressed": `${object === editor.selected}`,
        }),
        button("Remove", () => editor.remove(object), { title: "Delete" }),
      );
    };
    const hidesProposals = !objects.showsProposals || objects.dismissals.length > 0;
    const canPropose = hidesProposals && photo.ranking && !objects.isIrrelevant;
    const { notice } = this.grid.proposals;
    setChildren(
      this.objectList,
      element("h4", {}, pluralize(objects.all.length, "object")),
      objects.all.map(drawRow),
      canPropose && button("Propose objects", () => this.toggleProposals()),
      photo.ranking && notice && element("p", {}, notice),
    );
  }

  giveAdvice() {
    const { objects } = this;
    if (this.overlay === "heat")
      return "An ordinary region is dark, and one like those you marked is yellow.";
    if (objects.isIrrelevant)
      return "This photo is marked irrelevant. To outline something, choose Relevant.";
    if (objects.isAwaitingProposals || objects.pendingEdits) return "Outlining…";
    if (objects.proposed.length) return "Yellow is proposed, and is saved only when you accept it.";
    if (!objects.saved.length) return "To mark a thing, click it or drag a box round it.";
    return this.grid.screen.usesRegions
      ? "Blue is saved, and the photo is relevant."
      : "Blue is saved for exports; Whole image ranks without it.";
  }

  /** Shows a message in place of the advice, or with "" the advice again. */
  showMessage(message) {
    this.message = message;
    this.paint();
  }

  // What the buttons and the keys do.

  /** Goes to the next photo (1) or the previous one (-1). */
  step(direction) {
    const { saved, proposed } = this.objects;
    if (!this.openNeighbour(direction)) {
      this.showMessage(`This is the ${direction > 0 ? "last" : "first"} photo.`);
    } else if (saved.length && proposed.length) {
      this.showMessage(
        `The photo that you left is saved without its ${pluralize(proposed.length, "proposal")}.`,
      );
    }
  }

  /** Saves the proposals and goes on. Only what is on the screen is ever accepted. */
  accept() {
    const { objects } = this;
    if (objects.pendingEdits || (objects.isAwaitingProposals && !objects.saved.length)) {
      this.showMessage("Still outlining: try again.");
    } else if (this.overlay === "none") {
      this.overlay = "objects";
      this.paint();
    } else if (!objects.all.length) {
      this.showMessage("Nothing to accept: click the thing, or press N.");
    } else {
      objects.acceptProposals();
      this.step(1);
    }
  }

  markAndStep(relevant) {
    const { grid, photo } = this;
    grid.queueEdit(() => grid.marks.set([photo], relevant));
    this.step(1);
  }

  undo() {
    if (!this.objects.undoDismissal()) this.grid.undo();
    this.showMessage("");
  }

  toggleSnapping() {
    this.preferences.snap = !this.preferences.snap;
    this.showMessage("");
  }

  toggleProposals() {
    this.objects.toggleProposals();
    this.grid.proposals.fetchWanted(this.photo);
    this.showMessage("");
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
      // After an edit, Y saves what is on show, or a deleted proposal would be predicted again.
      y: () => (objects.isEdited ? this.accept() : this.markAndStep(true)),
      n: () => this.markAndStep(false),
      z: () => this.undo(),
      delete: () => editor.removeCurrent(),
      backspace: () => editor.removeCurrent(),
      c: ({ shiftKey }) => editor.clickAtCrosshair({ shiftKey }),
      x: () => editor.clickAtCrosshair({ altKey: true }),
      b: () => editor.setCornerAtCrosshair(),
      s: () => this.toggleSnapping(),
      p: () => this.toggleProposals(),
      h: () => this.toggleOverlay(),
      "+": () => viewport.zoomBy(ZOOM_STEP),
      "=": () => viewport.zoomBy(ZOOM_STEP),
      "-": () => viewport.zoomBy(1 / ZOOM_STEP),
      0: () => viewport.zoomToFit(),
      1: () => viewport.zoomToActualSize(),
    };
    for (const [key, direction] of Object.entries(ARROW_KEYS)) {
      actions[key] = (event) => this.onArrow(direction, event);
    }
    for (const [key, direction] of Object.entries(NUDGE_KEYS)) {
      actions[key] = ({ shiftKey }) => editor.nudge(direction, shiftKey);
    }
    return actions;
  }
}

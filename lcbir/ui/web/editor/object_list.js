// The large view's list of objects, and the slider that shows fewer or more of them.

import { button, element, setChildren } from "../common/dom.js";
import { clamp } from "../common/geometry.js";
import { getPartClass } from "../common/photo.js";
import { formatScore, pluralize } from "../common/text.js";
import { isSameObject } from "./objects.js";

// The slider's thresholds, from the fewest objects to the most, and the step between them.
const HIGHEST_THRESHOLD = 0.95;
const LOWEST_THRESHOLD = 0.05;
const THRESHOLD_STEP = 0.05;

export class ObjectList {
  constructor(view) {
    this.view = view;
    this.marks = view.grid.marks;
    this.proposals = view.grid.proposals;
    // The slider's value is 1 less the threshold, so that more objects lie to the right.
    this.slider = element("input", {
      type: "range",
      min: LOWEST_THRESHOLD,
      max: HIGHEST_THRESHOLD,
      step: 0.01,
      "aria-label": "Fewer or more objects",
      title: "[ and ]",
      onchange: () => this.setThreshold(1 - this.slider.value),
    });
    this.resetButton = button("Automatic", () => this.marks.setObjectThreshold(null), {
      title: "Learn it from the photos that you accept",
    });
    this.sliderBar = element(
      "div",
      { class: "bar object-slider" },
      "Fewer",
      this.slider,
      "More",
      this.resetButton,
    );
    this.heading = element("h4");
    this.rows = element("div");
    this.node = element("div", {}, this.heading, this.sliderBar, this.rows);
  }

  get threshold() {
    if (this.view.showsAllClasses) return null;
    return this.marks.objectThreshold ?? this.proposals.learnedThreshold;
  }

  setThreshold(threshold) {
    const rounded = Math.round(100 * threshold) / 100;
    this.marks.setObjectThreshold(clamp(rounded, LOWEST_THRESHOLD, HIGHEST_THRESHOLD));
  }

  /** Moves the slider one step towards more objects (1) or fewer (-1). */
  stepThreshold(direction) {
    if (this.threshold != null) this.setThreshold(this.threshold - direction * THRESHOLD_STEP);
  }

  paint() {
    const { view, threshold } = this;
    const { objects } = view;
    const limit = threshold == null ? "" : `; proposals score ${formatScore(threshold)} or more`;
    this.heading.textContent = pluralize(objects.all.length, "object") + limit;
    this.sliderBar.hidden = threshold == null;
    if (!this.slider.matches(":active")) this.slider.value = 1 - threshold;
    this.resetButton.setAttribute("aria-pressed", this.marks.objectThreshold == null);
    const signature = JSON.stringify([
      objects.all.map(({ box, source, score, search }) => [box, source, score, search]),
      view.editor.selected,
      objects.classes,
      objects.canProposeAgain,
      this.proposals.notice,
    ]);
    // Replies for other photos repaint the view, and a button that is replaced loses its click.
    if (signature === this.paintedSignature) return;
    this.paintedSignature = signature;
    setChildren(
      this.rows,
      objects.all.map((object, index) => this.drawRow(object, index)),
      objects.classes?.length > 0 && this.drawNewClassRow(),
      objects.canProposeAgain && button("Propose again", () => view.proposeAgain(), { title: "P" }),
      this.proposals.notice && element("p", {}, this.proposals.notice),
    );
  }

  drawRow(object, index) {
    const { view } = this;
    const { source, score } = object;
    const kind = view.objects.bestGuess.length ? "best guess" : "proposed";
    const name = object.part == null ? kind : `${object.partText}, ${kind}`;
    const description = source === "predicted" ? `${name}, ${formatScore(score ?? 0)}` : source;
    const isSelected = Boolean(view.editor.selected) && isSameObject(object, view.editor.selected);
    return element(
      "div",
      { class: `bar object-row ${source} ${getPartClass(object)}` },
      button(`${index + 1}: ${description}`, () => view.editor.pick(object), {
        "aria-pressed": `${isSelected}`,
      }),
      view.showsAllClasses
        ? this.drawClassChoice(`Class of object ${index + 1}`, object.search, (search) =>
            view.changeClass(object, search),
          )
        : !this.proposals.notices.objects &&
            button("More like this", () => view.findSimilar(object), { title: "M" }),
      button("Remove", () => view.editor.remove(object), { title: "Delete" }),
    );
  }

  drawNewClassRow() {
    const { objects, preferences } = this.view;
    const choose = (search) => (preferences.newClass = search);
    const choice = this.drawClassChoice("Class of new objects", objects.newClass, choose);
    return element("div", { class: "bar object-row new-class" }, "New objects are", choice);
  }

  drawClassChoice(label, chosen, choose) {
    const { view } = this;
    const options = view.objects.classes.map(({ id, name }) =>
      element("option", { value: id, selected: id === chosen }, name),
    );
    const onchange = (event) => {
      view.node.focus(); // so that the keys work again
      choose(Number(event.target.value));
    };
    return element("select", { "aria-label": label, onchange }, options);
  }
}

// The one place that decides where a key goes: to a control, to the large view or to the grid.

const MENUS = "[data-testid=stPopoverBody], [role=dialog], [role=listbox], body > dialog[open]";
const TEXT_FIELDS =
  "input:not([type=radio], [type=checkbox], [type=range]), textarea, select, [contenteditable]";
const CONTROLS = "button, a, summary, input";
// A key that is held down may move, nudge or zoom again and again, but must not run through marks.
const REPEATABLE_KEYS = /^(arrow.*|[ijkl+=-])$/;

// Where no control needs them, these keys take the keyboard to the grid.
const ENTERING_KEYS = /^(escape|arrow.*)$/;
const HOW_TO_ENTER = "To mark with the keys, first click the grid or press Escape.";

// Only a control that was reached with Tab keeps its own Enter and arrows. One that was clicked has
// the focus too, but Enter must then re-rank, and not press it again.
let isFocusFromTab = false;
addEventListener("keydown", (event) => (isFocusFromTab ||= event.key === "Tab"), true);
addEventListener("pointerdown", () => (isFocusFromTab = false), true);

/**
 * The grid gets keys only once the user has gone there, and until they click outside it or go to
 * a text field. So letters that miss a field never mark a photo.
 */
export class Keyboard {
  constructor(grid) {
    this.grid = grid;
    const follow = (event) => {
      const path = event.composedPath();
      if (path[0].matches?.(".stMain")) return; // such as its scroll bar
      if (path.includes(grid.node)) grid.node.classList.add("has-keys");
      else if (event.type === "pointerdown" || path[0].matches?.(TEXT_FIELDS))
        grid.node.classList.remove("has-keys");
    };
    this.windowListeners = [
      ["keydown", (event) => this.handleKey(event), true],
      ["pointerdown", follow, true],
      ["focusin", follow, true],
    ];
  }

  get isInGrid() {
    return this.grid.node.classList.contains("has-keys");
  }

  enterGrid() {
    this.grid.node.classList.add("has-keys");
    if (this.grid.message === HOW_TO_ENTER) this.grid.showMessage("");
    document.activeElement.blur();
    this.grid.layout.focusCursor();
  }

  /** Handles a key that is pressed anywhere on the page. */
  handleKey(event) {
    const { grid } = this;
    const target = event.composedPath()[0];
    const key = event.key.toLowerCase();
    if (key === "enter" || key === "escape") commitTypedDate(target);
    if (isMenuOpen()) return;
    if (target.matches?.(TEXT_FIELDS)) {
      if (key === "escape" || key === "arrowdown") this.enterGrid();
      if (key === "enter" && target.closest(".st-key-top")) grid.awaitScreen();
      return;
    }
    if (isBrowserShortcut(event, key) || isForFocusedControl(grid, target, key)) return;

    const inLargeView = grid.largeView.isOpen;
    if (!(inLargeView || this.isInGrid)) {
      if (ENTERING_KEYS.test(key)) this.enterGrid();
      else if (key === "y" || key === "n") grid.showMessage(HOW_TO_ENTER);
      return;
    }
    const action = (inLargeView ? grid.largeView : grid).keyActions[key];
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.repeat && !REPEATABLE_KEYS.test(key)) return;
    // What is on show is about to be replaced, so the key would meet a photo that nobody has seen.
    // An undo or a redo meets none, so it goes through while the same search is being redrawn.
    if (grid.isOutdated && !(key === "z" && grid.needsNewPage)) return;
    if (inLargeView) grid.largeView.pressKey(key, event);
    else if (key === "z") action(event);
    else grid.queueEdit(() => void action(event));
  }
}

function isMenuOpen() {
  return [...document.querySelectorAll(MENUS)].some((node) => node.checkVisibility());
}

/** Tells whether a key comes with a modifier, other than as the shortcuts for undo and redo. */
function isBrowserShortcut({ ctrlKey, metaKey, altKey }, key) {
  const isUndoOrRedo = (ctrlKey || metaKey) && key === "z";
  // Many keyboards make the brackets with Alt or AltGr.
  const isBracket = altKey && (key === "[" || key === "]");
  return !(isUndoOrRedo || isBracket) && (ctrlKey || metaKey || altKey);
}

function isForFocusedControl(grid, target, key) {
  if (!(isFocusFromTab && target.matches?.(CONTROLS))) return false;
  const takesArrows = target.type === "range" || !grid.node.contains(target);
  return key === "enter" || key === " " || (key.startsWith("arrow") && takesArrows);
}

/** Moves the focus off a date field, as Streamlit takes a typed date only then. */
function commitTypedDate(target) {
  const menu = target.closest?.("[data-testid=stDateInputField]")?.closest(MENUS);
  if (!menu) return;
  menu.tabIndex = -1;
  menu.focus();
}

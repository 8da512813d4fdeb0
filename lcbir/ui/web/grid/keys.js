// The one place that decides where a key goes: to a control, to the large view or to the grid.

const MENUS = "[data-testid=stPopoverBody], [role=dialog], [role=listbox], body > dialog[open]";
const FIELDS = "input:not([type=radio], [type=checkbox]), textarea, select, [contenteditable]";
// A held key may move on, but must not run through the marks.
const REPEATING = /^(arrow.*|[ijkl+=-])$/;

export function press(board, event) {
  const target = event.composedPath()[0];
  const key = event.key.toLowerCase();
  if (key === "enter" || key === "escape") leaveDate(target);
  if (menuIsOpen()) return;
  if (target.matches?.(FIELDS)) {
    if (key === "escape" || key === "arrowdown") board.grid.focus();
    if (key === "enter" && target.closest(".st-key-top")) board.expectScreen();
    return;
  }
  const undo = (event.ctrlKey || event.metaKey) && !event.shiftKey && key === "z";
  if (!undo && (event.ctrlKey || event.metaKey || event.altKey)) return;
  const control = tabbed && target.matches?.("button, a, summary, input");
  if (control && (key === "enter" || (key.startsWith("arrow") && !board.node.contains(target)))) return;
  const large = board.inspector.node.open;
  const action = (large ? board.inspector : board).keys[key];
  if (!action) return;
  event.preventDefault();
  event.stopPropagation();
  if (event.repeat && !REPEATING.test(key)) return;
  // What is on show is about to be replaced, so the key would meet a photo that nobody has seen.
  if (board.outdated || (large && board.undoing && key !== "z")) return;
  if (large || key === "z") action(event);
  else board.afterEdits(() => void action(event));
}

// Only a control that was reached with Tab keeps its own Enter and arrows. One that was clicked
// has the focus too, but Enter must then re-rank, and not press it again.
let tabbed = false;
addEventListener("keydown", (event) => (tabbed ||= event.key === "Tab"), true);
addEventListener("pointerdown", () => (tabbed = false), true);

function menuIsOpen() {
  return [...document.querySelectorAll(MENUS)].some((node) => node.checkVisibility());
}

// Streamlit takes a typed date only when the focus goes from it to something else.
function leaveDate(target) {
  const menu = target.closest?.("[data-testid=stDateInputField]")?.closest(MENUS);
  if (menu) Object.assign(menu, { tabIndex: -1 }).focus();
}

// A click may put a photo under the pointer, by opening the large view or closing a menu. That
// photo must not get a second click which was meant for the first place.

// The second click of a double click, or an impatient one, may come this long after the first.
const REPEAT_MILLISECONDS = 1500;
// It lies within this many pixels of the first.
const REPEAT_PIXELS = 12;
const PHOTO_SELECTOR = ".tile, dialog";

/** Drops the repeated clicks that land on a photo within a node. */
export class RepeatedClickFilter {
  constructor(node) {
    this.lastClick = null;
    for (const type of ["pointerdown", "mousedown", "click"]) {
      node.addEventListener(type, (event) => this.dropIfRepeated(event), true);
    }
  }

  /** Remembers a click. It must hear of all the page's, as the first may be on a menu. */
  record(event) {
    if (this.isRepeated(event)) return;
    const { clientX, clientY, timeStamp } = event;
    this.lastClick = { clientX, clientY, timeStamp, photo: findPhoto(event) };
  }

  isRepeated(event) {
    const isWithoutPointer = event.type === "click" && !event.detail; // such as a screen reader's
    if (isWithoutPointer || !this.lastClick) return false;
    const { clientX, clientY, timeStamp, photo: lastPhoto } = this.lastClick;
    const photo = findPhoto(event);
    const isNear = Math.hypot(event.clientX - clientX, event.clientY - clientY) < REPEAT_PIXELS;
    const isSoon = event.timeStamp - timeStamp < REPEAT_MILLISECONDS;
    return isNear && isSoon && photo !== undefined && photo !== lastPhoto;
  }

  dropIfRepeated(event) {
    if (!this.isRepeated(event)) return;
    event.preventDefault();
    event.stopPropagation();
  }
}

function findPhoto(event) {
  return event.composedPath().find((node) => node.matches?.(PHOTO_SELECTOR));
}

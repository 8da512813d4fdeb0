// The message that a change will never be saved. Nothing else on the screen tells of that.

// It stays at least this long, so that it can be read by someone who is marking quickly.
const MIN_MILLISECONDS = 4000;

export class Refusal {
  /** `onClear()` hears when the message has gone. */
  constructor(onClear) {
    this.onClear = onClear;
    this.message = "";
    this.shownAt = 0;
    this.timer = null;
  }

  /** Sets the message, which stays until it is dismissed. */
  show(message) {
    clearTimeout(this.timer);
    this.message = message;
    this.shownAt = performance.now();
  }

  /** Clears the message, once there has been time to read it. */
  dismiss() {
    if (!this.message) return;
    const clear = () => {
      this.message = "";
      this.onClear();
    };
    clearTimeout(this.timer);
    this.timer = setTimeout(clear, this.shownAt + MIN_MILLISECONDS - performance.now());
  }
}

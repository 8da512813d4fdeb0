// Playing a part of a clip over its frame. The server converts it piece by piece, so any codec plays.

import { element } from "../common/dom.js";
import { request, routeUrl } from "../common/server.js";

// The first piece is short, so that playing starts soon. Each next one comes while the last plays.
const FIRST_PIECE_SECONDS = 2;
const PIECE_SECONDS = 5;
// What is left after a piece is not worth another if it is shorter than this.
const MIN_PIECE_SECONDS = 1;

export class Player {
  /** `onChange(error)` hears whenever the time or the state changes. */
  constructor(collection, frameId, onChange) {
    this.query = { collection, id: frameId };
    this.onChange = onChange;
    // The seconds that have been reached, or null unless it is playing.
    this.time = null;
    this.isLoading = false;
    this.aborter = null;
  }

  get isPlaying() {
    return this.time !== null;
  }

  /** Plays from a start to an end, on top of what a node shows. */
  async play(parent, [start, end]) {
    this.stop();
    const { signal } = (this.aborter = new AbortController());
    // A click on the moving picture must not outline a thing in the frame beneath.
    const node = element("div", {
      class: "player",
      onpointerdown: (event) => event.stopPropagation(),
    });
    signal.onabort = () => node.remove();
    parent.append(node);
    this.time = start;
    try {
      let piece = this.fetchPiece(start, end, FIRST_PIECE_SECONDS, signal);
      while (piece) {
        this.setLoading(true);
        const blob = await piece.blob;
        const next = piece.end < end && this.fetchPiece(piece.end, end, PIECE_SECONDS, signal);
        this.setLoading(false);
        await this.playPiece(node, blob, piece.start, signal);
        piece = next;
      }
      this.stop();
    } catch (error) {
      if (!signal.aborted) this.stop(error.message);
    }
  }

  stop(error = "") {
    if (!this.isPlaying) return;
    this.aborter.abort();
    this.time = null;
    this.isLoading = false;
    this.onChange(error);
  }

  setLoading(isLoading) {
    this.isLoading = isLoading;
    this.onChange();
  }

  fetchPiece(start, lastEnd, seconds, signal) {
    const end = start + seconds + MIN_PIECE_SECONDS < lastEnd ? start + seconds : lastEnd;
    const url = routeUrl("video", { ...this.query, start, end });
    const blob = request(url, { signal }).then((response) => response.blob());
    blob.catch(() => {}); // it is reported when its turn comes
    return { start, end, blob };
  }

  /** Resolves when a piece has ended. The one before it stays beneath until it shows. */
  playPiece(node, blob, start, signal) {
    const src = URL.createObjectURL(blob);
    const video = element("video", { src, playsinline: "" });
    node.append(video);
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      signal.addEventListener("abort", reject);
      video.onplaying = () => video.previousSibling?.remove();
      video.ontimeupdate = () => {
        if (signal.aborted || video.nextSibling) return;
        this.time = start + video.currentTime;
        this.onChange();
      };
      video.onended = resolve;
      video.onerror = () => reject(new Error("This browser cannot play the clip."));
      video.play().catch(reject);
    }).finally(() => {
      video.pause();
      URL.revokeObjectURL(src);
    });
  }
}

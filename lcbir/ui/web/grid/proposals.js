// The objects that the server proposes for the photos on screen. They are fetched one photo at a
// time, the most wanted first.

import { post } from "../common/server.js";

// If the server has no objects yet, ask again after this long: either their model is on its way, or
// they gave way to a new screen.
const MODEL_RETRY_MILLISECONDS = 1000;
const SCREEN_RETRY_MILLISECONDS = 300;

export class Proposals {
  /** `listWanted()` returns tiles in order of need, and `onChange()` hears of each reply. */
  constructor(listWanted, onChange) {
    this.listWanted = listWanted;
    this.onChange = onChange;
    this.screen = null;
    // For each ranking on the screen, the objects of its photos by their ids.
    this.objectsByRanking = new Map();
    this.pendingKeys = new Set();
    this.isFetching = false;
    // What the server last said about the model.
    this.notice = "";
  }

  /** Returns a tile's objects, or undefined until they are known. */
  get(tile) {
    const objectsById = this.objectsByRanking.get(tile.ranking);
    return objectsById ? objectsById.get(tile.id) : [];
  }

  /** Follows a new screen, and forgets the objects of the rankings that it does not show. */
  setScreen(screen) {
    const rankings = [screen.ranking, ...screen.content.sections.map(({ ranking }) => ranking)];
    const entries = rankings
      .filter(Boolean)
      .map((id) => [id, this.objectsByRanking.get(id) ?? new Map()]);
    this.objectsByRanking = new Map(entries);
    this.screen = screen;
    this.notice = "";
  }

  /** Works through the wanted tiles. A tile that is open in the large view skips the queue. */
  async fetchWanted(openTile = null) {
    if (openTile && this.isNeeded(openTile)) this.fetchObjects(openTile, true);
    if (this.isFetching) return;
    this.isFetching = true;
    while (!document.hidden) {
      const tile = this.listWanted().find((wanted) => this.isNeeded(wanted));
      if (!tile) break;
      await this.fetchObjects(tile, false);
    }
    this.isFetching = false;
  }

  isNeeded(tile) {
    return !this.get(tile) && !this.pendingKeys.has(makeKey(tile));
  }

  async fetchObjects(tile, isUrgent) {
    const { collection, review } = this.screen;
    const { id, ranking } = tile;
    this.pendingKeys.add(makeKey(tile));
    const { objects, notice } = await post("objects", {
      collection,
      review,
      ranking,
      id,
      isUrgent,
    }).catch(
      // A refusal is final, but a server that does not answer may come back.
      (error) => ({ objects: error.status ? [] : null, notice: error.message }),
    );
    if (this.objectsByRanking.has(ranking)) {
      this.notice = notice;
      if (objects) this.objectsByRanking.get(ranking).set(id, objects);
    }
    this.onChange();
    if (!objects) await sleep(notice ? MODEL_RETRY_MILLISECONDS : SCREEN_RETRY_MILLISECONDS);
    this.pendingKeys.delete(makeKey(tile));
    if (isUrgent) this.fetchWanted();
  }
}

function makeKey({ ranking, id }) {
  return `${ranking} ${id}`;
}

function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

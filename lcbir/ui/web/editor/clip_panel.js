// What the large view has for a clip: playing, the score along the timeline, and stepping to frames.
//
// It stays for as long as the view is within one span, whichever frame is on show.

import { formatSpan, formatTime, getSpan, sortByTime } from "../common/clips.js";
import { button, element, setChildren } from "../common/dom.js";
import { post } from "../common/server.js";
import { Player } from "./player.js";

// The timeline is drawn this high and one unit wide for each second. Marks take its lowest part.
const HEIGHT = 100;
const MARK_HEIGHT = 14;
// Even the lowest score has a bar of this height, so that every frame shows.
const MIN_BAR_HEIGHT = 5;
// What Relevant and Irrelevant apply to.
const SCOPE_TITLES = { frame: "Frame", span: "Span", clip: "Whole clip" };

export class ClipPanel {
  constructor(view, tile) {
    this.view = view;
    this.tile = tile;
    this.span = sortByTime([tile, ...(tile.burst ?? [])]);
    // These are all the clip's frames, once they have come.
    this.frames = this.span;
    this.isLoaded = false;
    this.threshold = null;
    this.scope = "span";
    // Whether the user has gone to another frame, after which Accept goes on frame by frame.
    this.hasStepped = false;
    this.player = new Player(view.grid.screen.collection, tile.id, (error) =>
      error ? view.showMessage(error) : this.paintPosition(),
    );
    this.node = this.draw();
    this.load();
  }

  /** The frames that Relevant and Irrelevant apply to. */
  get scopeFrames() {
    return { frame: [this.view.photo], span: this.span, clip: this.frames }[this.scope];
  }

  isInSpan({ id }) {
    return this.span.some((frame) => frame.id === id);
  }

  async load() {
    const { view, tile } = this;
    const { collection, review } = view.grid.screen;
    try {
      const clip = await post("clip", { collection, review, ranking: tile.ranking, id: tile.id });
      Object.assign(this, clip, { isLoaded: true });
      view.paint();
    } catch (error) {
      if (view.clip === this) view.showMessage(error.message);
    }
  }

  // Drawing.

  draw() {
    this.playButton = button("", () => this.togglePlaying(), { class: "play", title: "Space" });
    this.timeNode = element("span", { class: "note" });
    const chooseScope = (scope) => {
      this.scope = scope;
      this.view.paint();
    };
    this.scopeButtons = Object.entries(SCOPE_TITLES).map(([value, title]) =>
      button(title, () => chooseScope(value), { value }),
    );
    this.chart = element("svg", { preserveAspectRatio: "none" });
    this.playhead = element("i", { class: "playhead" });
    const timeline = element(
      "div",
      {
        class: "timeline",
        title: "The score through the clip. Click to go to a frame.",
        onclick: (event) => this.onTimelineClick(event),
      },
      this.chart,
      this.playhead,
    );
    const controls = element(
      "div",
      { class: "bar" },
      this.playButton,
      button("◀", () => this.step(-1), { "aria-label": "Previous frame", title: "Comma" }),
      button("▶", () => this.step(1), { "aria-label": "Next frame", title: "Full stop" }),
      this.timeNode,
      element(
        "div",
        { class: "bar" },
        "Mark the",
        this.scopeButtons,
      ),
    );
    return element("div", { class: "clip-panel" }, timeline, controls);
  }

  paint() {
    for (const choice of this.scopeButtons) {
      choice.setAttribute("aria-pressed", choice.value === this.scope);
      choice.disabled =
        (choice.value === "clip" && !this.isLoaded) ||
        (choice.value === "span" && !this.isInSpan(this.view.photo));
    }
    this.node.dataset.loaded = this.isLoaded;
    if (this.isLoaded) this.paintChart();
    this.paintPosition();
  }

  paintChart() {
    const { frames, threshold } = this;
    const { marks } = this.view.grid;
    const scores = frames.map(({ score }) => score ?? 0);
    const low = scores.reduce((a, b) => Math.min(a, b), 0);
    const high = scores.reduce((a, b) => Math.max(a, b), Math.max(1, threshold ?? 0));
    const floor = HEIGHT - MARK_HEIGHT;
    const toY = (score) => (floor - MIN_BAR_HEIGHT) * (1 - ((score ?? low) - low) / (high - low));
    const drawBars = (className, some, getTop, bottom) => {
      const toBar = ({ frame, score }) =>
        `M${frame.time} ${bottom}V${getTop(score)}H${frame.end}V${bottom}Z`;
      return element("path", { class: className, d: some.map(toBar).join("") });
    };
    const drawMarks = (className, relevant) => {
      const marked = frames.filter(({ id }) => marks.get(id)?.relevant === relevant);
      return drawBars(className, marked, () => floor, HEIGHT);
    };
    const duration = frames.at(-1).frame.end;
    const [start, end] = getSpan(this.span);
    this.chart.setAttribute("viewBox", `0 0 ${duration} ${HEIGHT}`);
    setChildren(
      this.chart,
      element("rect", { class: "span", x: start, width: end - start, height: HEIGHT }),
      drawBars("scores", frames, toY, floor),
      drawBars(
        "matches",
        frames.filter(({ isMatch }) => isMatch),
        toY,
        floor,
      ),
      drawMarks("relevant", true),
      drawMarks("irrelevant", false),
      threshold != null &&
        element("path", { class: "level", d: `M0 ${toY(threshold)}H${duration}` }),
    );
  }

  paintPosition() {
    const { player, view } = this;
    if (view.clip !== this) return;
    const time = player.time ?? view.photo.frame.time;
    const duration = this.frames.at(-1).frame.end;
    const playLabel = this.isInSpan(view.photo) ? "Play the span" : "Play from here";
    this.playButton.textContent = player.isPlaying ? "Pause" : playLabel;
    this.playhead.hidden = !this.isLoaded;
    this.playhead.style.left = `${(100 * time) / duration}%`;
    const whole = this.isLoaded ? ` of ${formatTime(duration)}` : "";
    const state = player.isLoading ? "Loading…" : `The span is ${formatSpan(this.span)}.`;
    this.timeNode.textContent = `${formatTime(time)}${whole}. ${state}`;
  }

  // What the buttons and the keys do.

  /** Plays, or stops at the kept frame that stands for the time reached. */
  togglePlaying() {
    const { player, view } = this;
    if (player.isPlaying) return this.goToTime(player.time);
    if (this.isInSpan(view.photo)) this.play(getSpan(this.span));
    else this.play([view.photo.frame.time, this.frames.at(-1).frame.end]);
  }

  play(span) {
    this.view.viewport.zoomToFit();
    this.player.play(this.view.viewport.photoNode, span);
  }

  onTimelineClick({ currentTarget, clientX }) {
    if (!this.isLoaded) return;
    const { left, width } = currentTarget.getBoundingClientRect();
    const duration = this.frames.at(-1).frame.end;
    const time = (Math.max(clientX - left, 0) / width) * duration;
    if (this.player.isPlaying && time < duration) this.play([time, duration]);
    else this.goToTime(time);
  }

  goToTime(time) {
    this.show(this.frames.findLast(({ frame }) => frame.time <= time) ?? this.frames[0]);
  }

  findNeighbour(direction) {
    return this.frames[this.frames.findIndex(({ id }) => id === this.view.photo.id) + direction];
  }

  /** Goes to the next kept frame (1) or the previous one (-1). */
  step(direction) {
    const neighbour = this.findNeighbour(direction);
    if (neighbour) this.show(neighbour);
    else this.view.showMessage(`This is the ${direction > 0 ? "last" : "first"} frame.`);
  }

  /** Goes to the span's next frame if the user is stepping through it, and tells whether it did. */
  stepOn() {
    const next = this.hasStepped && this.findNeighbour(1);
    const goesOn = Boolean(next) && this.isInSpan(next);
    if (goesOn) this.show(next);
    return goesOn;
  }

  show(frame) {
    const { view, tile } = this;
    this.hasStepped = true;
    if (this.scope === "span" && !this.isInSpan(frame)) this.scope = "frame";
    view.open({ ...frame, ranking: tile.ranking, method: tile.method }, view.openNeighbour, this);
  }
}

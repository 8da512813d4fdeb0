// How far the review has come, and what to do about the rest. Nothing here ever says "done".

import { button, el, fill, plural } from "./dom.js";

// After so many looks in a row with no find, the ranking has little more to give.
const DRY_LOOKS = 72;
const LAST_PAGES = 5;
const [WIDTH, HEIGHT] = [80, 20];

export class Progress {
  constructor(board) {
    this.board = board;
    this.facts = el("span", { class: "facts" });
    const checking = board.data.view === "check";
    this.check = button("Check what is left", () => board.ask("view", "check"), { "aria-pressed": `${checking}` });
    this.node = el("div", { class: "progress" }, this.facts, this.check);
  }

  get pages() {
    return this.board.marks.progress?.pages ?? [];
  }

  // The looks since the last page that paid.
  get dry() {
    const since = this.pages.slice(this.pages.findLastIndex(([, finds]) => finds) + 1);
    return sum(since, 0);
  }

  // What the latest check of all the photos left room for, unless something has been found since.
  get bound() {
    const check = this.board.marks.progress?.check;
    return check && !check.scope && !check.found && this.dry >= check.sample ? check.left : null;
  }

  paint() {
    const { pages } = this;
    const found = this.board.sides[0].filter((mark) => !mark.outside).length;
    const last = pages.slice(-LAST_PAGES);
    const each = last.map(([looks, finds]) => `${finds} in ${plural(looks, "look")}`).join(", ");
    const paid = pages.length > 0 && el("span", { title: each }, `last pages: ${last.map(([, finds]) => finds).join(", ")}`);
    fill(this.facts, el("b", {}, `${found.toLocaleString()} found`), paid, paid && curve(pages));
    this.node.hidden = !this.board.canRank;
    this.check.classList.toggle("primary", this.dry >= DRY_LOOKS && this.bound == null && this.board.data.view === "results");
  }

  // `left` is how many matches are still unmarked. Returns nothing while they are the next step.
  advice(left) {
    const { dry, pages } = this;
    if (dry >= DRY_LOOKS) {
      const bound = this.bound;
      const next = bound == null ? ": check what is left." : `. Your check allows for up to ${bound.toLocaleString()} more.`;
      return `No find in the last ${dry.toLocaleString()} looks, which does not prove the end${next}`;
    }
    if (left || !this.board.sides[0].length) return "";
    const quiet = dry && pages.length > 1 ? ` (no find in ${dry} looks; try ${DRY_LOOKS})` : "";
    return `No clear match is left, but that is not the end. Go on while pages still pay${quiet}: mark this one, then re-rank.`;
  }

  verdict() {
    const check = this.board.marks.progress?.check;
    if (!check) return "";
    const { sample, unmarked, marked, found, left, scope } = check;
    const among = `${plural(unmarked, "unmarked photo")}${scope && ` ${scope}`}`;
    if (!sample) return "No photo is unmarked, so there is nothing to check.";
    if (left == null) {
      return `These are ${sample.toLocaleString()} drawn at random from ${among}. Mark every one, bursts frame by frame, to learn how many may be left: ${sample - marked} to go.`;
    }
    if (sample === unmarked) return `You looked at all ${among}, and found ${found}.`;
    const bound = left ? `at most ${left.toLocaleString()}` : "none";
    const next = found ? "Re-rank, and go on from what you found." : "A larger sample can lower that.";
    return (
      `You found ${found || "none"} in ${sample.toLocaleString()} drawn at random from ${among}. With 95% confidence, ` +
      `${bound} of the other ${(unmarked - sample).toLocaleString()} ${left > 1 ? "show" : "shows"} it. ${next} ` +
      "This says nothing of photos added since, or marked irrelevant by mistake."
    );
  }

  // The last photo of a sample is marked at the foot of the page, far from what comes of it.
  tell() {
    if (!this.said) return;
    const left = this.board.marks.progress?.check?.left;
    this.said.textContent = this.verdict();
    if (this.open && left != null) this.said.scrollIntoView({ block: "end" });
    this.open = left === null;
  }

  // What heads the sample: its verdict, and other samples with the best that each could show.
  panel() {
    const { board } = this;
    const offer = ([size, left]) =>
      button(left ? `${size} photos: at best, “at most ${left} left”` : `${size} photos`, () => board.ask("sample", size));
    const offers = board.data.offers.map(offer);
    this.said = el("p", { class: "verdict", role: "status" });
    return el("div", {}, this.said, el("div", { class: "bar offers" }, offers.length > 0 && "Draw a new sample:", offers));
  }
}

function sum(pages, column) {
  return pages.reduce((total, page) => total + page[column], 0);
}

// Finds against looks: it flattens as the pages stop paying.
function curve(pages) {
  const [looks, finds] = [sum(pages, 0), sum(pages, 1)];
  let [x, y] = [0, HEIGHT];
  const steps = pages.map((page) => `L${(x += (WIDTH * page[0]) / looks)} ${(y -= (HEIGHT * page[1]) / (finds || 1))}`);
  const title = el("title", {}, `${finds} found in ${plural(looks, "look")} at the results`);
  return el("svg", { width: WIDTH, height: HEIGHT, role: "img" }, title, el("path", { d: `M0 ${HEIGHT}${steps.join("")}` }));
}

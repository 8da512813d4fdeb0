// How far the review has come, and what the audit sample says is left. Nothing here says "done".
// The figures are a `ProgressSummary` of _review/progress.py, which comes with the marks.

import { button, element, setChildren } from "../common/dom.js";
import { pluralize } from "../common/text.js";

// After this many photos in a row with no find, the ranking has little more to give.
const ENOUGH_WITHOUT_FINDS = 72;
// The status line gives the finds of this many of the latest pages.
const LISTED_PAGES = 5;
// The size of the curve beside them, in pixels.
const CURVE_WIDTH = 80;
const CURVE_HEIGHT = 20;

export class Progress {
  constructor(grid) {
    this.grid = grid;
    this.history = element("span", { class: "history" });
    this.auditButton = button("Check what is left", () => grid.showView("audit"), {
      "aria-pressed": `${grid.screen.view === "audit"}`,
    });
    this.node = element("div", { class: "progress" }, this.history, this.auditButton);
    this.auditResult = null;
    this.wasAuditUnfinished = false;
  }

  get pages() {
    return this.grid.marks.progress?.pages ?? [];
  }

  get audit() {
    return this.grid.marks.progress?.audit;
  }

  /** How many photos have been reviewed since the last page that had a find. */
  get reviewedSinceFind() {
    const lastFruitful = this.pages.findLastIndex(({ finds }) => finds > 0);
    return sum(this.pages.slice(lastFruitful + 1).map(({ reviewed }) => reviewed));
  }

  /** The latest audit's bound on all the photos, or null if something has been found since. */
  get currentBound() {
    const { audit } = this;
    const isCurrent =
      audit && !audit.scope && !audit.relevant && this.reviewedSinceFind >= audit.size;
    return isCurrent ? audit.bound : null;
  }

  paint() {
    const { grid, pages } = this;
    const foundCount = grid.marks.relevant.filter(({ isExternal }) => !isExternal).length;
    const found = element("b", {}, `${foundCount.toLocaleString()} found`);
    setChildren(
      this.history,
      found,
      pages.length > 0 && [drawLatestFinds(pages), drawCurve(pages)],
    );
    this.node.hidden = !grid.canRank;
    const isAuditDue = this.reviewedSinceFind >= ENOUGH_WITHOUT_FINDS && this.currentBound == null;
    this.auditButton.classList.toggle("primary", isAuditDue && grid.screen.view === "results");
    if (this.auditResult) this.paintAuditResult();
  }

  /** Returns whether to go on, or "" while there are unmarked matches, which come first. */
  adviseOnStopping(matchCount) {
    const { reviewedSinceFind, pages, currentBound } = this;
    const noFinds = `last ${pluralize(reviewedSinceFind, "photo")} had no new finds`;
    if (reviewedSinceFind >= ENOUGH_WITHOUT_FINDS) {
      return currentBound == null
        ? `The ${noFinds}, but some may remain: check what is left.`
        : `The ${noFinds}. By your audit, up to ${currentBound.toLocaleString()} may remain.`;
    }
    if (matchCount || !this.grid.marks.relevant.length) return "";
    const lastFinds = pages.at(-1)?.finds;
    let reason = "more may lie below the threshold";
    if (lastFinds) reason = `the last page had ${pluralize(lastFinds, "new find")}`;
    else if (pages.length > 1) reason = `the ${noFinds}; try ${ENOUGH_WITHOUT_FINDS}`;
    return `No clear match is left. Keep reviewing: ${reason}. Mark this page, then re-rank.`;
  }

  /** Returns what heads the audit sample: its result, and the other sizes that can be drawn. */
  drawAuditPanel() {
    const { grid } = this;
    const drawOption = ({ size, bestBound }) => {
      const label = bestBound
        ? `${size} photos: at best, “at most ${bestBound} left”`
        : `${size} photos`;
      return button(label, () => grid.sendAction({ kind: "audit-sample", size }));
    };
    const options = grid.screen.content.auditOptions.map(drawOption);
    this.auditResult = element("p", { class: "audit-result", role: "status" });
    const optionBar = element(
      "div",
      { class: "bar audit-options" },
      options.length > 0 && "Draw a new sample:",
      options,
    );
    return element("div", {}, this.auditResult, optionBar);
  }

  paintAuditResult() {
    const { audit } = this;
    this.auditResult.textContent = audit ? describeAudit(audit) : "";
    // The last photo of a sample is marked at the foot of the page, far from what comes of it.
    if (this.wasAuditUnfinished && audit?.bound != null)
      this.auditResult.scrollIntoView({ block: "end" });
    this.wasAuditUnfinished = audit?.bound === null;
  }
}

function describeAudit({ size, population, marked, relevant, bound, scope }) {
  if (!size) return "No photo is unmarked, so there is nothing to check.";
  const unmarked = pluralize(population, "unmarked photo") + (scope ? ` ${scope}` : "");
  const sample = `${size.toLocaleString()} drawn at random from ${unmarked}`;
  if (bound == null) {
    return (
      `This audit sample is ${sample}. To learn how many relevant photos may be left, mark every ` +
      `one, and bursts frame by frame: ${size - marked} to go.`
    );
  }
  if (size === population) return `You looked at all ${unmarked}, and found ${relevant}.`;
  const atMost = bound ? `at most ${bound.toLocaleString()}` : "none";
  const others = (population - size).toLocaleString();
  const nextStep = relevant
    ? "Re-rank, and go on from what you found."
    : "A larger sample can lower that.";
  return (
    `You found ${relevant || "none"} in ${sample}. With 95% confidence, ${atMost} of the other ` +
    `${others} ${bound > 1 ? "show" : "shows"} it. ${nextStep} ` +
    "This says nothing of photos added since, or marked irrelevant by mistake."
  );
}

function drawLatestFinds(pages) {
  const latest = pages.slice(-LISTED_PAGES);
  const title = latest
    .map(({ reviewed, finds }) => `${finds} in ${pluralize(reviewed, "photo")}`)
    .join(", ");
  return element(
    "span",
    { title },
    `finds per page: ${latest.map(({ finds }) => finds).join(", ")}`,
  );
}

/** Returns a curve of the finds against the photos reviewed, which flattens as finds grow rare. */
function drawCurve(pages) {
  const totalReviewed = sum(pages.map(({ reviewed }) => reviewed));
  const totalFinds = sum(pages.map(({ finds }) => finds));
  let x = 0;
  let y = CURVE_HEIGHT;
  let path = `M${x} ${y}`;
  for (const { reviewed, finds } of pages) {
    x += (CURVE_WIDTH * reviewed) / totalReviewed;
    y -= (CURVE_HEIGHT * finds) / (totalFinds || 1);
    path += `L${x} ${y}`;
  }
  return element(
    "svg",
    { width: CURVE_WIDTH, height: CURVE_HEIGHT, role: "img" },
    element("title", {}, `${totalFinds} found in ${pluralize(totalReviewed, "reviewed photo")}`),
    element("path", { d: path }),
  );
}

function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}

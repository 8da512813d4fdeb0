// How far the review has come, and what the audit sample says is left. It draws the grid's `status`,
// a `ReviewStatus` of _review/status/sentences.py, and counts nothing itself.

import { button, element, keepHeight, setChildren } from "../common/dom.js";
import { pluralize } from "../common/text.js";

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
    this.auditResult = element("p", { class: "audit-result", role: "status" });
    this.auditOffers = element("div", { class: "bar audit-offers" });
    this.auditPanel = element("div", { class: "audit" }, this.auditResult, this.auditOffers);
    this.wasAuditUnfinished = false;
  }

  paint() {
    const { grid } = this;
    const { counts, isAuditDue } = grid.status;
    const { found, pages } = counts;
    setChildren(
      this.history,
      (found > 0 || pages.length > 0) && element("b", {}, `${found.toLocaleString()} found`),
      pages.length > 0 && drawLatestFinds(pages),
      pages.length > 1 && drawCurve(pages),
    );
    this.node.hidden = !grid.canRank && grid.screen.view !== "audit";
    this.auditButton.classList.toggle("primary", isAuditDue);
    if (grid.screen.view === "audit") this.paintAudit();
  }

  paintAudit() {
    const { grid } = this;
    const { auditStatement, auditOffers, counts } = grid.status;
    this.auditResult.textContent = auditStatement;
    // A button that is replaced loses its click.
    const labels = auditOffers.map(({ label }) => label).join("");
    if (labels !== this.auditOffers.textContent) {
      const drawOffer = ({ size, label }) =>
        button(label, () => grid.sendAction({ kind: "audit-sample", size }));
      setChildren(this.auditOffers, auditOffers.map(drawOffer));
    }
    keepHeight(this.auditPanel);
    // The last photo of a sample is marked at the foot of the page, far from what comes of it.
    const isUnfinished = counts.audit?.toGo > 0;
    if (this.wasAuditUnfinished && !isUnfinished) this.auditPanel.scrollIntoView({ block: "end" });
    this.wasAuditUnfinished = isUnfinished;
  }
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
  const title =
    `Finds against photos reviewed: ${totalFinds} in ${totalReviewed}. ` +
    "It flattens as they grow rare.";
  return element(
    "svg",
    { width: CURVE_WIDTH, height: CURVE_HEIGHT, role: "img" },
    element("title", {}, title),
    element("path", { class: "axes", d: `M0 0V${CURVE_HEIGHT}H${CURVE_WIDTH}` }),
    element("path", { d: path }),
  );
}

function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}

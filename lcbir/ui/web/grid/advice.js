// The sentences of the status line, which say what to do next.

import { pluralize } from "../common/text.js";

/** Returns what the user should do next. */
export function giveAdvice(grid) {
  const { screen, marks, layout } = grid;
  const isChangedElsewhere =
    marks.settingsSignature && marks.settingsSignature !== screen.settingsSignature;
  if (isChangedElsewhere && !marks.isSaving) {
    return "This search was changed in another tab: re-rank to follow it.";
  }
  if (screen.view === "audit") return "";
  if (!grid.canRank) {
    return screen.canUseWords
      ? "Type what you want above, or mark a photo that shows it."
      : "Mark a photo that shows what you want as relevant.";
  }
  if (layout.tileNodes.length && !layout.cursor) {
    return "That was the last photo here: Enter re-ranks, and full stop turns the page.";
  }
  switch (screen.view) {
    case "browse":
      return "Mark a few more, since one photo seldom says enough, then choose Find similar.";
    case "marked":
      return screen.usesRegions
        ? "Outlines show what was understood. If one is wrong, open it and correct it."
        : "Whole image learns from whole photos, and not from their objects.";
    case "compare":
      return "These are the two learners' best photos, from the same marks.";
    default:
      return adviseOnResults(grid);
  }
}

function adviseOnResults({ screen, marks, seenPhotos, bars }) {
  const { photoCount, matches, notices } = screen.content;
  if (screen.addedCount > 0) {
    const added = pluralize(screen.addedCount, "photo");
    return `${added} came in since this ranking: re-rank to include them.`;
  }
  if (!photoCount) return "";
  // The screen's counts are from before the marks that have been made on it.
  const newlyMarked = [...seenPhotos.values()].filter(({ id }) => marks.get(id));
  const matchCount = matches.count - newlyMarked.filter(({ isMatch }) => isMatch).length;
  const unmarked = pluralize(photoCount - newlyMarked.length, "unmarked photo");
  let counts = `${pluralize(matchCount, "match", "matches")} among ${unmarked}.`;
  if (!matches.isExact) counts = `About ${counts}`;

  const whenToStop = bars.progress.adviseOnStopping(matchCount);
  if (whenToStop && !matches.dropped) {
    return [...(matchCount ? [counts] : []), whenToStop, ...notices].join(" ");
  }
  if (notices.length) return notices.join(" ");
  if (matches.dropped) {
    const dropped = pluralize(matches.dropped, "photo");
    return `${counts} ${dropped} fell below your threshold in this ranking.`;
  }
  if (screen.needsBox)
    return `${counts} To say which thing you mean, open a relevant photo and click it.`;
  return `${counts} Mark what is right and wrong (Y, N), then re-rank.`;
}

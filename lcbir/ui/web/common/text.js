// Putting counts, scores and names into words.

/** Returns a count with its noun, such as "1 photo" or "2,000 photos". */
export function pluralize(count, singular, plural = `${singular}s`) {
  return `${count.toLocaleString()} ${count === 1 ? singular : plural}`;
}

/** Returns a score with two decimals, and no sign on zero. */
export function formatScore(score) {
  return score.toFixed(2).replace("-0.00", "0.00");
}

/** Returns the last part of a photo's label. */
export function getFileName(photo) {
  return photo.label.split("/").pop();
}

// The frames of clips. Such a photo has a `frame`: its `clip`, and its `time` and `end` in seconds.

/** Returns a time as a player shows it, such as "0:04.5". It follows _core/text.py. */
export function formatTime(seconds) {
  const tenths = Math.round(10 * seconds);
  const minutes = Math.floor(tenths / 600);
  const start = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${pad(minutes % 60, 2)}`;
  return `${start}:${pad(((tenths % 600) / 10).toFixed(1), 4)}`;
}

/** Returns some frames of one clip in order. */
export function sortByTime(frames) {
  return frames.toSorted((a, b) => a.frame.time - b.frame.time);
}

/** Returns the [start, end] of some frames of one clip. */
export function getSpan(frames) {
  const ordered = sortByTime(frames);
  return [ordered[0].frame.time, ordered.at(-1).frame.end];
}

export function formatSpan(frames) {
  return getSpan(frames).map(formatTime).join(" to ");
}

/**
 * Returns marks of one kind with one for each span, in their order. That has the span's other
 * frames as its `burst`, and is the one that `rate(mark)` puts highest. Relevant frames go by the
 * span that they were marked with, and others by whether they touch.
 */
export function joinSpans(marks, rate = () => 0) {
  const spansByKey = new Map();
  const spanOf = new Map();
  for (const mark of sortByTime(marks.filter(({ frame }) => frame))) {
    const { clip, time, end } = mark.frame;
    const [wanted, offered] = mark.relevant ? Array(2).fill(mark.span ?? mark.id) : [time, end];
    const span = spansByKey.get(`${clip} ${wanted}`) ?? [];
    span.push(mark);
    spansByKey.set(`${clip} ${offered}`, span);
    spanOf.set(mark, span);
  }
  return [...new Set(marks.map((mark) => spanOf.get(mark) ?? mark))].map((group) => {
    if (!Array.isArray(group)) return group;
    const [top, ...burst] = group.toSorted((a, b) => rate(b) - rate(a));
    return { ...top, burst };
  });
}

function pad(number, length) {
  return `${number}`.padStart(length, "0");
}

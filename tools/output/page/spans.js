// Spans of time, and lists of them.

/** The bits of a call's `cuts`. */
const LACKS_START = 1;
const LACKS_END = 2;

/** @param {Span} span */
function endOf(span) {
  return span.start_ns + span.length_ns;
}

/** @param {number} a @param {number} b @returns {Span} */
function spanBetween(a, b) {
  return {start_ns: Math.min(a, b), length_ns: Math.abs(b - a)};
}

/** @param {Span} a @param {Span} b */
function isSameSpan(a, b) {
  return a.start_ns === b.start_ns && a.length_ns === b.length_ns;
}

/**
 * How long the spans overlap. It is negative if they are apart.
 * @param {Span} a @param {Span} b
 */
function overlapOf(a, b) {
  return Math.min(endOf(a), endOf(b)) - Math.max(a.start_ns, b.start_ns);
}

/**
 * Decodes spans, whose starts are sent as the time since the previous start.
 * @template {ThreadSpan} T @param {Columns<T>} columns
 */
function spansOf(columns) {
  const spans = rowsOf(columns);
  for (let i = 1; i < spans.length; i++) spans[i].start_ns += spans[i - 1].start_ns;
  return spans;
}

/**
 * The index of the first span that ends at or after `time`. Spans must be sorted and disjoint.
 * @param {Span[]} spans @param {number} time
 */
function firstReaching(spans, time) {
  let low = 0;
  for (let high = spans.length; low < high;) {
    const middle = (low + high) >> 1;
    if (endOf(spans[middle]) < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * The span at `time`, or else one within `slack` of it.
 * @template {Span} T @param {T[]} spans @param {number} time @param {number} slack
 */
function spanNear(spans, time, slack) {
  const next = firstReaching(spans, time);
  if (next < spans.length && spans[next].start_ns <= time + slack) return spans[next];
  return next > 0 && endOf(spans[next - 1]) >= time - slack ? spans[next - 1] : undefined;
}

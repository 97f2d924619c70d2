// The timeline has a lane for each thread. From the top, a lane has a title, a strip that shows
// running and waiting, the marks, and a row of slices for each level of the stack.

const RULER_HEIGHT = 22;
const TITLE_HEIGHT = 24;
const STRIP_HEIGHT = 10;
const SLICE_HEIGHT = 18;
const LANE_GAP = 6;
const COLLAPSED_LEVELS = 3;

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

class Lane {
  /**
   * @param {Thread} thread @param {string} remark
   * @param {Slice[]} slices @param {Wait[]} waits @param {Mark[]} marks
   */
  constructor(thread, remark, slices, waits, marks) {
    this.thread = thread;
    this.remark = remark;
    this.waits = waits;
    this.marks = marks;
    this.wait_ns = waits.reduce((sum, wait) => sum + wait.wait_ns, 0);
    this.runnable_ns = waits.reduce((sum, wait) => sum + wait.runnable_ns, 0);
    this.paused_ns = waits.reduce((sum, wait) => sum + wait.paused_ns, 0);
    /** @type {Slice[][]} */
    this.levels = [];
    for (const slice of slices) (this.levels[slice.depth] ??= []).push(slice);
    this.isExpanded = false;
    this.top = 0;
  }

  // Positions are measured from the lane's top.
  get marksTop() {
    return TITLE_HEIGHT + STRIP_HEIGHT + 2;
  }

  get slicesTop() {
    return this.marksTop + (this.marks.length ? SLICE_HEIGHT : 0);
  }

  get height() {
    return this.slicesTop + this.shownLevels * SLICE_HEIGHT + LANE_GAP;
  }

  get shownLevels() {
    return this.isExpanded ? this.levels.length : Math.min(this.levels.length, COLLAPSED_LEVELS);
  }
}

/** @param {TimelineData} data @param {Facts} facts */
function makeLanes(data, facts) {
  const slices = groupBy(spansOf(data.slices), (slice) => slice.thread);
  const waits = groupBy(spansOf(data.waits), (wait) => wait.thread);
  const marks = groupBy(spansOf(data.marks), (mark) => mark.thread);
  return spansOf(data.lanes).map((thread) => {
    const remark = [`thread ${thread.tid}`,
      facts.processes > facts.runs && `${thread.program} ${thread.pid}`,
      facts.runs > 1 && `run ${thread.run}`].filter(Boolean).join(" · ");
    const id = thread.thread;
    return new Lane(thread, remark, slices(id), waits(id), marks(id));
  });
}

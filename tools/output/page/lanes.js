// The timeline has a lane for each thread. From the top, a lane has a title, a strip that shows
// running and waiting, the marks, and a row of slices for each level of the stack.

const RULER_HEIGHT = 22;
const TITLE_HEIGHT = 18;
const STRIP_HEIGHT = 8;
const SLICE_HEIGHT = 18;
const LANE_GAP = 2;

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
    // LaneLayout sets these.
    this.shownLevels = 0;
    this.showsMarks = false;
    this.top = 0;
  }

  // Positions are measured from the lane's top.
  get marksTop() {
    return TITLE_HEIGHT + STRIP_HEIGHT + 2;
  }

  get slicesTop() {
    return this.marksTop + (this.showsMarks ? SLICE_HEIGHT : 0);
  }

  get height() {
    return this.slicesTop + this.shownLevels * SLICE_HEIGHT + LANE_GAP;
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

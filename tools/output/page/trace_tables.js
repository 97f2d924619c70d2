// One TraceData, unpacked. A file has one. A served page gets another for each range, and rows mean
// nothing outside their own tables.

class TraceTables {
  /** @param {TraceData} data */
  constructor(data) {
    const edges = rowsOf(data.edges);
    this.data = data;
    this.facts = data.facts;
    this.clocks = clocksOf(data.facts);
    /** @type {Span} */
    this.span = {start_ns: data.timeline.start_ns, length_ns: data.timeline.length_ns};
    this.functions = rowsOf(data.functions);
    this.trees = {down: rowsOf(data.top_down), up: rowsOf(data.bottom_up)};
    this.callers = groupBy(edges, (edge) => edge.callee);
    this.callees = groupBy(edges, (edge) => edge.caller);
    this.durations = groupBy(rowsOf(data.durations), ({row}) => row);
    this.slowest = groupBy(rowsOf(data.slowest), ({row}) => row);
    this.lanes = makeLanes(data.timeline, data.facts);
    this.hasRegions = this.functions.some(({kind}) => kind === "region");
    nameFunctions(this.functions);
  }

  /** @param {number} thread */
  laneOf(thread) {
    return this.lanes.find((lane) => lane.thread.thread === thread);
  }

  /** @param {number} row */
  isUncertain(row) {
    return this.facts.has_wall && this.functions[row].wall_self_ns < this.functions[row].error_ns;
  }

  /** A sentence that says which range the figures cover, if that can change. */
  scope() {
    const {served} = this.data;
    if (!served) return "";
    return isSameSpan(this.span, served) ? "The whole trace." :
      `From ${formatEnds(this.span).join(" to ")}.`;
  }
}

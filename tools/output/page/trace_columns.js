// The columns of one trace's table of functions.

const SELF_TITLES = {wall: "Self", cpu: "Self CPU", wait: "Self waiting"};
const TOTAL_TITLES = {wall: "Total", cpu: "Total CPU", wait: "Total waiting"};

/** @param {Measure} measure */
function rankOf({ns, idle_ns}) {
  return ns - idle_ns;
}

/** @param {Measure} measure @returns {Content} */
function measureCell({ns, error_ns, mark}) {
  const cell = make(ns < error_ns && !mark ? "span.doubtful" : ns ? "span" : "span.muted",
    (ns ? formatTime(ns) : "0") + mark);
  cell.title = error_ns ? `±${formatTime(error_ns)}` : "";
  return cell;
}

/** @param {TraceTables} tables @param {Clock} clock @returns {Column[]} */
function traceColumns(tables, clock) {
  const {functions, clocks} = tables;
  /** @type {(title: string, measure: typeof selfMeasure, of: Clock) => Column} */
  const timeColumn = (title, measure, of) => ({
    title, style: of === clock ? "" : ".wide",
    key: (row) => rankOf(measure(of, functions[row])),
    cell: (row) => measureCell(measure(of, functions[row]))});
  return [
    nameColumn(functions),
    ...(!clocks.length ? [] : [shareColumn(tables, clock),
      ...clocks.map((of) => timeColumn(SELF_TITLES[of], selfMeasure, of)),
      {...timeColumn(TOTAL_TITLES[clock], totalMeasure, clock), id: "Total"}]),
    numberColumn("Calls", (row) => functions[row].lacks_calls ? -1 : functions[row].calls,
      (calls, row) => calls < 0 ? "–" : formatCount(calls) + countMark(functions[row])),
    textColumn("Module", (row) => functions[row].module, ".text.muted.spare"),
  ];
}

/** @param {TraceTables} tables @param {Clock} clock @returns {Column} */
function shareColumn(tables, clock) {
  const {functions, facts: {share_base_ns, cpu_share_base_ns}} = tables;
  const base = Math.max(clock === "cpu" ? cpu_share_base_ns ?? 0 : share_base_ns, 1);
  /** @param {number} row */
  const key = (row) => rankOf(selfMeasure(clock, functions[row]));
  const most = functions.reduce((sofar, _, row) => Math.max(sofar, key(row)), 1);
  return {title: "Share", key, cell: (row) => {
    const sums = functions[row];
    const {idle_ns} = selfMeasure(clock, sums);
    const waiting = clock === "cpu" ? 0 : sums.wait_self_ns - idle_ns;
    const isRough = sums.estimated_calls > 0 || sums.self_sampled > 0 || tables.isUncertain(row);
    return make("div.share",
      meter(["running", (key(row) - waiting) / most], ["waiting", waiting / most]),
      make("span", (isRough ? "~" : "") + formatPercent(key(row) / base) + (idle_ns ? "+" : "")));
  }};
}

/** @param {Facts} facts @param {Clock} clock */
function sharesNote({has_wall, threads, runs}, clock) {
  return has_wall && threads > runs && clock !== "cpu" &&
    "Times are summed over threads, so shares of the elapsed time can pass 100%.";
}

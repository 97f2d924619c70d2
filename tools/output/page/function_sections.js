// What the inspector says about a function of one trace.

/** @param {TraceTables} tables @param {number} row */
function timesSection(tables, row) {
  const {clocks} = tables;
  const sums = tables.functions[row];
  const times = smallTable(["", ...clocks.map((clock) => CLOCK_NAMES[clock])],
    ["Self", ...clocks.map((clock) => measureCell(selfMeasure(clock, sums)))],
    ["Total", ...clocks.map((clock) => measureCell(totalMeasure(clock, sums)))]);
  const count = sums.lacks_calls ? "Seen only in samples" :
    quantity(sums.calls, "call") + countMark(sums);
  return identitySection(sums, ...(clocks.length ? [times] : []),
    make("p", `${count}. `, make("span.muted", sentences(tables.scope(), doubtsOf(tables, row)))));
}

/** @param {TraceTables} tables @param {number} row */
function doubtsOf(tables, row) {
  const sums = tables.functions[row];
  const lacking = tables.data.is_divided ? "The durations below lack them." :
    "Self and the durations below lack them; Total and the callers come from spot checks.";
  return sentences(
    sums.lacks_calls > 0 && "Any time that it blocked is in a caller's self time, not here.",
    sums.counted_calls > 0 ? `${formatCount(sums.counted_calls)} were only counted. ${lacking}` :
      sums.estimated_calls > 0 && `${formatCount(sums.estimated_calls)} have estimated times.`,
    sums.holds_counted > 0 && "Self includes callees that were only counted.",
    sums.self_sampled > 0 && `Self comes from samples, ±${formatTime(sums.error_ns)}.`,
    tables.isUncertain(row) && !(sums.counted_calls || sums.holds_counted || sums.self_sampled) &&
      "Self time is within the error of the correction for tracing, " +
      `±${formatTime(sums.error_ns)}.`,
    (sums.total_sampled > 0 || sums.wall_total_ns < sums.total_error_ns) &&
      `Total time can be ${formatTime(sums.total_error_ns)} from the untraced program's.`);
}

/** @param {TraceTables} tables @param {number} row */
function waitSections(tables, row) {
  const sums = tables.functions[row];
  /** @param {number} wait_ns @param {number} runnable_ns */
  const parts = (wait_ns, runnable_ns) =>
    [formatTime(wait_ns - runnable_ns), formatTime(runnable_ns)];
  if (!tables.facts.splits_waits || sums.wait_total_ns <= 0) return [];
  return [inspectorSection("Why it waited", smallTable(["", "Blocked", "Runnable"],
    ["Self", ...parts(sums.wait_self_ns, sums.runnable_self_ns)],
    ["Total", ...parts(sums.wait_total_ns, sums.runnable_total_ns)]))];
}

/** @param {TraceTables} tables @param {number} row @param {Shell} shell */
function edgeSections(tables, row, shell) {
  const clock = shell.clock.value;
  /** @param {string} title @param {Edge[]} edges @param {"caller" | "callee"} end */
  const section = (title, edges, end) => {
    const links = [...edges].sort((a, b) => timeOf(clock, b) - timeOf(clock, a)).map((edge) => ({
      label: edge[end] < 0 ? "(no traced caller)" : tables.functions[edge[end]].label,
      isName: true,
      remark: edge.lacks_calls ? "sampled" : quantity(edge.calls, "call") + countMark(edge),
      value: tables.facts.has_wall ?
        formatTime(timeOf(clock, edge)) + (edge.is_sampled ? "*" : "") : "",
      follow: edge[end] < 0 ? undefined : () => shell.choose(edge[end])}));
    const remark = tables.data.omitted_edges > 0 ? "The smallest may be left out." :
      links.length ? "" : "None.";
    return inspectorSection(title, ...linkList(links), make("p.muted", remark));
  };
  return [section("Callers", tables.callers(row), "caller"),
    section("Callees", tables.callees(row), "callee")];
}

/** @param {TraceTables} tables @param {number} row @param {(call: Slice) => void} showCall */
function durationSections(tables, row, showCall) {
  const [durations] = tables.durations(row);
  const {detailed_functions, tick_ns} = tables.data;
  const title = "Wall time of a call";
  if (!tables.facts.has_wall) return [];
  if (!durations) {
    return [inspectorSection(title, make("p.muted", row < detailed_functions ?
      "No timed call began here." :
      `Kept only for the ${formatCount(detailed_functions)} functions with the most time.`))];
  }
  const calls = tables.slowest(row);
  const links = calls.map((call) => {
    const lane = tables.laneOf(call.thread);
    const moment = formatMoment(call.start_ns, tables.span.length_ns / 1e4);
    return {label: `at ${moment} ${call.values ?? ""}`.trimEnd(),
      remark: lane ? `${lane.thread.name} ${lane.thread.tid}` : "",
      value: (call.cuts ? "≥ " : "") + formatTime(call.wall_ns),
      follow: lane && (() => showCall(call))};
  });
  const cutNote = calls.some((call) => call.cuts) ?
    [make("p.muted", "A call that goes on counts with the part that was read.")] : [];
  return [inspectorSection(title, ...histogram(durations, tick_ns), ...cutNote),
    inspectorSection("Slowest calls", ...linkList(links))];
}

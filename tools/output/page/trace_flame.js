// One trace's call paths, as the flame graph shows them.

/** @typedef {"down" | "up"} Direction */

/**
 * @param {TraceTables} tables @param {Direction} direction @param {Clock} clock
 * @returns {FlameSource}
 */
function traceFlame(tables, direction, clock) {
  const {functions, facts: {has_wall}} = tables;
  const nodes = tables.trees[direction];
  return {
    nodes,
    tree: direction,
    width: (i) => timeOf(clock, nodes[i]),
    name: (i) => i ? functions[nodes[i].row].label : "all",
    colour: (i) => frameColour(functions[nodes[i].row],
      clock === "wall" ? nodes[i].wait_ns > nodes[i].wall_ns / 2 : clock === "wait"),
    details: (i) => pathLines(tables, nodes[i], timeOf(clock, nodes[i]) / timeOf(clock, nodes[0])),
    format: has_wall ? formatTime : (calls) => quantity(calls, "call"),
  };
}

/** @param {TraceTables} tables @param {CallPath} path @param {number} fraction of the graph */
function pathLines(tables, path, fraction) {
  const {has_wall, has_cpu} = tables.facts;
  return [
    ...(has_wall ? timeLines(path, has_cpu) : []),
    ...(has_wall && (path.is_sampled || path.wall_ns < path.error_ns) ?
      [[path.is_sampled ? "Sampled" : "Error", `±${formatTime(path.error_ns)}`]] : []),
    ["Of the graph", formatPercent(fraction)],
    ...(path.row >= 0 && !path.lacks_calls ?
      [["Calls", formatCount(path.calls) + countMark(path)]] : []),
    ...(path.counted_calls ? [["Only counted", formatCount(path.counted_calls) +
      (tables.data.is_divided ? "" : ", drawn as the caller")]] : []),
    ...(path.is_recursive ? [["Recursion", "folded"]] : [])];
}

/** @param {TraceTables} tables @param {Direction} direction @param {Clock} clock */
function showFlameKey(tables, direction, clock) {
  const {has_wall, has_cpu} = tables.facts;
  showLegend("flame-legend", [
    ...(has_cpu && clock === "wall" ?
      [["run-1", "Mostly running"], ["wait-0", "Mostly waiting"]] : []),
    ...(tables.hasRegions ? [["region", "Region"]] : [])]);
  showText("flame-note", sentences(tables.scope(),
    tables.data.filters.some((filter) => /^--(function|module) /.test(filter)) &&
      "Widths leave out the functions that do not match the filter.",
    !has_wall && "This trace has no times, so widths are calls.",
    direction === "up" ? "Each function's own part is at the top, divided among its callers " +
      "below. The smallest paths are left out." : omittedPathsNote(tables.data.omitted_paths)));
}

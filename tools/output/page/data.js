// The data that dwell writes into the page, and how to unpack it.
//
// Times are nanoseconds, and CPU time is wall time minus waiting time. `row` is an index into the
// functions, or -1 for the root. Trees are in preorder. In a trace without times, a path's wall
// time holds its number of calls.

/**
 * Rows of type T, sent as an array for each field.
 * @template T
 * @typedef {{[Field in keyof T]: T[Field][]}} Columns
 */

/**
 * `full_name` and `symbol` are null if they equal `name`. names.js adds `key` and `label`.
 * @typedef {{name: string, kind: "function" | "libcall" | "region" | "host", module: string,
 *   full_name: string | null, symbol: string | null, file: string | null, line: number,
 *   is_listed?: number, key: string, label: string}} Identity
 * @typedef {{calls: number, wall_self_ns: number, wall_total_ns: number, wait_self_ns: number,
 *   wait_total_ns: number, error_ns: number, total_error_ns: number, wait_error_ns: number,
 *   wait_total_error_ns: number}} Sums
 * @typedef {{wall_ns: number, wait_ns: number}} Times
 * @typedef {{start_ns: number, length_ns: number}} Span
 * @typedef {Span & {thread: number}} ThreadSpan
 * @typedef {Identity & Sums & {estimated_calls: number, idle_self_ns: number,
 *   idle_total_ns: number, counted_calls: number, holds_counted: number,
 *   lacks_calls: number, inexact_calls: number, self_sampled: number,
 *   total_sampled: number, runnable_self_ns: number, runnable_total_ns: number}} TracedFunction
 * @typedef {{ns: number, error_ns: number, idle_ns: number, mark: string}} Measure
 * @typedef {Times & {row: number, depth: number, calls: number, is_recursive: number,
 *   error_ns: number, counted_calls: number, lacks_calls: number, inexact_calls: number,
 *   is_sampled: number}} CallPath
 * @typedef {Times & {caller: number, callee: number, calls: number, lacks_calls: number,
 *   inexact_calls: number, is_sampled: number}} Edge
 * @typedef {{row: number, min_ns: number, median_ns: number, p99_ns: number, max_ns: number,
 *   bars: number[]}} Durations
 * @typedef {ThreadSpan & Times & {row: number, depth: number, cuts: number,
 *   values?: string}} Slice
 *
 * @typedef {ThreadSpan & {name: string, tid: number, program: string, pid: number,
 *   run: number}} Thread
 * @typedef {ThreadSpan & {wait_ns: number, runnable_ns: number, paused_ns: number}} Wait
 * @typedef {ThreadSpan & {text: string, count: number}} Mark
 * @typedef {Span & {slice_ns_min: number, wait_cell_ns: number, mark_cell_ns: number,
 *   depth_limit: number, omitted_threads: number, lanes: Columns<Thread>, slices: Columns<Slice>,
 *   waits: Columns<Wait>, marks: Columns<Mark>}} TimelineData
 *
 * @typedef {{program?: string, recorded_ms?: number, has_wall: boolean, has_cpu: boolean,
 *   elapsed_ns: number, overhead_ns: number, share_base_ns: number, runs: number,
 *   processes: number, threads: number, problems: string[], warnings: string[],
 *   notices: string[], cpu_share_base_ns: number | null, splits_waits: boolean}} Facts
 * @typedef {{facts: Facts, filters: string[], calls: number, functions: Columns<TracedFunction>,
 *   top_down: Columns<CallPath>, bottom_up: Columns<CallPath>, edges: Columns<Edge>,
 *   durations: Columns<Durations>, slowest: Columns<Slice>, timeline: TimelineData,
 *   tick_ns: number, detailed_functions: number, omitted_functions: number,
 *   omitted_paths: number, omitted_edges: number, idle_notice: string | null,
 *   samples_notice: string | null, unsplit_notice: string | null, is_divided: boolean,
 *   command: string[], quoted_name: string, served?: Span & {is_running: boolean}}} TraceData
 *
 * @typedef {{line: number, text: string | null, ns: number}} SourceLine
 * @typedef {{remark: string | null, clock: Clock,
 *   files: {path: string, lines: SourceLine[]}[]}} SourceData
 *
 * @typedef {Identity & {verdict: string, finding: string | null,
 *   before_mark: string, after_mark: string,
 *   lacks_calls: number, is_counted: number, is_doubtful: number, self_sampled: number,
 *   total_sampled: number, before: number | null, after: number | null}} Pair
 * @typedef {{row: number, name: string | null, depth: number, before_wall_ns: number,
 *   before_wait_ns: number, after_wall_ns: number, after_wait_ns: number,
 *   before_divisor: number, after_divisor: number, is_sampled: number}} PairedPath
 * @typedef {"ns" | "share" | "calls"} Unit
 * @typedef {{metric: string, unit: Unit, verdict: string, before: number, after: number,
 *   effect: number | null, low: number | null, high: number | null, is_per_call: boolean,
 *   is_by_cpu: boolean}} Whole
 * @typedef {{facts: Facts, sums: Columns<Sums & {leaves_out: number}>}} DiffSide
 * @typedef {{before: DiffSide, after: DiffSide, pairs: Columns<Pair>, paths: Columns<PairedPath>,
 *   metric: string, unit: Unit, clock: Clock | null, whole: Whole, notes: string[],
 *   warnings: string[], filters: string[], omitted_functions: number,
 *   omitted_paths: number}} DiffData
 *
 * @typedef {"wall" | "cpu" | "wait"} Clock
 */

/**
 * @param {string} base64 zlib-compressed JSON
 * @returns {Promise<TraceData | DiffData>}
 */
async function unpack(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const inflater = new (/** @type {any} */ (window).DecompressionStream)("deflate");
  return new Response(new Response(bytes).body?.pipeThrough(inflater)).json();
}

/**
 * @template T
 * @param {Columns<T>} columns
 * @returns {T[]}
 */
function rowsOf(columns) {
  const fields = /** @type {(keyof T)[]} */ (Object.keys(columns));
  return Array.from(fields.length ? columns[fields[0]] : [], (_, i) => {
    const row = /** @type {T} */ ({});
    for (const field of fields) row[field] = columns[field][i];
    return row;
  });
}

/**
 * @template T, Key
 * @param {T[]} items
 * @param {(item: T) => Key} keyOf
 */
function groupsOf(items, keyOf) {
  /** @type {Map<Key, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} keyOf
 * @returns {(key: number) => T[]}
 */
function groupBy(items, keyOf) {
  const groups = groupsOf(items, keyOf);
  return (key) => groups.get(key) ?? [];
}

/** @param {Clock} clock @param {number} wall @param {number} wait */
function onClock(clock, wall, wait) {
  return clock === "wall" ? wall : clock === "cpu" ? wall - wait : wait;
}

/** @param {Clock} clock @param {Times} times */
function timeOf(clock, times) {
  return onClock(clock, times.wall_ns, times.wait_ns);
}

/** @param {Clock} clock @param {Sums} sums */
function selfTime(clock, sums) {
  return onClock(clock, sums.wall_self_ns, sums.wait_self_ns);
}

/** @param {Clock} clock @param {Sums} sums */
function totalTime(clock, sums) {
  return onClock(clock, sums.wall_total_ns, sums.wait_total_ns);
}

/**
 * Whether samples decided this part of a sampled time. Waiting with no error was measured.
 * @param {Clock} clock @param {number} error_ns
 */
function isApportioned(clock, error_ns) {
  return clock !== "wait" || error_ns > 0;
}

/** @param {Clock} clock @param {TracedFunction} sums @returns {Measure} */
function selfMeasure(clock, sums) {
  const ns = selfTime(clock, sums);
  const error_ns = onClock(clock, sums.error_ns, sums.wait_error_ns);
  const unsampledMark = sums.counted_calls ? "*" : sums.holds_counted ? "^" : "";
  const sampledMark = isApportioned(clock, error_ns) && ns >= error_ns ? "*" : "";
  return {ns, error_ns, idle_ns: clock === "wall" ? sums.idle_self_ns : 0,
    mark: sums.self_sampled ? sampledMark : unsampledMark};
}

/** @param {Clock} clock @param {TracedFunction} sums @returns {Measure} */
function totalMeasure(clock, sums) {
  const ns = totalTime(clock, sums);
  const error_ns = onClock(clock, sums.total_error_ns, sums.wait_total_error_ns);
  const isEstimate = sums.total_sampled ? isApportioned(clock, error_ns) : sums.counted_calls > 0;
  return {ns, error_ns, idle_ns: clock === "wall" ? sums.idle_total_ns : 0,
    mark: isEstimate && ns >= error_ns ? "*" : ""};
}

/**
 * The clocks that every one of the traces has.
 * @param {Facts[]} traces
 * @returns {Clock[]}
 */
function clocksOf(...traces) {
  if (!traces.every((facts) => facts.has_wall)) return [];
  return traces.every((facts) => facts.has_cpu) ? ["wall", "cpu", "wait"] : ["wall"];
}

/**
 * The item after or before `current`, going round. If that is not among them, the first or last.
 * @template T
 * @param {T[]} items @param {T | undefined} current @param {number} step 1 or -1
 */
function nextInRing(items, current, step) {
  const at = items.findIndex((item) => item === current);
  return items[((at < 0 && step < 0 ? 0 : at) + step + items.length) % items.length];
}

// The one call that is chosen. It outlives the tables in which it was found, and other tables may
// hold more of it, less of it, or only some of its callers.

/**
 * Where a call is on a timeline. Without a slice it was too short to be kept, and so may have been
 * `missing` of its callers, which then share one level.
 * @typedef {{lane: Lane, level: number, slice?: Slice, callers: Slice[],
 *   missing: number}} CallPlace
 * @typedef {ThreadSpan & {depth: number}} CallSpot
 */

class ChosenCall {
  /** @param {string} key of its function @param {CallSpot} spot */
  constructor(key, {thread, depth, start_ns, length_ns}) {
    this.key = key;
    this.spot = {thread, depth, start_ns, length_ns};
    /** @type {Slice | undefined} As much of the call as any tables held. Its row means nothing. */
    this.known = undefined;
    /** @type {Identity[]} Outermost first. */
    this.callers = [];
    this.missing = 0;
    this.threadName = "";
  }

  /** @returns {Span} */
  get span() {
    return this.known ?? this.spot;
  }

  /** @param {TraceTables} tables @returns {CallPlace | undefined} */
  placeIn(tables) {
    const {spot, span} = this;
    const lane = tables.laneOf(spot.thread);
    if (!lane || overlapOf(span, tables.span) < Math.min(span.length_ns, 1)) return undefined;
    const moment = Math.max(span.start_ns, tables.span.start_ns) + 0.5;
    const callers = [];
    for (const level of lane.levels) {
      const slice = spanNear(level, moment, 0);
      if (!slice) break;
      // A slowest call's depth counts hidden callers, so it is also known by its start.
      const isAtSpot = slice.depth === spot.depth || (slice.start_ns === spot.start_ns &&
        slice.length_ns <= spot.length_ns && !(slice.cuts & LACKS_START));
      if (isAtSpot && tables.functions[slice.row].key === this.key) {
        return {lane, level: slice.depth, slice, callers, missing: 0};
      }
      callers.push(slice);
    }
    const missing = Math.max(spot.depth - callers.length, 0);
    return {lane, level: callers.length + Math.min(missing, 1), callers, missing};
  }

  /** @param {TraceTables} tables */
  learnFrom(tables) {
    const {spot} = this;
    const place = this.placeIn(tables);
    if (!place) return;
    const slow = tables.slowest(rowOfKey(tables.functions, this.key)).find((call) =>
      call.thread === spot.thread && call.start_ns === spot.start_ns && call.depth === spot.depth);
    for (const call of [place.slice, slow]) {
      if (call && call.length_ns > (this.known?.length_ns ?? -1)) this.known = call;
    }
    if (place.slice || place.callers.length >= this.callers.length) {
      this.callers = place.callers.map(({row}) => tables.functions[row]);
      this.missing = place.missing;
    }
    if (place.slice) spot.depth = place.level;
    this.threadName = `${place.lane.thread.name} ${place.lane.thread.tid}`;
  }
}

/**
 * A call's times, as labels and values. Those of a part never pass for the whole call's.
 * @param {Slice} call @param {boolean} hasCpu
 */
function callLines(call, hasCpu) {
  const cuts = [call.cuts & LACKS_START && "began earlier", call.cuts & LACKS_END && "goes on"];
  return [
    ["Start", `${call.cuts & LACKS_START ? "before " : ""}${formatMoment(call.start_ns, 1)}`],
    ...timeLines(call, hasCpu).map(([label, time]) => [label, call.cuts ? `≥ ${time}` : time]),
    ...(call.cuts ? [["Only a part", `it ${cuts.filter(Boolean).join(" and ")}`]] : [])];
}

/** @param {ChosenCall} call @param {Identity} identity @param {boolean} hasCpu */
function callSections({known, callers, missing, threadName}, identity, hasCpu) {
  if (!known) return [];
  const lines = [...callLines(known, hasCpu), ["Thread", threadName]];
  const stack = [identity.label + (known.values ?? ""),
    ...(missing ? [`(${quantity(missing, "caller")} left out)`] : []),
    ...callers.map(({label}) => label).reverse()];
  const text = [...lines.map((line) => line.join(": ")), ...stack].join("\n");
  return [inspectorSection("This call", copyButton(text), definitions(lines),
    make("ol.stack", ...stack.map((frame) => make("li", frame))))];
}

// The histogram of a function's durations.

/**
 * The bars are on a logarithmic scale of the duration plus one clock tick, as in trace_data.c.
 * Their height is the square root of the number of calls, so that rare slow calls can be seen.
 * @param {Durations} durations @param {number} tick
 */
function histogram({bars, min_ns, median_ns, p99_ns, max_ns}, tick) {
  if (bars.length === 1) return [make("p", formatTime(max_ns))];
  // Durations that share one bucket may lie anywhere from the shortest to the longest.
  if (bars.filter(Boolean).length === 1) bars = bars.filter(Boolean);
  const most = Math.max(...bars);
  const ratio = (max_ns + tick) / (min_ns + tick);
  /** @param {number} bar */
  const edge = (bar) => formatTime((min_ns + tick) * ratio ** (bar / bars.length) - tick);
  /** @param {number} ns */
  const position = (ns) => Math.log((ns + tick) / (min_ns + tick)) / Math.log(ratio);
  const chart = make("div.histogram", ...bars.map((calls, bar) => {
    const fill = make("i");
    const slot = make("div", fill);
    fill.style.height = calls ? `max(2px, ${100 * Math.sqrt(calls / most)}%)` : "0";
    attachTips(slot, () =>
      ({title: `${edge(bar)} to ${edge(bar + 1)}`, lines: [["Calls", formatCount(calls)]]}));
    return slot;
  }));
  /** @param {string} label @param {number} ns */
  const tickAt = (label, ns) => axisLabel(label, ns, clamp(position(ns), 0, 1));
  // The labels in between can be anywhere, so each has a line of its own.
  return [chart, make("div.axis", tickAt("median", median_ns)),
    make("div.axis", tickAt("p99", p99_ns)),
    make("div.axis", tickAt("min", min_ns), tickAt("max", max_ns))];
}

/**
 * A label whose edge is at `fraction` of the axis. It extends toward the middle.
 * @param {string} label @param {number} ns @param {number} fraction
 */
function axisLabel(label, ns, fraction) {
  const side = fraction < 0.5 ? "left" : "right";
  const element = make(`span.${side}`, `${label} `, make("b", formatTime(ns)));
  element.style[side] = `${100 * Math.min(fraction, 1 - fraction)}%`;
  return element;
}

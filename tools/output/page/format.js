// Numbers as people read them, rounded as in dwell's tables.

const CLOCK_NAMES = {wall: "Wall", cpu: "CPU", wait: "Waiting"};
const TIME_UNITS = ["ns", "µs", "ms", "s"];
const COUNT_FORMAT = new Intl.NumberFormat("en-US", {maximumFractionDigits: 0});

/** @param {number} ns */
function formatTime(ns) {
  let value = ns;
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit < TIME_UNITS.length - 1; unit++) value /= 1000;
  const decimals = unit && Number(Math.abs(value) < 9.995) + Number(Math.abs(value) < 99.95);
  return `${value.toFixed(decimals)} ${TIME_UNITS[unit]}`;
}

/**
 * Formats a timestamp with enough digits to distinguish timestamps that are `step` apart.
 * @param {number} ns @param {number} step
 */
function formatMoment(ns, step) {
  if (ns === 0) return "0";
  const unit = clamp(Math.floor(Math.log10(Math.max(ns, step)) / 3), 0, TIME_UNITS.length - 1);
  const decimals = clamp(3 * unit - Math.floor(Math.log10(step)), 0, 3 * unit);
  return `${(ns / 1000 ** unit).toFixed(decimals)} ${TIME_UNITS[unit]}`;
}

/** @param {Span} span */
function formatEnds(span) {
  return [span.start_ns, endOf(span)].map((ns) => formatMoment(ns, span.length_ns / 1000));
}

/**
 * A timestamp as dwell's options take it, exactly: "1.25ms".
 * @param {number} ns
 */
function formatArgument(ns) {
  const [number, unit = ""] = formatMoment(ns, 1).split(" ");
  return Number(number) + unit.replace("µ", "u");
}

/**
 * The nanoseconds of a text such as "1.5 s" or "20us", or NaN. Only 0 needs no unit.
 * @param {string} text
 */
function parseTime(text) {
  const [, number, unit] = /^\s*([\d.]+)\s*([nuµμm]?s)?\s*$/.exec(text) ?? [];
  if (!unit) return Number(number) === 0 ? 0 : NaN;
  return Math.round(Number(number) * 1000 ** TIME_UNITS.indexOf(unit.replace(/[uμ]/, "µ")));
}

/** @param {Times} times @param {boolean} hasCpu */
function timeLines(times, hasCpu) {
  const clocks = /** @type {Clock[]} */ (hasCpu ? ["wall", "cpu", "wait"] : ["wall"]);
  return clocks.map((clock) => [CLOCK_NAMES[clock], formatTime(timeOf(clock, times))]);
}

/** @param {number} count */
function formatCount(count) {
  return COUNT_FORMAT.format(count);
}

/**
 * The mark of a count that is an estimate.
 * @param {{inexact_calls: number}} counts
 */
function countMark(counts) {
  return counts.inexact_calls ? "*" : "";
}

/** @param {number} fraction */
function formatPercent(fraction) {
  if (!Number.isFinite(fraction)) return "–";
  return `${(fraction * 100).toFixed(Math.abs(fraction) < 9.9995 ? 1 : 0)}%`;
}

/** @param {number} change @param {(value: number) => string} format */
function formatChange(change, format) {
  if (!Number.isFinite(change)) return "–";
  return (change > 0 ? "+" : change < 0 ? "−" : "") + format(Math.abs(change));
}

/** @param {number} count @param {string} singular */
function quantity(count, singular, plural = `${singular}s`) {
  return `${formatCount(count)} ${count === 1 ? singular : plural}`;
}

/** @param {number} value @param {number} least @param {number} most */
function clamp(value, least, most) {
  return Math.max(least, Math.min(value, most));
}

/**
 * Joins the sentences, skipping those that are false or empty.
 * @param {(string | false)[]} candidates
 */
function sentences(...candidates) {
  return candidates.filter(Boolean).join(" ");
}

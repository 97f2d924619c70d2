// The page that compares two traces. Every figure is for one run: the median of its side.

/** @typedef {"before" | "after"} Side */

const UNIT_FORMATS = {ns: formatTime, share: formatPercent, calls: formatCount};

/**
 * The class that colours a verdict.
 * @param {string} verdict
 */
function tintOf(verdict) {
  return verdict === "more" ? "slower" : verdict === "fewer" ? "faster" : verdict;
}

class DiffPage {
  /** @param {DiffData} data */
  constructor(data) {
    this.data = data;
    this.clocks = clocksOf(data.before.facts, data.after.facts);
    this.pairs = rowsOf(data.pairs);
    nameFunctions(this.pairs);
    this.paths = rowsOf(data.paths);
    this.sums = {before: rowsOf(data.before.sums), after: rowsOf(data.after.sums)};
    this.formatValue = UNIT_FORMATS[data.unit];
    this.formatWidth = data.unit === "calls" ? formatCount : formatTime;

    // The metric's own clock comes first.
    const flameClocks = data.clock ? [...new Set([data.clock, ...this.clocks])] : [];
    /** @type {Shell} */
    this.shell = new Shell(this.pairs, data.omitted_functions, flameClocks, this);
    /** @type {Switch<Side>} */
    this.side = new Switch("flame-modes", [["before", "Before"], ["after", "After"]], "after",
      () => this.showFlame());
    bindKeys(document.body, {f: () => byId("flame").focus(), b: () => this.side.chooseNext()});
    showLegend("flame-legend", [["faster-3", "Less"], ["neutral", "Within 5%"],
      ["slower-3", "More"]]);
    this.showSummary();
    showNotices([...data.warnings.map((text) => `Warning: ${text}`),
      ...noticesOf(data.before.facts).map((text) => `Before. ${text}`),
      ...noticesOf(data.after.facts).map((text) => `After. ${text}`)]);
    this.shell.start();
  }

  /** @param {number} index @param {Side} side */
  width(index, side, clock = this.shell.clock.value) {
    const path = this.paths[index];
    return onClock(clock, path[`${side}_wall_ns`], path[`${side}_wait_ns`]);
  }

  /**
   * A branch in the metric's unit. It is NaN if that is per call, and the path has no calls.
   * @param {number} index @param {Side} side
   */
  value(index, side) {
    const width = this.width(index, side);
    return width && width / (this.paths[index][`${side}_divisor`] || NaN);
  }

  showSummary() {
    const {before: {facts: before}, after: {facts: after}, whole, metric, filters} = this.data;
    const programs = new Set([before.program, after.program].filter(Boolean));
    const format = UNIT_FORMATS[whole.unit];
    /** @param {number | null} fraction */
    const change = (fraction) =>
      fraction === null ? "any amount" : formatChange(fraction, formatPercent);
    /** @type {[Content[], Content][]} */
    const tested = whole.effect === null ? [] :
      [[[whole.is_by_cpu ? "Tested change, by CPU time" : "Tested change"], change(whole.effect)],
        [["95% interval"], `${change(whole.low)} to ${change(whole.high)}`]];
    showHeading([...programs].join(" → "),
      [`${quantity(before.runs, "run")} before, ${formatCount(after.runs)} after`,
        `metric: ${metric}`, filters.join(" ")],
      [[[`${whole.metric}, before`], format(whole.before)],
        [[whole.is_per_call ? "After, for as many calls" : "After"], format(whole.after)],
        [["Change"], change(whole.after / whole.before - 1 || 0)], ...tested,
        [["Verdict"], make(`span.${tintOf(whole.verdict)}`, whole.verdict)]]);
  }

  showClock() {
    this.showFlame();
    if (!this.shell.table.columns.length) this.shell.table.show(this.columns(), "Change");
  }

  showFlame() {
    const {paths, formatWidth, formatValue} = this;
    const side = this.side.value;
    this.shell.flame.show({
      nodes: paths,
      width: (i) => this.width(i, side),
      name: (i) => i ? paths[i].name ?? this.pairs[paths[i].row].label : "all",
      colour: (i) => changeColour(this.value(i, "before"), this.value(i, "after")),
      details: (i) => {
        const [before, after] = [this.value(i, "before"), this.value(i, "after")];
        const mark = paths[i].is_sampled ? "*" : "";
        if (Number.isNaN(before + after)) return [];
        return [["Before", formatValue(before) + mark], ["After", formatValue(after) + mark],
          ["Change", formatChange(after - before, formatValue)],
          ["Relative", formatChange(after / before - 1, formatPercent)]];
      },
      format: formatWidth,
    });
    byId("flame-note").textContent = sentences(
      side === "after" ? "Removed paths are under Before." : "New paths are under After.",
      "Colour shows the measured change, whether or not it is noise.",
      omittedPathsNote(this.data.omitted_paths));
  }

  /** @returns {Column[]} */
  columns() {
    const {pairs, formatValue} = this;
    /** @param {number} row */
    const change = (row) => (pairs[row].after ?? 0) - (pairs[row].before ?? 0);
    /** @param {number} row */
    const ratio = (row) => change(row) / (pairs[row].before ?? 0) || 0;
    /** @param {number} row */
    const moreCalls = (row) => this.sums.after[row].calls - this.sums.before[row].calls;
    const calls = numberColumn("More calls", moreCalls, (more) => formatChange(more, formatCount),
      ".wide");
    /** @param {number} row @param {string} text */
    const tinted = (row, text) => make(`span.${tintOf(pairs[row].verdict)}`, text);
    /** @param {string} title @param {Side} side @returns {Column} */
    const sideColumn = (title, side) => ({title, style: ".wide",
      key: (row) => pairs[row][side] ?? -1,
      cell: (row) => pairs[row][side] === null ? "–" :
        formatValue(pairs[row][side] ?? 0) +
          (this.sums[side][row].leaves_out ? "+" : pairs[row][`${side}_mark`])});
    return [
      nameColumn(pairs),
      sideColumn("Before", "before"),
      sideColumn("After", "after"),
      {title: "Change", key: (row) => Math.abs(change(row)),
        cell: (row) => tinted(row, formatChange(change(row), formatValue))},
      {title: "Relative", key: ratio,
        cell: (row) => tinted(row, formatChange(ratio(row), formatPercent))},
      {...calls, cell: (row) => pairs[row].lacks_calls ? "–" : calls.cell(row)},
      {title: "Verdict", style: ".text", key: (row) => pairs[row].verdict,
        cell: (row) => make(`span.verdict.${tintOf(pairs[row].verdict)}`,
          pairs[row].verdict + (pairs[row].is_doubtful ? "~" : ""))},
      textColumn("Module", (row) => pairs[row].module, ".text.muted.spare"),
    ];
  }

  /** @param {number} row */
  inspect(row) {
    const pair = this.pairs[row];
    /**
     * @param {string} label
     * @param {(sums: Sums) => number} of
     * @param {(sums: Sums) => number} errorOf
     */
    const line = (label, of, errorOf, isEstimate = 0, format = formatTime) => {
      const [before, after] = [this.sums.before[row], this.sums.after[row]];
      /** @param {Sums} sums */
      const cell = (sums) =>
        format(of(sums)) + (of(sums) < errorOf(sums) ? "~" : isEstimate ? "*" : "");
      return [label, cell(before), cell(after), formatChange(of(after) - of(before), format)];
    };
    const figures = smallTable(["", "Before", "After", "Change"],
      pair.lacks_calls ? ["Calls", "–", "–", "–"] :
        line("Calls", (sums) => sums.calls, () => 0, 0, formatCount),
      ...(pair.is_counted ? [] : this.clocks).map((clock) =>
        line(`${CLOCK_NAMES[clock]}, self`, (sums) => selfTime(clock, sums),
          (sums) => onClock(clock, sums.error_ns, sums.wait_error_ns), pair.self_sampled)),
      ...this.clocks.map((clock) => line(`${CLOCK_NAMES[clock]}, total`,
        (sums) => totalTime(clock, sums),
        (sums) => onClock(clock, sums.total_error_ns, sums.wait_total_error_ns),
        pair.total_sampled || pair.is_counted)));
    const remark = make("p.muted", sentences(pair.is_counted > 0 &&
      "It was only counted, so it has no self time, and its row shows an estimated total."));
    return [identitySection(pair, figures, remark),
      inspectorSection("Verdict", make("p", make(`b.${tintOf(pair.verdict)}`, pair.verdict)),
        make("p", pair.finding ?? "")),
      inspectorSection("About this comparison",
        ...this.data.notes.map((note) => make("p.muted", note)))];
  }
}

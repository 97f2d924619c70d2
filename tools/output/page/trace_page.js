// The page for one trace.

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

class TracePage {
  /** @param {TraceData} data */
  constructor(data) {
    this.data = data;
    this.facts = data.facts;
    this.clocks = clocksOf(data.facts);
    this.functions = rowsOf(data.functions);
    this.trees = {down: rowsOf(data.top_down), up: rowsOf(data.bottom_up)};
    const edges = rowsOf(data.edges);
    this.callers = groupBy(edges, (edge) => edge.callee);
    this.callees = groupBy(edges, (edge) => edge.caller);
    this.durations = groupBy(rowsOf(data.durations), ({row}) => row);
    this.slowest = groupBy(rowsOf(data.slowest), ({row}) => row);

    /** @type {Shell} */
    this.shell = new Shell(this.functions, data.omitted_functions, this.clocks, this);
    this.timeline = new Timeline(this.shell, data.timeline, data.facts);
    /** @type {Switch<"down" | "up">} */
    this.direction = new Switch("flame-modes", [["down", "Top down"], ["up", "Bottom up"]], "down",
      () => this.showFlame());
    /** @type {[string, string][]} */
    const views = [["flame", "Flame graph"], ["timeline", "Timeline"]];
    this.views = new Switch("views", views.slice(0, data.facts.has_wall ? 2 : 1), "flame",
      (chosen) => {
        for (const [view] of views) byId(`${view}-view`).hidden = view !== chosen;
        this.timeline.draw();
      });
    bindKeys(document.body, {
      f: () => this.goTo("flame"),
      t: () => this.goTo("timeline"),
      b: () => this.direction.chooseNext(),
    });
    this.showSummary();
    showNotices([...noticesOf(data.facts),
      ...[data.samples_notice, data.idle_notice, data.unsplit_notice]
        .flatMap((notice) => notice ?? [])]);
    this.shell.start();
  }

  /** @param {string} view */
  goTo(view) {
    this.views.choose(view);
    byId(view).focus();
  }

  showSummary() {
    const {facts, data} = this;
    const all = this.trees.down[0];
    /** @type {[Content[], Content][]} */
    const figures = [[["Elapsed"], formatTime(facts.elapsed_ns)]];
    if (facts.has_cpu) {
      figures.push([[swatch("running"), "CPU"], formatTime(timeOf("cpu", all))],
        [[swatch("waiting"), "Waiting"], formatTime(all.wait_ns)]);
    }
    if (facts.overhead_ns > 0) figures.push([["Tracing"], formatTime(facts.overhead_ns)]);
    figures.push([["Calls"], formatCount(data.calls)]);
    const recorded = facts.recorded_ms && new Date(facts.recorded_ms).toLocaleString(undefined,
      {dateStyle: "medium", timeStyle: "short"});
    showHeading(facts.program ?? "Empty trace", [
      facts.runs > 1 ? `${quantity(facts.runs, "run")}, summed` : "",
      quantity(facts.processes, "process", "processes"), quantity(facts.threads, "thread"),
      recorded || "", data.filters.join(" ")], figures);
  }

  showClock() {
    const selfTitle = {wall: "Self", cpu: "Self CPU", wait: "Self waiting"};
    this.showFlame();
    this.shell.table.show(this.columns(),
      this.facts.has_wall ? selfTitle[this.shell.clock.value] : "Calls");
  }

  highlight() {
    this.timeline.draw();
  }

  showFlame() {
    const {has_wall, has_cpu} = this.facts;
    const clock = this.shell.clock.value;
    const nodes = this.trees[this.direction.value];
    const isUp = this.direction.value === "up";
    this.shell.flame.show({
      nodes,
      width: (i) => timeOf(clock, nodes[i]),
      name: (i) => i ? this.functions[nodes[i].row].name : "all",
      colour: (i) => frameColour(this.functions[nodes[i].row],
        clock === "wall" ? nodes[i].wait_ns > nodes[i].wall_ns / 2 : clock === "wait"),
      details: (i) => [
        ...(has_wall ? timeLines(nodes[i], has_cpu) : []),
        ...(has_wall && (nodes[i].is_sampled || nodes[i].wall_ns < nodes[i].error_ns) ?
          [[nodes[i].is_sampled ? "Sampled" : "Error", `±${formatTime(nodes[i].error_ns)}`]] : []),
        ["Of the graph", formatPercent(timeOf(clock, nodes[i]) / timeOf(clock, nodes[0]))],
        ...(i && !nodes[i].lacks_calls ?
          [["Calls", formatCount(nodes[i].calls) + this.countMark(nodes[i])]] : []),
        ...(nodes[i].counted_calls ? [["Only counted", formatCount(nodes[i].counted_calls) +
          (this.data.is_divided ? "" : ", drawn as the caller")]] : []),
        ...(nodes[i].is_recursive ? [["Recursion", "folded"]] : [])],
      format: has_wall ? formatTime : (calls) => quantity(calls, "call"),
    });
    showLegend("flame-legend", [
      ...(has_cpu && clock === "wall" ?
        [["run-1", "Mostly running"], ["wait-0", "Mostly waiting"]] : []),
      ...(this.functions.some(({kind}) => kind === "region") ? [["region", "Region"]] : [])]);
    byId("flame-note").textContent = sentences(
      !has_wall && "This trace has no times, so widths are calls.",
      isUp ? "Each function's own part is at the top, divided among its callers below. " +
        "The smallest paths are left out." : omittedPathsNote(this.data.omitted_paths));
  }

  /** @returns {Column[]} */
  columns() {
    const {functions} = this;
    const clock = this.shell.clock.value;
    /** @type {(title: string, measure: typeof selfMeasure, of: Clock) => Column[]} */
    const timeColumn = (title, measure, of) => !this.clocks.includes(of) ? [] : [{
      title, style: of === clock ? "" : ".wide",
      key: (row) => rankOf(measure(of, functions[row])),
      cell: (row) => measureCell(measure(of, functions[row]))}];
    const totalTitle = {wall: "Total", cpu: "Total CPU", wait: "Total waiting"};
    return [
      textColumn("Function", (row) => functions[row].name, ".name"),
      ...(this.facts.has_wall ? [this.shareColumn(clock)] : []),
      ...timeColumn("Self", selfMeasure, "wall"),
      ...timeColumn("Self CPU", selfMeasure, "cpu"),
      ...timeColumn("Self waiting", selfMeasure, "wait"),
      ...timeColumn(totalTitle[clock], totalMeasure, clock),
      numberColumn("Calls", (row) => functions[row].lacks_calls ? -1 : functions[row].calls,
        (calls, row) => calls < 0 ? "–" : formatCount(calls) + this.countMark(this.functions[row])),
      textColumn("Module", (row) => functions[row].module, ".text.muted.spare"),
    ];
  }

  /**
   * The mark of a count that is an estimate.
   * @param {{inexact_calls: number}} counts
   */
  countMark(counts) {
    return counts.inexact_calls ? "*" : "";
  }

  /** @param {number} row */
  isUncertain(row) {
    return this.facts.has_wall && this.functions[row].wall_self_ns < this.functions[row].error_ns;
  }

  /** @param {Clock} clock @returns {Column} */
  shareColumn(clock) {
    const {share_base_ns, cpu_share_base_ns} = this.facts;
    const base = Math.max(clock === "cpu" ? cpu_share_base_ns ?? 0 : share_base_ns, 1);
    /** @param {number} row */
    const key = (row) => rankOf(selfMeasure(clock, this.functions[row]));
    const most = this.functions.reduce((sofar, _, row) => Math.max(sofar, key(row)), 1);
    return {title: "Share", key, cell: (row) => {
      const {idle_ns} = selfMeasure(clock, this.functions[row]);
      const waiting = clock === "cpu" ? 0 : this.functions[row].wait_self_ns - idle_ns;
      const isRough = this.functions[row].estimated_calls > 0 || this.isUncertain(row) ||
        this.functions[row].self_sampled > 0;
      return make("div.share",
        meter(["running", (key(row) - waiting) / most], ["waiting", waiting / most]),
        make("span", (isRough ? "~" : "") + formatPercent(key(row) / base) + (idle_ns ? "+" : "")));
    }};
  }

  /** @param {number} row */
  inspect(row) {
    const chosen = this.functions[row];
    const times = smallTable(["", ...this.clocks.map((clock) => CLOCK_NAMES[clock])],
      ["Self", ...this.clocks.map((clock) => measureCell(selfMeasure(clock, chosen)))],
      ["Total", ...this.clocks.map((clock) => measureCell(totalMeasure(clock, chosen)))]);
    const count = chosen.lacks_calls ? "Seen only in samples" :
      quantity(chosen.calls, "call") + this.countMark(this.functions[row]);
    const lacking = this.data.is_divided ? "The durations below lack them." :
      "Self and the durations below lack them; Total and the callers come from spot checks.";
    const calls = make("p", `${count}. `, make("span.muted", sentences(
      chosen.counted_calls > 0 ?
        `${formatCount(chosen.counted_calls)} were only counted. ${lacking}` :
        chosen.estimated_calls > 0 &&
        `${formatCount(chosen.estimated_calls)} have estimated times.`,
      chosen.holds_counted > 0 && "Self includes callees that were only counted.",
      chosen.self_sampled > 0 && `Self comes from samples, ±${formatTime(chosen.error_ns)}.`,
      this.isUncertain(row) && !(chosen.counted_calls || chosen.holds_counted ||
        chosen.self_sampled) &&
        "Self time is within the error of the correction for tracing, " +
        `±${formatTime(chosen.error_ns)}.`,
      (chosen.total_sampled > 0 || chosen.wall_total_ns < chosen.total_error_ns) &&
        `Total time can be ${formatTime(chosen.total_error_ns)} from the untraced program's.`)));
    return [
      identitySection(chosen, ...(this.facts.has_wall ? [times] : []), calls),
      ...(this.facts.splits_waits && chosen.wait_total_ns > 0 ? [waitSection(chosen)] : []),
      this.edgeSection("Callers", this.callers(row), (edge) => edge.caller),
      this.edgeSection("Callees", this.callees(row), (edge) => edge.callee),
      ...(this.facts.has_wall ? this.durationSections(row) : []),
    ];
  }

  /** @param {string} title @param {Edge[]} edges @param {(edge: Edge) => number} otherEnd */
  edgeSection(title, edges, otherEnd) {
    const clock = this.shell.clock.value;
    const links = [...edges].sort((a, b) => timeOf(clock, b) - timeOf(clock, a)).map((edge) => {
      const row = otherEnd(edge);
      return {label: row < 0 ? "(no traced caller)" : this.functions[row].name,
        remark: edge.lacks_calls ? "sampled" :
          quantity(edge.calls, "call") + this.countMark(edge),
        value: this.facts.has_wall ?
          formatTime(timeOf(clock, edge)) + (edge.is_sampled ? "*" : "") : "",
        follow: row < 0 ? undefined : () => this.shell.choose(row)};
    });
    const remark = this.data.omitted_edges > 0 ? "The smallest may be left out." :
      links.length ? "" : "None.";
    return inspectorSection(title, ...linkList(links), make("p.muted", remark));
  }

  /** @param {number} row */
  durationSections(row) {
    const [durations] = this.durations(row);
    const title = "Wall time of a call";
    const detailed = this.data.detailed_functions;
    if (!durations) {
      return [inspectorSection(title, make("p.muted", row < detailed ? "No call was timed." :
        `Kept only for the ${formatCount(detailed)} functions with the most time.`))];
    }
    const links = this.slowest(row).map((call) => {
      const lane = this.timeline.laneOf(call.thread);
      const moment = formatMoment(call.start_ns, this.data.timeline.length_ns / 1e4);
      return {label: `at ${moment} ${call.values ?? ""}`.trimEnd(),
        remark: lane ? `${lane.thread.name} ${lane.thread.tid}` : "",
        value: formatTime(call.wall_ns),
        follow: lane && (() => {
          this.goTo("timeline");
          this.timeline.reveal(call);
        })};
    });
    return [inspectorSection(title, ...histogram(durations, this.data.tick_ns)),
      inspectorSection("Slowest calls", ...linkList(links))];
  }
}

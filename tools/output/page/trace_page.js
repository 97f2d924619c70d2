// The page for one trace. It joins the shell, the timeline and, if there is one, the server.

class TracePage {
  /** @param {TraceData} data */
  constructor(data) {
    const tables = new TraceTables(data);
    const server = data.served && new Server();
    this.tables = tables;
    /** @type {Shell} */
    this.shell = new Shell(tables.functions, data.omitted_functions, tables.clocks, this);
    /** @type {Switch<Direction>} */
    this.direction = new Switch("flame-modes", [["down", "Top down"], ["up", "Bottom up"]], "down",
      () => this.showFlame());
    /** @type {[string, string][]} */
    const views = [["flame", "Flame graph"], ["timeline", "Timeline"]];
    this.views = new Switch("views", views.slice(0, data.facts.has_wall ? 2 : 1), "flame",
      () => this.showView());
    this.range = new TimeRange(data.served ?? tables.span, tables.span,
      (isGradual) => this.showRange(isGradual));
    /** @type {RangeLoader | undefined} */
    this.loader = server && new RangeLoader(server, this.range, tables, (next) => this.load(next));
    this.range.addToAddress(() => Boolean(this.loader?.follow_ns));
    this.source = server && new SourcePanel(server);
    this.timeline = new Timeline(this.shell, this.range, tables);
    new TimelineInput(this.timeline);
    bindKeys(document.body, {
      f: () => this.goTo("flame"),
      t: () => this.goTo("timeline"),
      b: () => this.direction.chooseNext(),
    });
    document.body.classList.toggle("served", server !== undefined);
    this.showView();
    this.showSummary();
    this.shell.start();
  }

  /** @param {TraceTables} tables */
  load(tables) {
    this.tables = tables;
    this.timeline.use(tables);
    this.showSummary();
    this.shell.load(tables.functions, tables.data.omitted_functions);
  }

  /** @param {boolean} isGradual */
  showRange(isGradual) {
    this.loader?.load(isGradual);
    this.timeline.use(this.loader?.nearest() ?? this.tables);
    this.timeline.draw();
  }

  /** @param {string} view */
  goTo(view) {
    this.views.choose(view);
    byId(view).focus();
  }

  showView() {
    const isTimeline = this.views.value === "timeline";
    byId("flame-view").hidden = isTimeline;
    byId("timeline-view").hidden = !isTimeline;
    // Without a server, the range moves only the timeline.
    byId("range").hidden = !(isTimeline || (this.loader && this.tables.facts.has_wall));
    this.timeline.draw();
  }

  showSummary() {
    const {facts, data, trees: {down: [all]}} = this.tables;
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
    const remarks = [data.samples_notice, data.idle_notice, data.unsplit_notice];
    showNotices([...noticesOf(facts), ...remarks.flatMap((text) => text ?? []),
      ...this.widerNotices()]);
  }

  /** A short range may have too few calls to show what makes every figure of the trace doubtful. */
  widerNotices() {
    /** @param {string} notice */
    const kindOf = (notice) => notice.replace(/\d[\d.,]*( [num]?s\b)?/g, "");
    const own = this.tables.facts.notices.map(kindOf);
    return (this.loader?.widest.facts.notices ?? []).filter((text) => !own.includes(kindOf(text)))
      .map((text) => `Whole trace. ${text}`);
  }

  showFlame() {
    const [direction, clock] = [this.direction.value, this.shell.clock.value];
    this.shell.flame.show(traceFlame(this.tables, direction, clock));
    showFlameKey(this.tables, direction, clock);
  }

  // The rest is what the shell asks of a page.

  showClock() {
    const {tables} = this;
    const clock = this.shell.clock.value;
    this.showFlame();
    this.shell.table.show(traceColumns(tables, clock),
      tables.facts.has_wall ? SELF_TITLES[clock] : "Calls",
      sentences(tables.scope(), sharesNote(tables.facts, clock)));
  }

  highlight() {
    if (this.timeline.call?.key !== this.shell.wantedKey) this.timeline.setCall(undefined);
    this.timeline.draw();
  }

  /** @param {number} step */
  goToMatch(step) {
    if (this.views.value === "flame") return this.shell.flame.goToMatch(step);
    return this.timeline.goToMatch(step);
  }

  zoomOut() {
    if (this.views.value === "flame") return this.shell.flame.zoomTo(0);
    this.timeline.setCall(undefined);
    this.shell.inspect();
    this.range.set(this.range.extent);
  }

  /** @param {number} row */
  inspect(row) {
    const {tables, timeline} = this;
    const identity = tables.functions[row];
    const call = timeline.call?.key === identity.key && timeline.call;
    return [
      timesSection(tables, row),
      ...(call ? callSections(call, identity, tables.facts.has_cpu) : []),
      // Time by line costs the server a walk, so it waits until the user has chosen a function.
      ...(this.source && this.shell.wantedKey ? [this.source.section(identity, tables.span)] : []),
      ...waitSections(tables, row),
      ...edgeSections(tables, row, this.shell),
      ...durationSections(tables, row, (slow) => {
        this.goTo("timeline");
        timeline.reveal(slow, tables);
        timeline.fitCall();
      }),
    ];
  }
}

// The timeline: what it shows, which call is chosen, and what lies at a point.

class Timeline {
  /** @param {Shell} shell @param {TimeRange} range @param {TraceTables} tables */
  constructor(shell, range, tables) {
    this.shell = shell;
    this.range = range;
    this.tables = this.firstTables = tables;
    this.element = byId("timeline");
    this.canvas = /** @type {HTMLCanvasElement} */ (byId("timeline-canvas"));
    this.layout = new LaneLayout(tables.lanes, () => this.draw());
    /** @type {ChosenCall | undefined} */
    this.call = undefined;
    /** @type {CallPlace | undefined} Where that was last drawn. */
    this.place = undefined;
    /** @type {Span | undefined} The range that is being dragged out. */
    this.dragged = undefined;
    this.contentHeight = this.layout.expandedHeight;
    this.seeksCall = false;
    /** @type {{matcher: unknown, tables: TraceTables}} Where the search's matches are sought. */
    this.search = {matcher: undefined, tables};
    this.element.onscroll = () => this.draw();
    new ResizeObserver(() => this.draw()).observe(this.element);
    new MutationObserver(() => this.draw()).observe(document.documentElement, {attributes: true});
    this.showLegend();
    this.addToAddress();
  }

  addToAddress() {
    address.add("call", {
      get: () => {
        const spot = this.call?.spot;
        return spot ? [spot.thread, spot.depth, spot.start_ns, spot.length_ns].join() : "";
      },
      set: (text) => {
        const [thread, depth, start_ns, length_ns] = integersOf(text, 4) ?? [];
        const key = this.shell.wantedKey;
        this.setCall(length_ns >= 0 ?
          new ChosenCall(key, {thread, depth, start_ns, length_ns}) : undefined);
        this.shell.inspect();
      },
    });
  }

  showLegend() {
    const {facts, lanes, hasRegions} = this.tables;
    showLegend("timeline-legend", [
      ...(facts.has_cpu ? [["running", "Running"], ["waiting", "Waiting"]] : []),
      ...(lanes.some((lane) => lane.paused_ns) ? [["paused", "Paused"]] : []),
      ...(hasRegions ? [["region", "Region"]] : []),
      ...(lanes.some((lane) => lane.marks.length) ? [["mark", "Mark"]] : [])]);
  }

  /** @param {TraceTables} tables */
  use(tables) {
    if (tables === this.tables) return;
    // A call that had no slice may now have one, on another level.
    this.seeksCall ||= this.place !== undefined && !this.place.slice;
    this.tables = tables;
    this.call?.learnFrom(tables);
    this.showLegend();
  }

  get plotWidth() {
    return this.element.clientWidth - 2 * TIMELINE_MARGIN;
  }

  /** @param {ChosenCall | undefined} call */
  setCall(call) {
    this.call = call;
    this.seeksCall = call !== undefined;
    call?.learnFrom(this.tables);
    // The first tables may hold all of a call that the others cut.
    call?.learnFrom(this.firstTables);
  }

  /** @param {Slice} call @param {TraceTables} tables those that it is from */
  choose(call, tables = this.tables) {
    const {key} = tables.functions[call.row];
    const chosen = new ChosenCall(key, call);
    chosen.learnFrom(tables);
    this.setCall(chosen);
    this.shell.chooseKey(key);
  }

  /**
   * Chooses a call, and opens its lane if need be.
   * @param {Slice} call @param {TraceTables} tables
   */
  reveal(call, tables = this.tables) {
    const {layout} = this;
    const lane = this.tables.laneOf(call.thread);
    if (lane && !layout.shown.includes(lane)) layout.search("");
    if (!layout.isExpanded(call.thread)) layout.toggle(call.thread);
    this.choose(call, tables);
  }

  fitCall() {
    if (this.call) this.range.fit(this.call.span);
  }

  /**
   * Goes to the next call that matches the search, longest first. Returns false if there is none.
   * @param {number} step
   */
  goToMatch(step) {
    // Zooming to a match loads other tables, which lack the other matches.
    const {matcher} = this.shell;
    if (matcher !== this.search.matcher) this.search = {matcher, tables: this.tables};
    const {tables} = this.search;
    const matches = tables.lanes.flatMap((lane) => lane.levels.flat())
      .filter(({row}) => this.shell.matches(tables.functions[row]))
      .sort((a, b) => b.length_ns - a.length_ns);
    if (!matches.length) return false;
    this.reveal(nextInRing(matches, this.call?.placeIn(tables)?.slice, step), tables);
    this.fitCall();
    return true;
  }

  /** Scrolls the chosen call into view, and the timeline out from behind the inspector. */
  scrollToCall() {
    if (!this.place) return;
    const {lane, level} = this.place;
    const {scrollTop, clientHeight} = this.element;
    const y = lane.top + lane.slicesTop + level * SLICE_HEIGHT;
    if (y < scrollTop + RULER_HEIGHT || y + SLICE_HEIGHT > scrollTop + clientHeight) {
      this.element.scrollTop = Math.max(lane.top - RULER_HEIGHT, y - clientHeight / 2);
    }
    this.element.scrollIntoView({block: "nearest"});
    this.seeksCall = false;
  }

  /** @param {number} x from the canvas's left */
  timeAt(x) {
    const {start_ns, length_ns} = this.range.view;
    return start_ns + length_ns * (x - TIMELINE_MARGIN) / this.plotWidth;
  }

  /**
   * @param {MouseEvent} event
   * @returns {{lane?: Lane, isTitle?: boolean, wait?: Wait, mark?: Mark, slice?: Slice}}
   */
  find(event) {
    const fromTop = event.offsetY + this.element.scrollTop;
    const lane = this.layout.shown.find(({top, height}) => fromTop < top + height);
    if (!lane || event.offsetY < RULER_HEIGHT) return {};
    const y = fromTop - lane.top;
    const pixel = this.range.view.length_ns / this.plotWidth;
    const time = this.timeAt(event.offsetX);
    const level = Math.floor((y - lane.slicesTop) / SLICE_HEIGHT);
    if (y < TITLE_HEIGHT) return {lane, isTitle: true};
    if (y < lane.marksTop) return {lane, wait: spanNear(lane.waits, time, pixel)};
    if (y < lane.slicesTop) return {lane, mark: spanNear(lane.marks, time, 6 * pixel)};
    if (level >= lane.shownLevels) return {};
    return {lane, slice: spanNear(lane.levels[level] ?? [], time, pixel)};
  }

  /** @param {MouseEvent} event @returns {Tip | undefined} */
  tip(event) {
    const {facts, functions} = this.tables;
    const {wait, mark, slice} = this.find(event);
    /** @param {Span} span */
    const when = (span) => ["At", formatMoment(span.start_ns, this.range.view.length_ns / 1000)];
    if (slice) {
      return {title: functions[slice.row].label + (slice.values ?? ""),
        lines: callLines(slice, facts.has_cpu)};
    }
    if (mark) {
      const others = mark.count > 1 ? [["Marks here", formatCount(mark.count)]] : [];
      return {title: mark.text, lines: [when(mark), ...others]};
    }
    return wait && {title: wait.paused_ns > wait.wait_ns ? "Paused" : "Waiting",
      lines: [["For", formatTime(Math.max(wait.wait_ns, wait.paused_ns))],
        ...(facts.splits_waits && wait.wait_ns > wait.paused_ns ?
          [["Blocked", formatTime(wait.wait_ns - wait.runnable_ns)],
            ["Runnable", formatTime(wait.runnable_ns)]] : []),
        ["Within", formatTime(wait.length_ns)], when(wait)]};
  }

  draw() {
    this.place = this.call?.known && this.call.placeIn(this.tables);
    this.layout.arrange(this.tables.lanes, this.place);
    // The card only grows, so that it does not jump with every range.
    this.contentHeight = Math.max(this.contentHeight, this.layout.height);
    byId("timeline-view").style.setProperty("--content-height", `${this.contentHeight}px`);
    byId("timeline-extent").style.height = `max(100%, ${this.layout.height}px)`;
    if (this.plotWidth <= 0) return;
    this.showTexts();
    if (this.seeksCall) this.scrollToCall();
    new TimelinePainter(this).paint();
  }

  showTexts() {
    const {data, lanes} = this.tables;
    const {slice_ns_min, wait_cell_ns, mark_cell_ns, depth_limit, omitted_threads} = data.timeline;
    const {shown} = this.layout;
    const isZoomed = this.range.view.length_ns < this.range.extent.length_ns;
    const reductions = sentences(
      slice_ns_min > 0 && `Calls shorter than ${formatTime(slice_ns_min)} are left out.`,
      wait_cell_ns > 1 && `Waits within ${formatTime(wait_cell_ns)} are joined.`,
      mark_cell_ns > 1 && `Marks within ${formatTime(mark_cell_ns)} are joined.`);
    const offersCommand = reductions !== "" && isZoomed && !data.served;
    showText("timeline-status", sentences(`${formatTime(this.range.view.length_ns)} in view.`,
      shown.length < lanes.length &&
        `${formatCount(shown.length)} of ${quantity(lanes.length, "thread")}.`));
    showText("timeline-note", sentences("Widths include the tracer's cost.",
      depth_limit > 0 && `Calls more than ${depth_limit} deep are left out.`,
      omitted_threads > 0 && `Left out: the ${quantity(omitted_threads, "shortest thread")}.`,
      reductions,
      reductions !== "" && (data.served ? "Zoom in to see more." :
        isZoomed ? "For more here, run:" : "Zoom in to get the command that shows more.")));
    byId("timeline-offer").hidden = !offersCommand;
    showText("timeline-command", offersCommand ? commandFor(data, this.range.view) : "");
  }
}

/**
 * The command that writes a page of one range, into a file of its own.
 * @param {TraceData} data @param {Span} span
 */
function commandFor({command, quoted_name}, span) {
  const [from, to] = [span.start_ns, endOf(span)].map(formatArgument);
  return `${command.join(" ")} --from ${from} --to ${to} -o ${quoted_name}.${from}-${to}.html`;
}

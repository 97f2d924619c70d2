// The timeline: zooming, panning, and what lies under the pointer.

const VIEW_NS_MIN = 100;
const DRAG_PIXELS_MIN = 4;
/** Several threads start collapsed if they would be higher than this. */
const EXPANDED_HEIGHT_MAX = 600;

class Timeline {
  /** @param {Shell} shell @param {TimelineData} data @param {Facts} facts */
  constructor(shell, data, facts) {
    this.shell = shell;
    this.data = data;
    this.hasCpu = facts.has_cpu;
    this.splitsWaits = facts.splits_waits;
    this.lanes = makeLanes(data, facts);
    this.element = byId("timeline");
    this.canvas = /** @type {HTMLCanvasElement} */ (byId("timeline-canvas"));
    /** @type {Span} */
    this.view = data;
    this.height = 0;
    this.listenToPointer();
    this.listenToKeys();
    this.element.onscroll = () => this.draw();
    new ResizeObserver(() => this.draw()).observe(this.element);
    new MutationObserver(() => this.draw()).observe(document.documentElement, {attributes: true});
    showLegend("timeline-legend", [
      ...(this.hasCpu ? [["running", "Running"], ["waiting", "Waiting"]] : []),
      ...(this.lanes.some((lane) => lane.paused_ns) ? [["paused", "Paused"]] : []),
      ...(shell.identities.some(({kind}) => kind === "region") ? [["region", "Region"]] : []),
      ...(this.lanes.some((lane) => lane.marks.length) ? [["mark", "Mark"]] : [])]);
    this.expand(this.lanes, true);
    const {height} = this;
    byId("timeline-view").style.setProperty("--content-height", `${height}px`);
    this.expand(this.lanes, this.lanes.length === 1 || height <= EXPANDED_HEIGHT_MAX);
  }

  listenToPointer() {
    let [pressedAt, lastX] = [0, 0];
    this.canvas.onpointerdown = (event) => {
      pressedAt = lastX = event.clientX;
      this.canvas.setPointerCapture(event.pointerId);
    };
    this.canvas.onpointermove = (event) => {
      if (!this.canvas.hasPointerCapture(event.pointerId)) return;
      this.pan((lastX - event.clientX) / this.plotWidth);
      lastX = event.clientX;
    };
    this.canvas.onclick = (event) => {
      if (Math.abs(event.clientX - pressedAt) >= DRAG_PIXELS_MIN) return;
      const {lane, isTitle, slice} = this.find(event);
      if (lane && isTitle) this.expand([lane], !lane.isExpanded);
      if (slice) this.shell.choose(slice.row);
    };
    this.canvas.ondblclick = (event) => {
      const {slice} = this.find(event);
      if (slice) this.zoomTo(slice);
    };
    this.canvas.addEventListener("wheel", (event) => {
      if (event.ctrlKey || event.metaKey) {
        this.zoom(1.005 ** event.deltaY, (event.offsetX - TIMELINE_MARGIN) / this.plotWidth);
      } else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
        this.pan(event.deltaX / this.plotWidth);
      } else {
        return;
      }
      event.preventDefault();
    }, {passive: false});
    attachTips(this.canvas, (event) => this.tip(event));
  }

  listenToKeys() {
    byId("timeline-in").onclick = () => this.zoom(0.5);
    byId("timeline-out").onclick = () => this.zoom(2);
    byId("timeline-reset").onclick = () => this.setView(this.data);
    bindKeys(byId("timeline-view"), {
      "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      "ArrowLeft": () => this.pan(-0.2),
      "ArrowRight": () => this.pan(0.2),
      "e": () => this.expand(this.lanes, !this.lanes.every((lane) => lane.isExpanded)),
    });
  }

  get plotWidth() {
    return this.element.clientWidth - 2 * TIMELINE_MARGIN;
  }

  /** @param {Span} wanted */
  setView(wanted) {
    const length_ns = Math.min(Math.max(wanted.length_ns, VIEW_NS_MIN), this.data.length_ns);
    const start_ns = clamp(wanted.start_ns, this.data.start_ns, endOf(this.data) - length_ns);
    this.view = {start_ns, length_ns};
    this.draw();
  }

  /** @param {number} factor @param {number} anchor the fraction of the view that stays in place */
  zoom(factor, anchor = 0.5) {
    const length_ns = Math.max(this.view.length_ns * factor, VIEW_NS_MIN);
    const start_ns = this.view.start_ns + anchor * (this.view.length_ns - length_ns);
    this.setView({start_ns, length_ns});
  }

  /** @param {number} fraction of the view */
  pan(fraction) {
    const {start_ns, length_ns} = this.view;
    this.setView({start_ns: start_ns + fraction * length_ns, length_ns});
  }

  /** @param {Span} span */
  zoomTo({start_ns, length_ns}) {
    this.setView({start_ns: start_ns - length_ns / 10, length_ns: length_ns * 1.2});
  }

  /** @param {number} thread */
  laneOf(thread) {
    return this.lanes.find((lane) => lane.thread.thread === thread);
  }

  /**
   * Brings a call into view, or its callers if the call was too short to be in the data.
   * @param {SlowCall} call
   */
  reveal(call) {
    const lane = this.laneOf(call.thread);
    if (!lane) return;
    const level = lane.levels.findIndex((slices) => {
      const slice = spanNear(slices, call.start_ns + call.length_ns / 2, 0);
      return !slice || (slice.row === call.row && slice.start_ns >= call.start_ns);
    });
    const y = lane.slicesTop + (level < 0 ? lane.levels.length : level) * SLICE_HEIGHT;
    this.expand([lane], true);
    this.element.scrollTop =
      lane.top - RULER_HEIGHT + Math.max(y - this.element.clientHeight / 2, 0);
    this.zoomTo(call);
  }

  /** @param {Lane[]} lanes @param {boolean} isExpanded */
  expand(lanes, isExpanded) {
    for (const lane of lanes) lane.isExpanded = isExpanded;
    this.height = RULER_HEIGHT;
    for (const lane of this.lanes) {
      lane.top = this.height;
      this.height += lane.height;
    }
    byId("timeline-extent").style.height = `max(100%, ${this.height}px)`;
    this.draw();
  }

  /**
   * @param {MouseEvent} event
   * @returns {{lane?: Lane, isTitle?: boolean, wait?: Wait, mark?: Mark, slice?: Slice}}
   */
  find(event) {
    const fromTop = event.offsetY + this.element.scrollTop;
    const lane = this.lanes.find(({top, height}) => fromTop < top + height);
    if (!lane || event.offsetY < RULER_HEIGHT) return {};
    const y = fromTop - lane.top;
    const pixel = this.view.length_ns / this.plotWidth;
    const time = this.view.start_ns + (event.offsetX - TIMELINE_MARGIN) * pixel;
    const level = Math.floor((y - lane.slicesTop) / SLICE_HEIGHT);
    if (y < TITLE_HEIGHT) return {lane, isTitle: true};
    if (y < lane.marksTop) return {lane, wait: spanNear(lane.waits, time, pixel)};
    if (y < lane.slicesTop) return {lane, mark: spanNear(lane.marks, time, 6 * pixel)};
    return level < lane.shownLevels ? {lane, slice: spanNear(lane.levels[level], time, pixel)} : {};
  }

  /** @param {MouseEvent} event @returns {Tip | undefined} */
  tip(event) {
    const {wait, mark, slice} = this.find(event);
    /** @param {Span} span */
    const when = (span) => ["At", formatMoment(span.start_ns, this.view.length_ns / 1000)];
    if (slice) {
      const {name} = this.shell.identities[slice.row];
      return {title: name + (slice.values ?? ""),
        lines: [...timeLines(slice, this.hasCpu), when(slice)]};
    }
    if (mark) {
      const others = mark.count > 1 ? [["Marks here", formatCount(mark.count)]] : [];
      return {title: mark.text, lines: [when(mark), ...others]};
    }
    return wait && {title: wait.paused_ns > wait.wait_ns ? "Paused" : "Waiting",
      lines: [["For", formatTime(Math.max(wait.wait_ns, wait.paused_ns))],
        ...(this.splitsWaits && wait.wait_ns > wait.paused_ns ?
          [["Blocked", formatTime(wait.wait_ns - wait.runnable_ns)],
            ["Runnable", formatTime(wait.runnable_ns)]] : []),
        ["Within", formatTime(wait.length_ns)], when(wait)]};
  }

  draw() {
    const {clientWidth, clientHeight} = this.element;
    const context = this.canvas.getContext("2d");
    if (!context || this.plotWidth <= 0) return;
    this.canvas.width = clientWidth * devicePixelRatio;
    this.canvas.height = clientHeight * devicePixelRatio;
    this.canvas.style.cssText = `width: ${clientWidth}px; height: ${clientHeight}px`;
    context.scale(devicePixelRatio, devicePixelRatio);
    new TimelinePainter(context, this).paint();
    const step = this.view.length_ns / 100;
    byId("timeline-status").textContent =
      `${formatMoment(this.view.start_ns, step)} to ${formatMoment(endOf(this.view), step)}`;
    byId("timeline-note").textContent = this.note();
  }

  note() {
    const {slice_ns_min, wait_cell_ns, mark_cell_ns, depth_limit, omitted_threads} = this.data;
    const [from, to] = [this.view.start_ns, endOf(this.view)].map((time) =>
      formatMoment(time, this.view.length_ns / 1000).replace(" ", "").replace("µ", "u"));
    const reductions = sentences(
      slice_ns_min > 1 && `Calls shorter than ${formatTime(slice_ns_min)} are left out.`,
      wait_cell_ns > 1 && `Waits within ${formatTime(wait_cell_ns)} are joined.`,
      mark_cell_ns > 1 && `Marks within ${formatTime(mark_cell_ns)} are joined.`);
    return sentences(reductions,
      reductions !== "" && (this.view.length_ns < this.data.length_ns ?
        `For more here, run “dwell view --from ${from} --to ${to}”.` :
        "Zoom in to get the command that shows more."),
      depth_limit > 0 && `Calls more than ${depth_limit} deep are left out.`,
      omitted_threads > 0 && `Left out: the ${quantity(omitted_threads, "shortest thread")}.`,
      "Widths include the tracer's cost.");
  }
}

/** @param {Times} times @param {boolean} hasCpu */
function timeLines(times, hasCpu) {
  const clocks = /** @type {Clock[]} */ (hasCpu ? ["wall", "cpu", "wait"] : ["wall"]);
  return clocks.map((clock) => [CLOCK_NAMES[clock], formatTime(timeOf(clock, times))]);
}

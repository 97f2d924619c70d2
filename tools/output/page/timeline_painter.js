// Paints the visible part of the timeline on its canvas. Each repaint makes a new painter.

const TIMELINE_MARGIN = 10;
const TICK_SPACING_MIN = 90;
const CUT_SIGN_WIDTH = 10;

class TimelinePainter {
  /** @param {Timeline} timeline */
  constructor(timeline) {
    this.context = /** @type {CanvasRenderingContext2D} */ (timeline.canvas.getContext("2d"));
    this.timeline = timeline;
    this.tables = timeline.tables;
    this.view = timeline.range.view;
    this.chosenKey = timeline.shell.identities[timeline.shell.chosen]?.key ??
      timeline.shell.wantedKey;
    this.width = timeline.element.clientWidth;
    this.height = timeline.element.clientHeight;
    this.scale = (this.width - 2 * TIMELINE_MARGIN) / this.view.length_ns;
    this.style = getComputedStyle(document.documentElement);
    /** @type {Record<string, string>} */
    this.colours = {};
    this.font = `11.5px ${this.style.getPropertyValue("--sans")}`;
  }

  paint() {
    const {canvas, element, layout, dragged} = this.timeline;
    canvas.width = this.width * devicePixelRatio;
    canvas.height = this.height * devicePixelRatio;
    canvas.style.cssText = `width: ${this.width}px; height: ${this.height}px`;
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.font = this.font;
    this.context.textBaseline = "middle";
    const ticks = this.ticks();
    for (const {x} of ticks) this.box("line", x, 0, 1, this.height);
    for (const lane of layout.shown) {
      const top = lane.top - element.scrollTop;
      if (top < this.height && top + lane.height > 0) this.paintLane(lane, top);
    }
    this.veil("paused", this.view.start_ns, this.tables.span.start_ns);
    this.veil("paused", endOf(this.tables.span), endOf(this.view));
    this.paintRuler(ticks);
    if (dragged) this.veil("waiting", dragged.start_ns, endOf(dragged));
  }

  /**
   * Tints a stretch of time: one that is being selected, or one that is not loaded yet.
   * @param {string} colour @param {number} from_ns @param {number} to_ns
   */
  veil(colour, from_ns, to_ns) {
    if (to_ns <= from_ns) return;
    this.context.globalAlpha = 0.3;
    this.box(colour, this.x(from_ns), 0, this.x(to_ns) - this.x(from_ns), this.height);
    this.context.globalAlpha = 1;
  }

  /** @param {{x: number, label: string}[]} ticks */
  paintRuler(ticks) {
    this.box("card", 0, 0, this.width, RULER_HEIGHT);
    this.box("line", 0, RULER_HEIGHT - 1, this.width, 1);
    for (const {x, label} of ticks) {
      this.box("line", x, 4, 1, RULER_HEIGHT - 4);
      if (this.context.measureText(label).width < this.width - x - 5) {
        this.text("muted", label, x + 5, RULER_HEIGHT / 2);
      }
    }
  }

  /**
   * The x coordinate of a time, clamped to the view.
   * @param {number} time
   */
  x(time) {
    return TIMELINE_MARGIN + clamp(time - this.view.start_ns, 0, this.view.length_ns) * this.scale;
  }

  /** @param {string} name */
  colour(name) {
    return (this.colours[name] ??= this.style.getPropertyValue(`--${name}`));
  }

  /**
   * @param {string} colour @param {number} x @param {number} y
   * @param {number} width @param {number} height
   */
  box(colour, x, y, width, height) {
    this.context.fillStyle = this.colour(colour);
    this.context.fillRect(x, y, width, height);
  }

  /**
   * Cuts the text to fit, and returns where it ends. A name keeps its end, which tells most.
   * @param {string} colour @param {string} text @param {number} x @param {number} y
   */
  text(colour, text, x, y, room = Infinity, isName = false) {
    const {width} = this.context.measureText(text);
    const letters = Math.floor(text.length * room / width) - 2;
    const cut = isName ? `…${text.slice(-letters)}` : `${text.slice(0, letters)}…`;
    this.context.fillStyle = this.colour(colour);
    if (width <= room) this.context.fillText(text, x, y);
    else if (letters > 1) this.context.fillText(cut, x, y, room);
    return x + width;
  }

  ticks() {
    const least = Math.max(TICK_SPACING_MIN / this.scale, 1);
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = decade * ([1, 2, 5].find((digit) => digit * decade >= least) ?? 10);
    const first = Math.ceil(this.view.start_ns / step);
    return Array.from({length: Math.floor(endOf(this.view) / step) - first + 1}, (_, i) => {
      const time = (first + i) * step;
      return {x: Math.round(this.x(time)), label: formatMoment(time, step)};
    });
  }

  /** @template {Span} T @param {T[]} spans */
  inView(spans) {
    const last = firstReaching(spans, endOf(this.view));
    return spans.slice(firstReaching(spans, this.view.start_ns), last + 1)
      .filter((span) => span.start_ns <= endOf(this.view));
  }

  /** @param {Lane} lane @param {number} top */
  paintLane(lane, top) {
    this.paintTitle(lane, top + TITLE_HEIGHT / 2 + 1);
    this.paintStrip(lane, top + TITLE_HEIGHT);
    if (lane.showsMarks) this.paintMarks(lane, top + lane.marksTop);
    for (let level = 0; level < Math.min(lane.shownLevels, lane.levels.length); level++) {
      const y = top + lane.slicesTop + level * SLICE_HEIGHT;
      if (y > -SLICE_HEIGHT && y < this.height) this.paintSlices(lane.levels[level], y);
    }
    if (lane === this.timeline.place?.lane) this.paintCall(this.timeline.place, top);
    this.box("line", 0, top + lane.height - 1, this.width, 1);
  }

  /** @param {Lane} lane @param {number} y */
  paintTitle(lane, y) {
    const hidden = lane.levels.length - lane.shownLevels;
    const {has_cpu, splits_waits} = this.tables.facts;
    const recorded_ns = Math.max(lane.thread.length_ns - lane.paused_ns, 1);
    const waiting = lane.wait_ns / recorded_ns;
    const runnable = splits_waits ? lane.runnable_ns / recorded_ns : 0;
    const arrow = hidden > 0 ? "▸ " : "▾ ";
    const part = runnable >= 0.01 ? `, including ${formatPercent(runnable)} runnable` : "";
    const remarks = [lane.remark, has_cpu && `${formatPercent(waiting)} waiting${part}`,
      hidden > 0 && quantity(hidden, "more level")].filter(Boolean).join(" · ");
    this.context.font = `600 ${this.font}`;
    const x = this.text("ink", arrow + lane.thread.name, TIMELINE_MARGIN, y);
    this.context.font = this.font;
    this.text("muted", remarks, x + 8, y);
  }

  /**
   * Each column of pixels is shared out between running, waiting and being paused.
   * @param {Lane} lane @param {number} y
   */
  paintStrip(lane, y) {
    const left = this.x(lane.thread.start_ns);
    const waiting = new Float32Array(this.width);
    const paused = new Float32Array(this.width);
    for (const wait of this.inView(lane.waits)) {
      const [start, end] = [this.x(wait.start_ns), this.x(endOf(wait))];
      for (let x = Math.floor(start); x < end; x++) {
        const part = (Math.min(end, x + 1) - Math.max(start, x)) / wait.length_ns;
        waiting[x] += part * wait.wait_ns;
        paused[x] += part * wait.paused_ns;
      }
    }
    this.box(this.tables.facts.has_cpu ? "running" : "neutral", left, y,
      this.inView([lane.thread]).length && Math.max(this.x(endOf(lane.thread)) - left, 1),
      STRIP_HEIGHT);
    for (let x = 0; x < this.width; x++) {
      if (waiting[x]) this.box("waiting", x, y, 1, Math.min(waiting[x], 1) * STRIP_HEIGHT);
      if (paused[x]) this.box("paused", x, y + STRIP_HEIGHT, 1, -paused[x] * STRIP_HEIGHT);
    }
  }

  /** @param {Lane} lane @param {number} y */
  paintMarks(lane, y) {
    const marks = this.inView(lane.marks);
    marks.forEach((mark, i) => {
      const x = Math.round(this.x(mark.start_ns));
      const next = i + 1 < marks.length ? this.x(marks[i + 1].start_ns) : this.width;
      this.box("mark", x, y + 2, 1, SLICE_HEIGHT - 3);
      this.box("mark", x, y + 2, 5, 6);
      if (next - x > LABEL_WIDTH_MIN) {
        this.text("mark", mark.text, x + 8, y + SLICE_HEIGHT / 2, next - x - 10);
      }
    });
  }

  /** @param {Slice[]} slices @param {number} y */
  paintSlices(slices, y) {
    let paintedTo = 0;
    for (const slice of this.inView(slices)) {
      const start = Math.round(this.x(slice.start_ns));
      const left = Math.max(start, paintedTo);
      // A call that is shorter than a clock tick has no length.
      const right = Math.max(Math.ceil(this.x(endOf(slice))), start + 1);
      if (right <= left) continue;
      this.paintSlice(slice, this.tables.functions[slice.row], left, y,
        right - left > 3 ? right - left - 1 : right - left);
      paintedTo = right;
    }
  }

  /**
   * @param {Slice} slice @param {Identity} identity
   * @param {number} x @param {number} y @param {number} width
   */
  paintSlice(slice, identity, x, y, width) {
    const {shell} = this.timeline;
    const isMatch = shell.matches(identity);
    const ink = isMatch ? "frame-ink" : "dim-ink";
    const colour = frameColour(identity, slice.wait_ns > slice.length_ns / 2);
    const middle = y + SLICE_HEIGHT / 2;
    this.box(isMatch ? colour : "neutral", x, y, width, SLICE_HEIGHT - 1);
    if (identity.key === this.chosenKey) this.box("ink", x, y + SLICE_HEIGHT - 3, width, 2);
    if (width <= LABEL_WIDTH_MIN) return;
    const before = slice.cuts & LACKS_START ? CUT_SIGN_WIDTH : 0;
    const after = slice.cuts & LACKS_END ? CUT_SIGN_WIDTH : 0;
    if (before) this.text(ink, "«", x + 3, middle);
    if (after) this.text(ink, "»", x + width - after, middle);
    const room = width - 7 - before - after;
    this.text(ink, labelWithin(identity, room), x + 4 + before, middle, room, true);
  }

  /**
   * Outlines the chosen call, and first paints it if the timeline has no slice for it.
   * @param {CallPlace} place @param {number} top
   */
  paintCall({lane, level, slice, missing}, top) {
    const {context} = this;
    const call = slice ?? this.timeline.call?.known;
    const identity = this.timeline.shell.identities[this.timeline.shell.chosen];
    if (!call || level >= lane.shownLevels || overlapOf(call, this.view) < 0) return;
    const x = Math.round(this.x(call.start_ns));
    const width = Math.max(Math.ceil(this.x(endOf(call))) - x - 1, 3);
    const y = top + lane.slicesTop + level * SLICE_HEIGHT;
    if (!slice && identity) this.paintSlice(call, identity, x, y, width);
    context.strokeStyle = this.colour("ink");
    context.lineWidth = 2;
    context.strokeRect(x, y, width, SLICE_HEIGHT - 1);
    if (!missing) return;
    this.text("muted", `⋮ ${quantity(missing, "caller")} left out`, x + 4, y - SLICE_HEIGHT / 2);
  }
}

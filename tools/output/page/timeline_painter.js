// Paints the visible part of the timeline on its canvas. Each repaint makes a new painter.

const TIMELINE_MARGIN = 10;
const TICK_SPACING_MIN = 90;

class TimelinePainter {
  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Timeline} timeline
   */
  constructor(context, timeline) {
    this.context = context;
    this.timeline = timeline;
    this.view = timeline.view;
    this.width = timeline.element.clientWidth;
    this.height = timeline.element.clientHeight;
    this.scale = (this.width - 2 * TIMELINE_MARGIN) / this.view.length_ns;
    this.style = getComputedStyle(document.documentElement);
    /** @type {Record<string, string>} */
    this.colours = {};
    this.font = `11.5px ${this.style.getPropertyValue("--sans")}`;
  }

  paint() {
    const {lanes, element} = this.timeline;
    this.context.font = this.font;
    this.context.textBaseline = "middle";
    const ticks = this.ticks();
    for (const {x} of ticks) this.box("line", x, 0, 1, this.height);
    for (const lane of lanes) {
      const top = lane.top - element.scrollTop;
      if (top < this.height && top + lane.height > 0) this.paintLane(lane, top);
    }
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
   * Cuts the text to fit, and returns where it ends.
   * @param {string} colour @param {string} text @param {number} x @param {number} y
   */
  text(colour, text, x, y, room = Infinity) {
    const {width} = this.context.measureText(text);
    const letters = Math.floor(text.length * room / width) - 2;
    this.context.fillStyle = this.colour(colour);
    if (width <= room) this.context.fillText(text, x, y);
    else if (letters > 1) this.context.fillText(`${text.slice(0, letters)}…`, x, y, room);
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
    this.paintMarks(lane, top + lane.marksTop);
    for (let level = 0; level < lane.shownLevels; level++) {
      const y = top + lane.slicesTop + level * SLICE_HEIGHT;
      if (y > -SLICE_HEIGHT && y < this.height) this.paintSlices(lane.levels[level], y);
    }
    this.box("line", 0, top + lane.height - 1, this.width, 1);
  }

  /** @param {Lane} lane @param {number} y */
  paintTitle(lane, y) {
    const hidden = lane.levels.length - lane.shownLevels;
    const recorded_ns = Math.max(lane.thread.length_ns - lane.paused_ns, 1);
    const waiting = lane.wait_ns / recorded_ns;
    const runnable = this.timeline.splitsWaits ? lane.runnable_ns / recorded_ns : 0;
    const arrow = lane.levels.length <= COLLAPSED_LEVELS ? "" : hidden ? "▸ " : "▾ ";
    const remarks = [lane.remark, this.timeline.hasCpu && `${formatPercent(waiting)} waiting`,
      runnable >= 0.01 && `${formatPercent(runnable)} runnable`,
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
    this.box(this.timeline.hasCpu ? "running" : "neutral", left, y,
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
    const {shell} = this.timeline;
    let paintedTo = 0;
    for (const slice of this.inView(slices)) {
      const left = Math.max(Math.round(this.x(slice.start_ns)), paintedTo);
      const right = Math.ceil(this.x(endOf(slice)));
      if (right <= left) continue;
      const width = right - left > 3 ? right - left - 1 : right - left;
      const identity = shell.identities[slice.row];
      const isMatch = shell.matches(slice.row);
      const colour = frameColour(identity, slice.wait_ns > slice.length_ns / 2);
      this.box(isMatch ? colour : "neutral", left, y, width, SLICE_HEIGHT - 1);
      if (slice.row === shell.chosen) this.box("ink", left, y + SLICE_HEIGHT - 3, width, 2);
      if (width > LABEL_WIDTH_MIN) {
        this.text(isMatch ? "frame-ink" : "muted", identity.name, left + 4, y + SLICE_HEIGHT / 2,
          width - 7);
      }
      paintedTo = right;
    }
  }
}

// What the pointer and the keys do to the timeline.

const DRAG_PIXELS_MIN = 4;
const PAN_FRACTION = 0.2;

class TimelineInput {
  /** @param {Timeline} timeline */
  constructor(timeline) {
    this.timeline = timeline;
    this.range = timeline.range;
    /** @type {{x: number, view: Span, selects: boolean, hasMoved: boolean} | undefined} */
    this.press = undefined;
    this.listenToDrags();
    this.listenToPointer();
    this.listenToKeys();
  }

  /** A drag on the ruler, or with Shift, selects a range. Any other pans. */
  listenToDrags() {
    const {timeline, range} = this;
    const {canvas} = timeline;
    /** @param {MouseEvent} event */
    const selects = (event) => event.shiftKey || event.offsetY < RULER_HEIGHT;
    /** @param {number} x */
    const timeAt = (x) => clamp(timeline.timeAt(x), range.view.start_ns, endOf(range.view));
    canvas.onpointerdown = (event) => {
      if (event.button !== 0) return;
      this.press = {x: event.offsetX, view: range.view, selects: selects(event), hasMoved: false};
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      const {press} = this;
      if (!press || !canvas.hasPointerCapture(event.pointerId)) {
        canvas.classList.toggle("selects", selects(event));
      } else if ((press.hasMoved ||= Math.abs(event.offsetX - press.x) >= DRAG_PIXELS_MIN)) {
        if (press.selects) this.drag(spanBetween(timeAt(press.x), timeAt(event.offsetX)));
        else range.pan((press.x - event.offsetX) / timeline.plotWidth, press.view);
      }
    };
    canvas.onpointerup = () => {
      const {dragged} = timeline;
      timeline.dragged = undefined;
      if (dragged) range.set(dragged);
    };
    canvas.onpointercancel = () => this.drag(undefined);
  }

  /** @param {Span | undefined} span */
  drag(span) {
    this.timeline.dragged = span;
    this.timeline.draw();
  }

  listenToPointer() {
    const {timeline, range} = this;
    const {canvas} = timeline;
    canvas.onclick = (event) => {
      if (this.press?.hasMoved) return;
      const {lane, isTitle, slice} = timeline.find(event);
      if (lane && isTitle) timeline.layout.toggle(lane.thread.thread);
      if (slice) timeline.choose(slice);
    };
    canvas.ondblclick = (event) => timeline.find(event).slice && timeline.fitCall();
    canvas.addEventListener("wheel", (event) => {
      if (event.ctrlKey || event.metaKey) {
        range.zoom(1.005 ** event.deltaY, (event.offsetX - TIMELINE_MARGIN) / timeline.plotWidth);
      } else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
        range.pan(event.deltaX / timeline.plotWidth);
      } else {
        return;
      }
      event.preventDefault();
    }, {passive: false});
    attachTips(canvas, (event) => timeline.tip(event));
  }

  listenToKeys() {
    const {timeline, range} = this;
    byId("timeline-in").onclick = () => range.zoom(0.5);
    byId("timeline-out").onclick = () => range.zoom(2);
    byId("timeline-offer").append(copyButton(byId("timeline-command")));
    bindKeys(byId("timeline-view"), {
      "+": () => range.zoom(0.5),
      "=": () => range.zoom(0.5),
      "-": () => range.zoom(2),
      "e": () => timeline.layout.toggleAll(),
    });
    bindKeys(timeline.element, {
      "ArrowLeft": (event) => this.moveAlong(-1, event),
      "ArrowRight": (event) => this.moveAlong(1, event),
      "ArrowUp": () => this.moveTo(timeline.place?.callers.slice(-1)[0]),
      "ArrowDown": () => timeline.place ? this.moveDown(timeline.place) : this.moveToLane(1),
      "[": () => this.moveToLane(-1),
      "]": () => this.moveToLane(1),
      "Enter": () => timeline.fitCall(),
    });
  }

  /** @param {Slice | undefined} slice */
  moveTo(slice) {
    const {view} = this.range;
    if (!slice) return;
    this.timeline.reveal(slice);
    if (overlapOf(slice, view) > 0) return;
    const start_ns = slice.start_ns + (slice.length_ns - view.length_ns) / 2;
    this.range.set({start_ns, length_ns: view.length_ns});
  }

  /**
   * The slice that takes most of the view.
   * @param {Slice[]} slices @returns {Slice | undefined}
   */
  widestOf(slices) {
    const {view} = this.range;
    return slices.reduce((best, slice) =>
      overlapOf(slice, view) > overlapOf(best, view) ? slice : best, slices[0]);
  }

  /** @param {CallPlace} place */
  moveDown({lane, level, slice}) {
    this.moveTo(slice && this.widestOf((lane.levels[level + 1] ?? []).filter((callee) =>
      overlapOf(callee, slice) > 0)));
  }

  /** @param {number} step @param {KeyboardEvent} event */
  moveAlong(step, event) {
    const {place, call} = this.timeline;
    if (!place || !call || event.shiftKey) return this.range.pan(step * PAN_FRACTION);
    const level = place.lane.levels[place.level] ?? [];
    const at = firstReaching(level, (place.slice ?? call.span).start_ns + 0.5);
    this.moveTo(level[step > 0 && !place.slice ? at : at + step]);
  }

  /** @param {number} step */
  moveToLane(step) {
    const {place, layout} = this.timeline;
    const lanes = layout.shown.filter((lane) => lane.levels.length);
    const lane = lanes[place ? lanes.indexOf(place.lane) + step : 0];
    this.moveTo(lane && this.widestOf(lane.levels[0]));
  }
}

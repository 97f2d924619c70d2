// The range of time that is looked at, and the fields in which it can be typed.

const VIEW_NS_MIN = 100;

class TimeRange {
  /**
   * @param {Span} extent @param {Span} view
   * @param {(isGradual: boolean) => void} onChange is told if more changes are likely to follow
   */
  constructor(extent, view, onChange) {
    this.extent = extent;
    this.view = view;
    this.onChange = onChange;
    this.fields = ["range-from", "range-to"].map((id) =>
      /** @type {HTMLInputElement} */ (byId(id)));
    for (const field of this.fields) {
      field.oninput = () => field.setCustomValidity("");
      bindKeys(field, {Enter: () => this.readFields(field), Escape: () => this.writeFields()});
    }
    byId("range-reset").onclick = () => this.set(this.extent);
    this.writeFields();
  }

  /** @param {() => boolean} movesByItself */
  addToAddress(movesByItself) {
    const first = this.view;
    address.add("range", {
      get: () => movesByItself() || isSameSpan(this.view, first) ? "" :
        `${this.view.start_ns},${endOf(this.view)}`,
      set: (text) => {
        const ends = integersOf(text, 2);
        this.set(ends ? spanBetween(ends[0], ends[1]) : first);
      },
      isGradual: true,
    });
  }

  /** @param {Span} wanted */
  set(wanted, isGradual = false) {
    const {extent} = this;
    const length_ns = Math.min(Math.max(Math.round(wanted.length_ns), VIEW_NS_MIN),
      extent.length_ns);
    const start_ns = clamp(Math.round(wanted.start_ns), extent.start_ns, endOf(extent) - length_ns);
    this.view = {start_ns, length_ns};
    this.writeFields();
    this.onChange(isGradual);
  }

  /**
   * Moves on with a running recording, without `onChange`, and without disturbing one who types.
   * @param {Span} view
   */
  advance(view) {
    this.view = view;
    if (!this.fields.some((field) => field === document.activeElement)) this.writeFields();
  }

  /** @param {number} factor @param {number} anchor the fraction of the view that stays in place */
  zoom(factor, anchor = 0.5) {
    const length_ns = Math.max(this.view.length_ns * factor, VIEW_NS_MIN);
    const start_ns = this.view.start_ns + anchor * (this.view.length_ns - length_ns);
    this.set({start_ns, length_ns}, true);
  }

  /** @param {number} fraction of the view */
  pan(fraction, {start_ns, length_ns} = this.view) {
    this.set({start_ns: start_ns + fraction * length_ns, length_ns}, true);
  }

  /** @param {Span} span */
  fit({start_ns, length_ns}) {
    const margin = Math.max(length_ns / 10, (VIEW_NS_MIN - length_ns) / 2);
    this.set({start_ns: start_ns - margin, length_ns: length_ns + 2 * margin});
  }

  writeFields() {
    formatEnds(this.view).forEach((text, i) => {
      this.fields[i].value = text;
      this.fields[i].setCustomValidity("");
    });
  }

  /** @param {HTMLInputElement} field the one that shows what is wrong */
  readFields(field) {
    const [from, to] = this.fields.map(({value}) => parseTime(value));
    const [start, end] = [Math.max(from, this.extent.start_ns), Math.min(to, endOf(this.extent))];
    field.setCustomValidity(
      Number.isNaN(from + to) ? "Give each time with its unit, such as 1.5 s, 20 ms or 3 us." :
      to <= from ? "The end must be later than the start." :
      end <= start ? `There is only ${formatEnds(this.extent).join(" to ")}.` : "");
    if (field.reportValidity()) this.set(spanBetween(start, end));
  }
}

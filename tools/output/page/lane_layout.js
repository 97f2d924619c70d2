// Which threads the timeline shows, which of them are expanded, and where their lanes are.

/** Several threads start collapsed if they would be higher than this. */
const EXPANDED_HEIGHT_MAX = 600;
/** Up to this many threads, a collapsed lane keeps its outermost levels. */
const FEW_THREADS = 3;
const COLLAPSED_LEVELS = 3;

class LaneLayout {
  /** @param {Lane[]} lanes those of the first data @param {() => void} onChange */
  constructor(lanes, onChange) {
    this.onChange = onChange;
    this.filter = /** @type {HTMLInputElement} */ (byId("threads"));
    /** @type {Lane[]} Those that pass the filter. */
    this.shown = [];
    this.height = 0;
    this.areExpanded = true;
    /** @type {Set<number>} The threads that differ from `areExpanded`. */
    this.exceptions = new Set();
    this.arrange(lanes);
    this.expandedHeight = this.height;
    this.areExpanded = lanes.length <= 1 || this.height <= EXPANDED_HEIGHT_MAX;
    this.filter.oninput = onChange;
    bindKeys(this.filter, {Enter: () => byId("timeline").focus(), Escape: () => this.search("")});
    this.addToAddress();
  }

  addToAddress() {
    const usual = this.areExpanded;
    address.add("threads",
      {get: () => this.filter.value, set: (text) => this.search(text), isGradual: true});
    address.add("expand", {
      get: () => this.areExpanded === usual && !this.exceptions.size ? "" :
        [this.areExpanded ? "all" : "none", ...this.exceptions].join(),
      set: (text) => {
        const [first, ...threads] = text.split(",");
        this.areExpanded = first ? first === "all" : usual;
        this.exceptions = new Set(threads.map(Number));
        this.onChange();
      },
    });
  }

  /** @param {string} text */
  search(text) {
    this.filter.value = text;
    this.onChange();
  }

  /** @param {number} thread */
  isExpanded(thread) {
    return this.areExpanded !== this.exceptions.has(thread);
  }

  /** @param {number} thread */
  toggle(thread) {
    if (!this.exceptions.delete(thread)) this.exceptions.add(thread);
    this.onChange();
  }

  toggleAll() {
    this.areExpanded = !this.shown.every(({thread}) => this.isExpanded(thread.thread));
    this.exceptions.clear();
    this.onChange();
  }

  /** @param {Lane[]} lanes @param {CallPlace} [place] gets a level even if it has no slice */
  arrange(lanes, place) {
    const matches = textMatcher(this.filter.value);
    this.filter.hidden = lanes.length <= FEW_THREADS && !this.filter.value;
    this.shown = lanes.filter(({thread, remark}) => matches(`${thread.name} ${remark}`));
    const collapsedLevels = this.shown.length <= FEW_THREADS ? COLLAPSED_LEVELS : 0;
    this.height = RULER_HEIGHT;
    for (const lane of this.shown) {
      const most = this.isExpanded(lane.thread.thread) ? Infinity : collapsedLevels;
      const levels = Math.max(lane.levels.length, lane === place?.lane ? place.level + 1 : 0);
      lane.shownLevels = Math.min(levels, most);
      lane.showsMarks = most > 0 && lane.marks.length > 0;
      lane.top = this.height;
      this.height += lane.height;
    }
  }
}

// Gets the tables of whichever range is looked at from the server, and follows a running recording.

const FOLLOW_REST_MS = 1000;
/** How much of a recording is followed, unless the view is zoomed. */
const FOLLOW_NS = 2e9;
/** The timeline keeps the last range's calls while they fill this much of the view. */
const DETAIL_FRACTION_MIN = 0.25;

class RangeLoader {
  /**
   * @param {Server} server @param {TimeRange} range @param {TraceTables} first
   * @param {(tables: TraceTables) => void} onLoad
   */
  constructor(server, range, first, onLoad) {
    this.server = server;
    this.range = range;
    this.onLoad = onLoad;
    this.latest = this.widest = first;
    /** How much of the recording's end is followed, or 0. */
    this.follow_ns = 0;
    this.timer = 0;
    this.button = byId("follow");
    this.button.hidden = !first.data.served?.is_running;
    this.button.onclick = () => {
      const {view, extent} = range;
      const isZoomed = view.length_ns < extent.length_ns;
      this.follow(this.follow_ns ? 0 : isZoomed ? view.length_ns : FOLLOW_NS);
    };
    address.add("follow", {
      get: () => this.follow_ns ? String(this.follow_ns) : "",
      set: (text) => this.follow(integersOf(text, 1)?.[0] ?? 0),
    });
  }

  /** The best tables at hand for drawing the view. */
  nearest() {
    const {view} = this.range;
    const overlap = overlapOf(view, this.latest.span);
    const isNear = overlap >= DETAIL_FRACTION_MIN * view.length_ns;
    return isNear || overlap > overlapOf(view, this.widest.span) ? this.latest : this.widest;
  }

  /** Loads the range that the user has chosen, which ends any following. */
  load(isGradual = false) {
    const {view} = this.range;
    const known = [this.latest, this.widest].find(({span}) => isSameSpan(span, view));
    this.reset(0);
    if (!known) this.ask({from: view.start_ns, to: endOf(view)}, isGradual);
    else if (known !== this.latest) this.deliver(known);
  }

  /** @param {number} length_ns 0 to stop */
  follow(length_ns) {
    if (!length_ns) return this.load();
    this.reset(length_ns);
    this.ask({last: length_ns});
  }

  /** @param {number} follow_ns */
  reset(follow_ns) {
    this.follow_ns = follow_ns;
    this.button.setAttribute("aria-pressed", String(follow_ns > 0));
    clearTimeout(this.timer);
    this.server.cancel("data");
    this.showProgress(false);
  }

  /** @param {Record<string, number>} parameters */
  ask(parameters, isDelayed = false) {
    this.showProgress(true);
    this.server.ask("data", {parameters, isDelayed,
      onAnswer: (data) => this.receive(new TraceTables(data)),
      onFailure: (reason) => {
        this.reset(0);
        this.showProgress(false, reason);
      }});
  }

  /** @param {TraceTables} tables */
  receive(tables) {
    const {served} = tables.data;
    this.showProgress(false);
    this.range.extent = served ?? this.range.extent;
    this.button.hidden = !served?.is_running;
    if (tables.span.length_ns >= this.widest.span.length_ns) this.widest = tables;
    if (this.follow_ns) {
      this.range.advance(tables.span);
      if (!served?.is_running) this.reset(0);
      else this.timer = setTimeout(() => this.follow(this.follow_ns), FOLLOW_REST_MS);
    }
    this.deliver(tables);
  }

  /** @param {TraceTables} tables */
  deliver(tables) {
    this.latest = tables;
    this.onLoad(tables);
  }

  /** @param {boolean} isLoading */
  showProgress(isLoading, failure = "") {
    byId("range").setAttribute("aria-busy", String(isLoading));
    byId("range-status").textContent = isLoading ? "Loading…" : "";
    byId("failure").textContent = failure;
  }
}

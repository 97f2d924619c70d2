// What the trace page and the diff page share. The shell owns the search, the clock and the chosen
// function, and updates the flame graph, the table and the inspector when one of them changes.

const NOTICES_MAX = 20;

class Shell {
  /**
   * @param {Identity[]} identities
   * @param {number} omittedFunctions
   * @param {Clock[]} clocks
   * @param {{showClock(): void, inspect(row: number): Content[], highlight?(): void}} page
   */
  constructor(identities, omittedFunctions, clocks, page) {
    this.identities = identities;
    this.omittedFunctions = omittedFunctions;
    this.page = page;
    this.chosen = -1;
    /** @type {boolean[] | undefined} By row, while there is a search. */
    this.matching = undefined;
    this.search = /** @type {HTMLInputElement} */ (byId("search"));
    this.flame = new FlameGraph(this);
    this.table = new FunctionTable(this);
    /** @type {Switch<Clock>} */
    this.clock = new Switch("clocks", clocks.map((clock) => [clock, CLOCK_NAMES[clock]]),
      clocks[0] ?? "wall", () => {
        page.showClock();
        this.inspect();
      });
    this.search.oninput = () => this.applySearch();
    bindKeys(this.search, {Enter: () => this.chooseFirst()});
    bindKeys(document.body, {
      "/": () => this.search.select(),
      "l": () => this.table.element.focus(),
      "1": () => this.clock.choose("wall"),
      "2": () => this.clock.choose("cpu"),
      "3": () => this.clock.choose("wait"),
      "Escape": () => this.clearOrZoomOut(),
    });
  }

  /** Draws the page, with the table's first function in the inspector. */
  start() {
    this.page.showClock();
    this.chosen = this.table.order[0] ?? -1;
    this.inspect();
  }

  /** @param {number} row */
  choose(row) {
    this.chosen = row;
    this.inspect();
    byId("inspector").classList.add("open");
    byId("inspector").scrollTop = 0;
  }

  chooseFirst() {
    this.table.move(-Infinity);
    this.table.element.focus();
  }

  inspect() {
    const inspector = byId("inspector");
    const hadFocus = inspector.contains(document.activeElement);
    const close = make("button", "Close");
    close.id = "close-inspector";
    close.onclick = () => inspector.classList.remove("open");
    inspector.replaceChildren(close, ...(this.chosen < 0 ? [] : this.page.inspect(this.chosen)));
    if (hadFocus) inspector.focus();
    this.highlight();
  }

  highlight() {
    this.flame.highlight();
    this.table.highlight();
    this.page.highlight?.();
  }

  isSearching() {
    return this.matching !== undefined;
  }

  /** @param {number} row */
  matches(row) {
    return !this.matching || this.matching[row] === true;
  }

  applySearch() {
    const pieces = this.search.value.trim().toLowerCase().split("*").filter(Boolean);
    this.matching = !pieces.length ? undefined : this.identities.map(({name}) => {
      let rest = name.toLowerCase();
      return pieces.every((piece) => {
        const at = rest.indexOf(piece);
        rest = rest.slice(at + piece.length);
        return at >= 0;
      });
    });
    this.table.draw();
    this.highlight();
  }

  clearOrZoomOut() {
    if (this.search.value || document.activeElement === this.search) {
      this.search.value = "";
      this.search.blur();
      this.applySearch();
    } else {
      byId(byId("flame-view").hidden ? "timeline-reset" : "flame-reset").click();
      byId("inspector").classList.remove("open");
    }
  }
}

/**
 * @param {string} title
 * @param {string[]} remarks
 * @param {[Content[], Content][]} figures a label and a value each
 */
function showHeading(title, remarks, figures) {
  document.title = `${title} · dwell`;
  byId("title").textContent = title;
  byId("subtitle").textContent = remarks.filter(Boolean).join(" · ");
  byId("figures").replaceChildren(...figures.map(([label, value]) =>
    make("div", make("dt", ...label), make("dd", value))));
}

/**
 * Sentences that say why the figures may be wrong.
 * @param {Facts} facts
 */
function noticesOf(facts) {
  return [...facts.problems.map((text) => `Incomplete trace: ${text}`),
    ...facts.warnings.map((text) => `Warning: ${text}`), ...facts.notices];
}

/** @param {string[]} all */
function showNotices(all) {
  const shown = all.slice(0, NOTICES_MAX);
  if (all.length > shown.length) shown.push(`And ${formatCount(all.length - shown.length)} more.`);
  byId("notices").append(...shown.map((text) => make("p.notice", text)));
}

/** @param {number} count */
function omittedPathsNote(count) {
  return count > 0 && `Left out, as too small or too deep: ${quantity(count, "call path")}. ` +
    "Their callers are still drawn at full width.";
}

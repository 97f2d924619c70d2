// What the trace page and the diff page share. The shell owns the search, the clock and the chosen
// function, and updates the flame graph, the table and the inspector when one of them changes.

/**
 * @typedef {object} Page
 * @property {() => void} showClock fills the flame graph and the table
 * @property {(row: number) => Content[]} inspect
 * @property {() => void} [highlight] follows the search and the chosen function
 * @property {(step: number) => boolean} [goToMatch] replaces that of the flame graph
 * @property {() => void} [zoomOut] likewise
 */

class Shell {
  /**
   * @param {Identity[]} identities @param {number} omittedFunctions
   * @param {Clock[]} clocks @param {Page} page
   */
  constructor(identities, omittedFunctions, clocks, page) {
    this.identities = identities;
    this.omittedFunctions = omittedFunctions;
    this.page = page;
    /** The function that the user chose, if any. Unlike a row, it holds for other ranges too. */
    this.wantedKey = "";
    /** Its row, or `firstRow` if the user chose none, or -1 if it is not among `identities`. */
    this.chosen = -1;
    this.firstRow = -1;
    /** @type {((identity: Identity) => boolean) | undefined} Set while there is a search. */
    this.matcher = undefined;
    this.search = /** @type {HTMLInputElement} */ (byId("search"));
    this.flame = new FlameGraph(this);
    this.table = new FunctionTable(this);
    /** @type {Switch<Clock>} */
    this.clock = new Switch("clocks", clocks.map((clock) => [clock, CLOCK_NAMES[clock]]),
      clocks[0] ?? "wall", () => {
        page.showClock();
        this.inspect();
      });
    address.add("search",
      {get: () => this.search.value, set: (text) => this.searchFor(text), isGradual: true});
    address.add("function", {get: () => this.wantedKey, set: (key) => this.chooseKey(key)});
    this.listen();
  }

  listen() {
    this.search.oninput = () => this.searchFor(this.search.value);
    bindKeys(this.search, {
      Enter: (event) => this.goToMatch(event.shiftKey ? -1 : 1),
      ArrowDown: () => this.goToTable(),
    });
    bindKeys(document.body, {
      "/": () => this.search.select(),
      "l": () => this.table.element.focus(),
      "1": () => this.clock.choose("wall"),
      "2": () => this.clock.choose("cpu"),
      "3": () => this.clock.choose("wait"),
      "Escape": () => this.clearOrZoomOut(),
    });
  }

  /** Draws the page. Until a function is chosen, the inspector has the table's first. */
  start() {
    this.page.showClock();
    this.firstRow = this.table.order[0] ?? -1;
    this.findChosen();
  }

  /** @param {Identity[]} identities @param {number} omittedFunctions */
  load(identities, omittedFunctions) {
    this.identities = identities;
    this.omittedFunctions = omittedFunctions;
    this.start();
  }

  /** @param {number} row */
  choose(row) {
    this.chooseKey(this.identities[row].key);
  }

  /** @param {string} key */
  chooseKey(key) {
    this.wantedKey = key;
    byId("inspector").classList.toggle("open", key !== "");
    this.findChosen();
    byId("inspector").scrollTop = 0;
  }

  findChosen() {
    this.chosen = this.wantedKey ? rowOfKey(this.identities, this.wantedKey) : this.firstRow;
    this.inspect();
  }

  inspect() {
    const inspector = byId("inspector");
    const hadFocus = inspector.contains(document.activeElement);
    const close = make("button", "Close");
    close.id = "close-inspector";
    close.onclick = () => inspector.classList.remove("open");
    inspector.replaceChildren(close, ...(this.chosen >= 0 ? this.page.inspect(this.chosen) :
      this.wantedKey ? [absentSection(this.wantedKey.split("@")[0])] : []));
    if (hadFocus) inspector.focus();
    this.highlight();
  }

  highlight() {
    this.flame.highlight();
    this.table.highlight();
    this.page.highlight?.();
  }

  isSearching() {
    return this.matcher !== undefined;
  }

  /** @param {Identity | undefined} identity */
  matches(identity) {
    return !this.matcher || (identity !== undefined && this.matcher(identity));
  }

  /** @param {string} text */
  searchFor(text) {
    this.search.value = text;
    this.matcher = /[^*\s]/.test(text) ? functionMatcher(text) : undefined;
    this.table.drawFromTop();
    this.highlight();
  }

  /** @param {number} step */
  goToMatch(step) {
    const hasMoved = this.isSearching() &&
      (this.page.goToMatch?.(step) ?? this.flame.goToMatch(step));
    if (!hasMoved) this.goToTable();
  }

  goToTable() {
    this.table.move(-Infinity);
    this.table.element.focus();
  }

  clearOrZoomOut() {
    if (this.search.value || document.activeElement === this.search) {
      this.search.blur();
      this.searchFor("");
      return;
    }
    if (this.page.zoomOut) this.page.zoomOut();
    else this.flame.zoomTo(0);
    byId("inspector").classList.remove("open");
  }
}

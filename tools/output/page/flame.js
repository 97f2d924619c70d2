// A flame graph, with the root at the top. Only frames wide enough to see become elements.

const FRAME_HEIGHT = 20;
const FRAME_WIDTH_MIN = 2;
const LABEL_WIDTH_MIN = 28;

/**
 * A tree in preorder, and how to show the node at an index.
 * @typedef {object} FlameSource
 * @property {{row: number, depth: number}[]} nodes
 * @property {string} [tree] tells it from other trees of the same functions
 * @property {(index: number) => number} width
 * @property {(index: number) => string} name
 * @property {(index: number) => string} colour
 * @property {(index: number) => string[][]} details
 * @property {(width: number) => string} format
 */

class FlameGraph {
  /** @param {Shell} shell */
  constructor(shell) {
    this.shell = shell;
    this.element = byId("flame");
    /** @type {FlameSource | undefined} */
    this.source = undefined;
    /** @type {number[]} */
    this.parents = [];
    /** @type {number[][]} */
    this.children = [];
    /** @type {Map<number, HTMLElement>} The drawn frames by node, left to right on each level. */
    this.drawn = new Map();
    /** @type {number[]} By node, a hash of its path, which names it in any range. */
    this.paths = [];
    /** The path that the user zoomed to. It is kept while a clock or a range lacks it. */
    this.wantedPath = "";
    this.zoomed = 0;
    this.cursor = 0;
    this.drawnWidth = 0;
    this.listen();
    address.add("frame", {get: () => this.wantedPath, set: (text) => this.zoomToPath(text)});
  }

  listen() {
    /** @param {Event} event */
    const indexAt = (event) => Number(/** @type {HTMLElement} */ (event.target).dataset.index);
    this.element.onclick = (event) => {
      if (indexAt(event) >= 0) this.zoomTo(indexAt(event));
      showTip(event);
    };
    attachTips(this.element, (event) => {
      const index = indexAt(event);
      if (!this.source || !(index >= 0)) return undefined;
      return {title: this.source.name(index), lines: this.source.details(index)};
    });
    byId("flame-reset").onclick = () => this.zoomTo(0);
    bindKeys(this.element, {
      ArrowUp: () => this.moveTo(this.parents[this.cursor]),
      ArrowDown: () => this.moveTo([...this.drawn.keys()].find(
        (index) => this.parents[index] === this.cursor)),
      ArrowLeft: () => this.moveAlong(-1),
      ArrowRight: () => this.moveAlong(1),
      Enter: () => this.zoomTo(this.cursor),
    });
    // Redraw only when the width changes. Drawing itself changes the height, and a second drawing
    // would replace the frame under the pointer.
    new ResizeObserver(() => {
      if (this.element.clientWidth !== this.drawnWidth) this.draw();
    }).observe(this.element);
  }

  /** @param {FlameSource} source */
  show(source) {
    if (source.nodes !== this.source?.nodes) this.link(source);
    this.source = source;
    this.zoomToPath(this.wantedPath);
  }

  /** @param {FlameSource} source */
  link({nodes, tree = "", name}) {
    /** @type {number[]} */
    const stack = [];
    this.cursor = -1;
    this.drawn.clear();
    this.children = nodes.map(() => []);
    this.paths = [hashText(tree)];
    this.parents = nodes.map(({row, depth}, index) => {
      const parent = stack[depth - 1] ?? -1;
      stack[depth] = index;
      if (parent < 0) return parent;
      this.children[parent].push(index);
      this.paths[index] =
        hashText(this.shell.identities[row]?.key ?? name(index), this.paths[parent]);
      return parent;
    });
    byId("flame-view").style.setProperty("--content-height", `${stack.length * FRAME_HEIGHT}px`);
  }

  /** @param {string} path */
  zoomToPath(path) {
    this.wantedPath = path;
    this.zoomed = Math.max(this.paths.indexOf(parseInt(path, 36)), 0);
    while (this.zoomed > 0 && !this.source?.width(this.zoomed)) {
      this.zoomed = this.parents[this.zoomed];
    }
    this.draw();
  }

  /** @param {number} index */
  zoomTo(index) {
    this.zoomToPath(index ? this.paths[index].toString(36) : "");
    this.moveTo(index);
  }

  /**
   * Zooms to the next match of the search, widest first. Returns false if there is none.
   * @param {number} step
   */
  goToMatch(step) {
    const matches = this.matches();
    if (matches.length) this.zoomTo(nextInRing(matches, this.zoomed, step));
    return matches.length > 0;
  }

  /** @param {number} index */
  isMatch(index) {
    return this.shell.matches(this.shell.identities[this.source?.nodes[index].row ?? -1]);
  }

  /** The nodes that match the search and have any width, widest first. */
  matches() {
    const {source} = this;
    if (!source || !this.shell.isSearching()) return [];
    return [...source.nodes.keys()].filter((i) => this.isMatch(i) && source.width(i) > 0)
      .sort((a, b) => source.width(b) - source.width(a));
  }

  /** @param {number | undefined} index */
  moveTo(index) {
    if (!this.source || index === undefined || !this.drawn.has(index)) return;
    const {row} = this.source.nodes[index];
    this.cursor = index;
    if (row >= 0) this.shell.choose(row);
    this.highlight();
    this.drawn.get(index)?.scrollIntoView({block: "nearest"});
  }

  /** @param {number} step */
  moveAlong(step) {
    const nodes = this.source?.nodes ?? [];
    const level = [...this.drawn.keys()].filter((i) => nodes[i].depth === nodes[this.cursor].depth);
    this.moveTo(level[level.indexOf(this.cursor) + step]);
  }

  draw() {
    const source = this.source;
    this.drawnWidth = this.element.clientWidth;
    if (!source || !this.drawnWidth) return;
    const whole = source.width(this.zoomed);
    const pixels = this.drawnWidth;
    const frames = make("div.frames");
    let depth = 0;

    /** @param {number} index @param {number} left @param {number} width both are fractions */
    const place = (index, left, width) => {
      const identity = this.shell.identities[source.nodes[index].row];
      const text = identity ? labelWithin(identity, width * pixels) : source.name(index);
      const element =
        width * pixels < LABEL_WIDTH_MIN ? make("div.frame") : make("div.frame.tail", text);
      element.dataset.index = String(index);
      element.style.cssText = `left: ${100 * left}%; width: ${100 * width}%;
        top: ${source.nodes[index].depth * FRAME_HEIGHT}px;
        background: var(--${source.colour(index)})`;
      depth = Math.max(depth, source.nodes[index].depth);
      this.drawn.set(index, frames.appendChild(element));
      return element;
    };
    /** @param {number} index @param {number} left */
    const placeBranch = (index, left) => {
      place(index, left, source.width(index) / whole);
      for (const child of this.children[index].sort((a, b) => source.width(b) - source.width(a))) {
        const width = source.width(child) / whole;
        if (width * pixels < FRAME_WIDTH_MIN) break;
        placeBranch(child, left);
        left += width;
      }
    };

    this.drawn.clear();
    for (let index = this.parents[this.zoomed]; index >= 0; index = this.parents[index]) {
      place(index, 0, 1).classList.add("above");
    }
    if (whole > 0) placeBranch(this.zoomed, 0);
    frames.style.height = `${(depth + 1) * FRAME_HEIGHT}px`;
    this.element.replaceChildren(whole > 0 ? frames : make("p.empty", "There is nothing to draw."));
    if (!this.drawn.has(this.cursor)) this.cursor = this.zoomed;
    byId("flame-reset").hidden = this.zoomed === 0;
    this.highlight();
  }

  /** Shows the search, the chosen function and the cursor. */
  highlight() {
    const {source} = this;
    if (!source) return;
    const matches = this.matches();
    /** @type {Set<number>} The nodes with a match below them, which may be too narrow to draw. */
    const leads = new Set();
    for (const match of matches) {
      for (let i = this.parents[match]; i >= 0 && !leads.has(i); i = this.parents[i]) leads.add(i);
    }
    for (const [index, element] of this.drawn) {
      const {row} = source.nodes[index];
      element.classList.toggle("unmatched", !this.isMatch(index));
      element.classList.toggle("leads", leads.has(index) && !this.isMatch(index));
      element.classList.toggle("chosen", row >= 0 && row === this.shell.chosen);
      element.classList.toggle("cursor", index === this.cursor);
    }
    showText("flame-status", this.status(source, matches));
  }

  /** @param {FlameSource} source @param {number[]} matches */
  status(source, matches) {
    /** @param {number} width */
    const measure = (width) =>
      `${source.format(width)}, ${formatPercent(width / source.width(0))} of the graph`;
    const position = matches.indexOf(this.zoomed);
    if (position >= 0) {
      return `Match ${formatCount(position + 1)} of ${formatCount(matches.length)}: ` +
        measure(source.width(this.zoomed));
    }
    if (this.shell.isSearching()) {
      return !matches.length ? "No frame matches." :
        `Matches: ${measure(this.matchedWidth(source))}. Enter goes to each.`;
    }
    return this.cursor > 0 ? `${source.name(this.cursor)}: ${measure(source.width(this.cursor))}` :
      `${source.name(0)}: ${source.format(source.width(0))}`;
  }

  /**
   * The total width of the search's matches, not counting a match below another match.
   * @param {FlameSource} source
   */
  matchedWidth(source) {
    let width = 0;
    let matchDepth = Infinity;
    source.nodes.forEach(({depth}, index) => {
      if (depth > matchDepth) return;
      matchDepth = this.isMatch(index) ? depth : Infinity;
      if (matchDepth === depth) width += source.width(index);
    });
    return width;
  }
}

/** @param {number} count */
function omittedPathsNote(count) {
  return count > 0 && `Left out, as too small or too deep: ${quantity(count, "call path")}. ` +
    "Their callers are still drawn at full width.";
}

// A flame graph, with the root at the top. Only frames wide enough to see become elements.

const FRAME_HEIGHT = 20;
const FRAME_WIDTH_MIN = 2;
const LABEL_WIDTH_MIN = 28;

/**
 * A tree in preorder, and how to show the node at an index.
 * @typedef {object} FlameSource
 * @property {{row: number, depth: number}[]} nodes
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
    this.zoomed = 0;
    this.cursor = 0;
    this.listen();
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

  /**
   * Draws `source`. The zoom stays if it has the same nodes as the previous source.
   * @param {FlameSource} source
   */
  show(source) {
    if (source.nodes !== this.source?.nodes) {
      /** @type {number[]} */
      const path = [];
      this.zoomed = this.cursor = 0;
      this.children = source.nodes.map(() => []);
      this.parents = source.nodes.map(({depth}, index) => {
        path[depth] = index;
        if (depth > 0) this.children[path[depth - 1]].push(index);
        return depth > 0 ? path[depth - 1] : -1;
      });
      byId("flame-view").style.setProperty("--content-height", `${path.length * FRAME_HEIGHT}px`);
    }
    this.source = source;
    while (this.zoomed > 0 && source.width(this.zoomed) <= 0) {
      this.zoomed = this.parents[this.zoomed];
    }
    this.draw();
  }

  /** @param {number} index */
  zoomTo(index) {
    this.zoomed = index;
    this.draw();
    this.moveTo(index);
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
      const element = make("div.frame", width * pixels < LABEL_WIDTH_MIN ? "" : source.name(index));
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
    const source = this.source;
    if (!source) return;
    for (const [index, element] of this.drawn) {
      const {row} = source.nodes[index];
      element.classList.toggle("unmatched", !this.shell.matches(row));
      element.classList.toggle("chosen", row >= 0 && row === this.shell.chosen);
      element.classList.toggle("cursor", index === this.cursor);
    }
    const index = this.shell.isSearching() ? -1 : this.cursor;
    const width = index < 0 ? this.matchedWidth(source) : source.width(index);
    const share = index === 0 ? "" : `, ${formatPercent(width / source.width(0))} of the graph`;
    byId("flame-status").textContent =
      `${index < 0 ? "Matches" : source.name(index)}: ${source.format(width)}${share}`;
  }

  /**
   * The total width of the search's matches, not counting a match below another match.
   * @param {FlameSource} source
   */
  matchedWidth(source) {
    let width = 0;
    let matchDepth = Infinity;
    source.nodes.forEach(({row, depth}, index) => {
      if (depth > matchDepth) return;
      matchDepth = this.shell.matches(row) ? depth : Infinity;
      if (matchDepth === depth) width += source.width(index);
    });
    return width;
  }
}

// The sortable table of functions. Rows become elements in batches, as they scroll into view.

const TABLE_BATCH = 100;

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {string} [id] for a column whose title changes with the clock
 * @property {string} [style] classes of tables.css, each after a dot
 * @property {(row: number) => number | string} key the sort key: text ascends, numbers descend
 * @property {(row: number) => Content} cell
 */

/**
 * @param {string} title @param {(row: number) => number} key
 * @param {(value: number, row: number) => string} format @returns {Column}
 */
function numberColumn(title, key, format, style = "") {
  return {title, style, key,
    cell: (row) => key(row) ? format(key(row), row) : make("span.muted", "0")};
}

/** @param {string} title @param {(row: number) => string} key @param {string} style */
function textColumn(title, key, style) {
  return {title, style, key, cell: key};
}

/** @param {Identity[]} identities @returns {Column} */
function nameColumn(identities) {
  return {title: "Function", style: ".name", key: (row) => identities[row].label, cell: (row) => {
    const {label, full_name} = identities[row];
    const cell = make("div.tail", label);
    cell.title = full_name ?? label;
    return cell;
  }};
}

class FunctionTable {
  /** @param {Shell} shell */
  constructor(shell) {
    this.shell = shell;
    this.element = byId("table");
    this.body = document.createElement("tbody");
    /** @type {Column[]} */
    this.columns = [];
    /** @type {number[]} The rows that match the search, in order. */
    this.order = [];
    /** The column that the user chose to sort by, after a "-" if it is reversed. */
    this.sort = "";
    this.usualSort = "";
    this.note = "";

    address.add("sort", {get: () => this.sort, set: (text) => this.sortBy(text)});
    this.element.onscroll = () => {
      const {scrollTop, clientHeight, scrollHeight} = this.element;
      if (scrollTop + 2 * clientHeight > scrollHeight) this.extend(this.body.rows.length);
    };
    bindKeys(this.element, {
      ArrowDown: () => this.move(1),
      ArrowUp: () => this.move(-1),
      PageDown: () => this.move(10),
      PageUp: () => this.move(-10),
      Home: () => this.move(-Infinity),
    });
  }

  /**
   * @param {Column[]} columns
   * @param {string} usualSort the title of the column to sort by, until the user chooses one
   */
  show(columns, usualSort, note = "") {
    this.columns = columns;
    this.usualSort = usualSort;
    this.note = note;
    this.draw();
  }

  /** @param {string} sort */
  sortBy(sort) {
    this.sort = sort;
    this.drawFromTop();
  }

  drawFromTop() {
    this.element.scrollTop = 0;
    this.body.replaceChildren();
    this.draw();
  }

  draw() {
    const {identities, omittedFunctions} = this.shell;
    const {scrollTop} = this.element;
    const drawnRows = this.body.rows.length;
    const ids = this.columns.map(({id, title}) => id ?? title);
    const sort = ids.includes(this.sort.replace(/^-/, "")) ? this.sort : this.usualSort;
    const sortedBy = ids.indexOf(sort.replace(/^-/, ""));
    const keys = identities.map((_, row) => this.columns[sortedBy].key(row));
    const isAscending = (typeof keys[0] === "string") !== sort.startsWith("-");
    const listed = [...identities.keys()].filter((row) => identities[row].is_listed !== 0);
    this.order = listed.filter((row) => this.shell.matches(identities[row]));
    this.order.sort((a, b) =>
      (Number(keys[a] > keys[b]) - Number(keys[a] < keys[b])) * (isAscending ? 1 : -1));

    const headings = ids.map((id, index) => this.heading(index, id === sort ? `-${id}` : id));
    headings[sortedBy].setAttribute("aria-sort", isAscending ? "ascending" : "descending");
    this.body.replaceChildren();
    this.element.replaceChildren(make("table", make("thead", make("tr", ...headings)), this.body));
    this.extend(Math.max(drawnRows - TABLE_BATCH, 0));
    this.element.scrollTop = scrollTop;
    showText("table-note", sentences(
      this.shell.isSearching() && `The search matches ${formatCount(this.order.length)} of`,
      `${quantity(listed.length, "function")}.`,
      omittedFunctions > 0 && `${formatCount(omittedFunctions)} smaller ones are left out.`,
      this.note));
  }

  /** @param {number} index @param {string} sort what a click asks for */
  heading(index, sort) {
    const {title, style = ""} = this.columns[index];
    const button = make("button", title);
    button.onclick = () => {
      this.sortBy(sort);
      this.element.querySelectorAll("button")[index].focus();
    };
    return make(`th${style}`, button);
  }

  /**
   * Makes the rows up to a batch past `position`.
   * @param {number} position
   */
  extend(position) {
    for (const row of this.order.slice(this.body.rows.length, position + TABLE_BATCH)) {
      const cells = this.columns.map(({style = "", cell}) => make(`td${style}`, cell(row)));
      const line = this.body.appendChild(make("tr", ...cells));
      line.setAttribute("aria-selected", String(row === this.shell.chosen));
      line.onclick = () => this.shell.choose(row);
    }
  }

  /** @param {number} step */
  move(step) {
    if (!this.order.length) return;
    const position = clamp(this.order.indexOf(this.shell.chosen) + step, 0, this.order.length - 1);
    this.shell.choose(this.order[position]);
    this.extend(position);
    this.body.rows[position].scrollIntoView({block: "nearest"});
  }

  highlight() {
    Array.from(this.body.rows).forEach((line, position) =>
      line.setAttribute("aria-selected", String(this.order[position] === this.shell.chosen)));
  }
}

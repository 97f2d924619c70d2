// The chosen function's source with its time by line, which only a server can give.

class SourcePanel {
  /** @param {Server} server */
  constructor(server) {
    this.server = server;
    this.body = make("div.source");
    this.element = inspectorSection("Source", this.body);
    this.key = "";
    /** @type {Span | undefined} */
    this.span = undefined;
    /** @type {number | undefined} An element forgets this whenever the inspector is rebuilt. */
    this.scrollTop = undefined;
    this.body.onscroll = () => (this.scrollTop = this.body.scrollTop);
    this.body.tabIndex = 0;
  }

  /** @param {Identity} identity @param {Span} span */
  section({key, name, module, symbol, file}, span) {
    if (key !== this.key) {
      this.body.replaceChildren(make("p.muted", "Loading…"));
      this.scrollTop = undefined;
    }
    if (key !== this.key || span !== this.span) {
      this.element.setAttribute("aria-busy", "true");
      this.server.ask("source", {
        parameters: {name, module, symbol: symbol ?? name, file: file ?? "", from: span.start_ns,
          to: endOf(span)},
        isDelayed: true,
        onAnswer: (source) => this.show(source, file),
        onFailure: (remark) => this.show({remark, clock: "wall", files: []}, file)});
    }
    [this.key, this.span] = [key, span];
    queueMicrotask(() => this.scroll());
    return this.element;
  }

  /** @param {SourceData} source @param {string | null} file which the inspector already names */
  show({remark, clock, files}, file) {
    const most = files.flatMap(({lines}) => lines).reduce((sofar, {ns}) => Math.max(sofar, ns), 0);
    this.body.replaceChildren(...files.flatMap(({path, lines}) =>
      [make("p.muted.path", path === file ? "" : path), sourceTable(lines, most)]));
    const remarks = sentences(most > 0 && `${CLOCK_NAMES[clock]} time.`, remark ?? "");
    this.element.replaceChildren(make("h3", "Source"), this.body, make("p.muted", remarks));
    this.element.setAttribute("aria-busy", "false");
    this.scroll();
  }

  /** Goes back to where the user was, or else to the line with the most time. */
  scroll() {
    const line = /** @type {HTMLElement | null} */ (this.body.querySelector(".hottest"));
    const top = line && line.getBoundingClientRect().top - this.body.getBoundingClientRect().top;
    this.body.scrollTop =
      this.scrollTop ?? this.body.scrollTop + (top ?? 0) - this.body.clientHeight / 2;
  }
}

/** @param {SourceLine[]} lines @param {number} most_ns of any line */
function sourceTable(lines, most_ns) {
  return make("table", ...lines.map(({line, text, ns}, i) => {
    const row = make("tr", make("td", ns ? formatTime(ns) : ""), make("td.muted", String(line)),
      make("td.code", text ?? ""));
    row.classList.toggle("hottest", ns > 0 && ns === most_ns);
    row.classList.toggle("after-gap", i > 0 && line !== lines[i - 1].line + 1);
    row.style.setProperty("--heat", `${ns && 8 + 42 * ns / most_ns}%`);
    return row;
  }));
}

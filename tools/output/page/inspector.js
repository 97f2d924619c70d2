// The sections of the panel that describes one function.

const LINKS_AT_FIRST = 6;
const LINKS_BATCH = 200;

/** @typedef {{label: string, remark: string, value: string, follow?: () => void}} Link */

/** @param {string} title @param {Content[]} content */
function inspectorSection(title, ...content) {
  const section = make("section", make("h3", title), ...content);
  section.setAttribute("aria-label", title);
  return section;
}

/** @param {Identity} identity @param {Content[]} content */
function identitySection(identity, ...content) {
  const kinds = {function: "", libcall: "library call", region: "region", host: "not traced"};
  const source = identity.file && `${identity.file.split("/").pop()}:${identity.line}`;
  const where = make("p.muted",
    [kinds[identity.kind], identity.module, source].filter(Boolean).join(" · "));
  where.title = identity.file ?? "";
  return make("section", make("h2", identity.name), where, ...content);
}

/**
 * The first row and column are headings.
 * @param {Content[][]} rows
 */
function smallTable(...rows) {
  return make("table", ...rows.map((cells, row) =>
    make("tr", ...cells.map((cell, column) => make(row && column ? "td" : "th", cell)))));
}

/** @param {TracedFunction} sums */
function waitSection(sums) {
  /** @param {number} wait_ns @param {number} runnable_ns */
  const parts = (wait_ns, runnable_ns) =>
    [formatTime(wait_ns - runnable_ns), formatTime(runnable_ns)];
  return inspectorSection("Why it waited", smallTable(["", "Blocked", "Runnable"],
    ["Self", ...parts(sums.wait_self_ns, sums.runnable_self_ns)],
    ["Total", ...parts(sums.wait_total_ns, sums.runnable_total_ns)]));
}

/** @param {Link} link */
function linkButton({label, remark, value, follow}) {
  const button = make("button.link", make("span.label", label), make("span.muted", remark),
    make("span", value));
  button.title = label;
  button.onclick = follow ?? null;
  button.toggleAttribute("disabled", !follow);
  return button;
}

/** @param {Link[]} links @returns {HTMLElement[]} */
function linkList(links, count = LINKS_AT_FIRST) {
  const more = make("button.more", `${formatCount(links.length - count)} more`);
  more.onclick = () => {
    const rest = linkList(links.slice(count), LINKS_BATCH);
    more.replaceWith(...rest);
    rest[0].focus();
  };
  return [...links.slice(0, count).map(linkButton), ...(links.length > count ? [more] : [])];
}

/**
 * The bars are on a logarithmic scale of the duration plus one clock tick, as in trace_data.c.
 * Their height is the square root of the number of calls, so that rare slow calls can be seen.
 * @param {Durations} durations @param {number} tick
 */
function histogram({bars, min_ns, median_ns, p99_ns, max_ns}, tick) {
  const most = Math.max(...bars);
  /** @param {number} bar */
  const edge = (bar) =>
    formatTime((min_ns + tick) * ((max_ns + tick) / (min_ns + tick)) ** (bar / bars.length) - tick);
  const chart = make("div.histogram", ...bars.map((calls, bar) => {
    const fill = make("i");
    const slot = make("div", fill);
    fill.style.height = calls ? `max(2px, ${100 * Math.sqrt(calls / most)}%)` : "0";
    attachTips(slot, () =>
      ({title: `${edge(bar)} to ${edge(bar + 1)}`, lines: [["Calls", formatCount(calls)]]}));
    return slot;
  }));
  chart.hidden = bars.length === 1;
  const figures = Object.entries({min: min_ns, median: median_ns, p99: p99_ns, max: max_ns});
  return [chart, make("div.axis", ...figures.map(([label, ns]) =>
    make("span", label, make("b", formatTime(ns)))))];
}

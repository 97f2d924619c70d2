// The parts from which the panel that describes one function is built.

const LINKS_AT_FIRST = 6;
const LINKS_BATCH = 200;

/**
 * @typedef {{label: string, isName?: boolean, remark: string, value: string,
 *   follow?: () => void}} Link
 */

/** @param {string} title @param {Content[]} content */
function inspectorSection(title, ...content) {
  const section = make("section", make("h3", title), ...content);
  section.setAttribute("aria-label", title);
  return section;
}

/** @param {Identity} identity @param {Content[]} content */
function identitySection(identity, ...content) {
  const kinds = {function: "", libcall: "library call", region: "region", host: "not traced"};
  const {label, full_name, kind, module, file, line} = identity;
  const details = [full_name ?? [], file ? `${file}:${line}` : []].flat();
  return make("section", make("h2", label),
    make("p.muted", [kinds[kind], module].filter(Boolean).join(" · ")),
    ...details.map((text) => make("div.copyable", make("code", text), copyButton(text))),
    ...content);
}

/** @param {string} name */
function absentSection(name) {
  return make("section", make("h2", name), make("p.muted", "It has no calls in this range."));
}

/**
 * The first row and column are headings.
 * @param {Content[][]} rows
 */
function smallTable(...rows) {
  return make("table", ...rows.map((cells, row) =>
    make("tr", ...cells.map((cell, column) => make(row && column ? "td" : "th", cell)))));
}

/** @param {Link} link */
function linkButton({label, isName, remark, value, follow}) {
  const button = make("button.link", make(isName ? "span.label.tail" : "span.label", label),
    make("span.muted.tail", remark), make("span", value));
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

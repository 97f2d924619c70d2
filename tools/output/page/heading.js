// The heading of the page, and the notices below it.

const NOTICES_MAX = 20;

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
  byId("notices").replaceChildren(...shown.map((text) => make("p.notice", text)));
}

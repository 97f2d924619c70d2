// How functions are told apart and searched for.

const LETTER_PIXELS = 7;

/**
 * FNV-1a.
 * @param {string} text
 */
function hashText(text, hash = 0x811c9dc5) {
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return hash >>> 0;
}

/**
 * What can differ between functions of one name and module, the most readable first.
 * @type {((identity: Identity) => string[])[]}
 */
const NAME_DETAILS = [
  ({full_name}) => full_name?.match(/[\w#]+\b(?!::)|[*&]+/g) ?? [],
  ({full_name}) => full_name?.match(/\w+(?=::)/g) ?? [],
  ({file}) => file?.split("/").reverse() ?? [],
  ({kind, symbol}) => [kind, symbol ?? ""],
];

/**
 * Labels each of the namesakes with the words at which it parts from the others.
 * @param {{identity: Identity, words: string[]}[]} group
 * @param {string[]} telling the words that the group has in common and the others lack
 * @param {number} detail the next of NAME_DETAILS, for when `words` do not differ
 */
function labelNamesakes(group, telling = [], detail = 0) {
  const longest = group.reduce((most, {words}) => Math.max(most, words.length), 0);
  let at = 0;
  while (at < longest && group.every(({words}) => words[at] === group[0].words[at])) at++;
  if (at < longest) {
    for (const [word, part] of groupsOf(group, ({words}) => words[at])) {
      labelNamesakes(part, word ? [...telling, word] : telling, detail);
    }
  } else if (group.length > 1 && detail < NAME_DETAILS.length) {
    labelNamesakes(group.map(({identity}) => ({identity, words: NAME_DETAILS[detail](identity)})),
      telling, detail + 1);
  } else if (telling.length) {
    for (const {identity} of group) identity.label = `${identity.name} [${telling.join(" ")}]`;
  }
}

/**
 * Gives each function its `key` and `label`.
 * @param {Identity[]} identities
 */
function nameFunctions(identities) {
  for (const identity of identities) {
    const {name, module, kind, symbol, file} = identity;
    identity.key = `${name}@${module}@${hashText(`${kind} ${symbol} ${file}`).toString(36)}`;
    identity.label = name;
  }
  for (const group of groupsOf(identities, ({name, module}) => `${name}@${module}`).values()) {
    if (group.length > 1) labelNamesakes(group.map((identity) => ({identity, words: []})));
  }
}

/**
 * The text for a frame or slice. A narrow one would show only the end of a label, and not the name.
 * @param {Identity} identity @param {number} pixels
 */
function labelWithin({name, label}, pixels) {
  return label.length * LETTER_PIXELS < pixels ? label : name;
}

/**
 * The row of the function with this key, or -1. "name" and "name@module" will do too.
 * @param {Identity[]} identities @param {string} wanted
 */
function rowOfKey(identities, wanted) {
  return identities.findIndex(({key}) => key === wanted || key.startsWith(`${wanted}@`));
}

/**
 * A test for texts that hold the pattern, ignoring case. `*` stands for any text.
 * @param {string} pattern
 * @returns {(text: string) => boolean}
 */
function textMatcher(pattern) {
  const pieces = pattern.trim().toLowerCase().split("*");
  return (text) => {
    let rest = text.toLowerCase();
    return pieces.every((piece) => {
      const at = rest.indexOf(piece);
      rest = rest.slice(at + piece.length);
      return at >= 0;
    });
  };
}

/**
 * A plain word would match too much of full names and paths, so it is tried only on labels.
 * @param {string} pattern
 * @returns {(identity: Identity) => boolean}
 */
function functionMatcher(pattern) {
  const matches = textMatcher(pattern);
  const [triesFullName, triesPath] = [/[(<>]/.test(pattern), /[/.]/.test(pattern)];
  /** @type {WeakMap<Identity, boolean>} The timeline asks for every slice that it paints. */
  const verdicts = new WeakMap();
  return (identity) => {
    const {label, full_name, file, line} = identity;
    const isMatch = verdicts.get(identity) ?? (matches(label) ||
      (triesFullName && matches(full_name ?? "")) ||
      (triesPath && file !== null && matches(`${file}:${line}`)));
    verdicts.set(identity, isMatch);
    return isMatch;
  };
}

// Keeps the state of the page in its address, so that a view can be reloaded, sent and undone.

/** Changes of one gradual field that follow each other within this time are one step of history. */
const STEP_PAUSE_MS = 1000;
const WHEEL_REST_MS = 200;

/**
 * @typedef {object} AddressField
 * @property {() => string} get gives "" for the default
 * @property {(text: string) => void} set must accept any text
 * @property {boolean} [isGradual] it changes in many small moves, as with typing
 */

class Address {
  constructor() {
    /** @type {Map<string, AddressField>} */
    this.fields = new Map();
    this.saved = new URLSearchParams();
    this.lastStep = {name: "", at_ms: 0};
  }

  /**
   * Fields are restored in the order in which they were added.
   * @param {string} name @param {AddressField} field
   */
  add(name, field) {
    this.fields.set(name, field);
  }

  /** Restores the state, and from then on saves it after whatever the user does. */
  start() {
    let timer = 0;
    this.restore();
    addEventListener("popstate", () => this.restore());
    for (const type of ["click", "dblclick", "pointerup", "keyup", "input"]) {
      addEventListener(type, () => this.save());
    }
    addEventListener("wheel", () => {
      clearTimeout(timer);
      timer = setTimeout(() => this.save(), WHEEL_REST_MS);
    });
  }

  state() {
    return new URLSearchParams(
      [...this.fields].map(([name, field]) => [name, field.get()]).filter(([, text]) => text));
  }

  restore() {
    const wanted = new URLSearchParams(location.hash.slice(1));
    for (const [name, field] of this.fields) {
      const text = wanted.get(name) ?? "";
      if (text !== field.get()) field.set(text);
    }
    this.saved = this.state();
    this.lastStep.name = "";
  }

  save() {
    const state = this.state();
    const changed = [...this.fields.keys()].filter((key) => state.get(key) !== this.saved.get(key));
    if (!changed.length) return;
    const name = changed.length === 1 && this.fields.get(changed[0])?.isGradual ? changed[0] : "";
    const at_ms = performance.now();
    const goesOn = name && name === this.lastStep.name &&
      at_ms - this.lastStep.at_ms < STEP_PAUSE_MS;
    const fragment = String(state).replace(/%(40|2C|3A)/g, decodeURIComponent);
    history[goesOn ? "replaceState" : "pushState"](null, "", `#${fragment}`);
    this.saved = state;
    this.lastStep = {name, at_ms};
  }
}

const address = new Address();

/**
 * The whole numbers of a field such as "3,14", or undefined if it is not `count` of them.
 * @param {string} text @param {number} count
 */
function integersOf(text, count) {
  const numbers = /^\d+(,\d+)*$/.test(text) ? text.split(",").map(Number) : [];
  return numbers.length === count && numbers.every(Number.isSafeInteger) ? numbers : undefined;
}

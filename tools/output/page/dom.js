// Small user-interface helpers. Text reaches the document only as text nodes, never as markup.

/**
 * @typedef {Node | string} Content
 * @typedef {{title: string, lines: string[][]}} Tip
 */

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} selector a tag and its classes, as in "td.name" @param {Content[]} children */
function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  element.append(...children);
  return element;
}

/**
 * Leaves the element alone if it has the text, so that a selection in it stays.
 * @param {string} id @param {string} text
 */
function showText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/** @param {string[][]} lines a label and a value each */
function definitions(lines) {
  return make("dl", ...lines.flatMap(([label, value]) => [make("dt", label), make("dd", value)]));
}

/** @param {string | HTMLElement} source a text, or an element that will have it */
function copyButton(source) {
  const button = make("button.copy", "Copy");
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(
        typeof source === "string" ? source : source.textContent ?? "");
      button.textContent = "Copied";
    } catch {
      button.textContent = "Not allowed";
    }
  };
  button.onblur = () => (button.textContent = "Copy");
  return button;
}

/**
 * A row of buttons, of which one is pressed. It is in the address as its parent's `data-field`.
 * @template {string} T
 */
class Switch {
  /**
   * @param {string} id of the parent element; the switch is hidden if it has only one option
   * @param {[T, string][]} options values and their labels
   * @param {T} value
   * @param {(value: T) => void} onChange
   */
  constructor(id, options, value, onChange) {
    this.value = value;
    this.onChange = onChange;
    this.values = options.map(([option]) => option);
    this.buttons = options.map(([option, label]) => {
      const button = make("button", label);
      button.dataset.value = option;
      button.setAttribute("aria-pressed", String(option === value));
      button.onclick = () => this.choose(option);
      return button;
    });
    if (options.length > 1) byId(id).append(make("div.switch", ...this.buttons));
    address.add(byId(id).dataset.field ?? id, {
      get: () => this.value === value ? "" : this.value,
      set: (text) => this.choose(this.values.find((option) => option === text) ?? value),
    });
  }

  /** @param {T} value */
  choose(value) {
    if (value === this.value || !this.values.includes(value)) return;
    this.value = value;
    for (const button of this.buttons) {
      button.setAttribute("aria-pressed", String(button.dataset.value === value));
    }
    this.onChange(value);
  }

  chooseNext() {
    this.choose(this.values[(this.values.indexOf(this.value) + 1) % this.values.length]);
  }
}

/**
 * Shows a tip beside the pointer, or hides it.
 * @param {MouseEvent} event @param {Tip} [tip]
 */
function showTip(event, tip) {
  const box = byId("tooltip");
  const gap = 14;
  box.hidden = !tip;
  if (!tip) return;
  box.replaceChildren(make("h3", tip.title), definitions(tip.lines));
  const below = event.clientY + gap + box.offsetHeight < innerHeight;
  box.style.left = `${clamp(event.clientX + gap, 0, innerWidth - box.offsetWidth - gap)}px`;
  box.style.top = `${event.clientY + (below ? gap : -gap - box.offsetHeight)}px`;
}

/** @param {HTMLElement} element @param {(event: MouseEvent) => Tip | undefined} tipAt */
function attachTips(element, tipAt) {
  element.onmousemove = (event) => showTip(event, tipAt(event));
  element.onmouseleave = (event) => showTip(event);
}

/**
 * @param {HTMLElement} element
 * @param {Record<string, (event: KeyboardEvent) => void>} actions by key
 */
function bindKeys(element, actions) {
  element.addEventListener("keydown", (event) => {
    const isTyping = event.target instanceof HTMLInputElement && event.key.length === 1;
    const isModified = event.ctrlKey || event.metaKey || event.altKey;
    if (isTyping || isModified || event.defaultPrevented || !(event.key in actions)) return;
    event.preventDefault();
    actions[event.key](event);
  });
}

/** @param {string} colour the name of a CSS variable */
function swatch(colour) {
  const square = make("i.swatch");
  square.style.background = `var(--${colour})`;
  return square;
}

/** @param {string} id @param {string[][]} entries a colour and a label each */
function showLegend(id, entries) {
  byId(id).replaceChildren(...entries.map(([colour, label]) => make("li", swatch(colour), label)));
}

/**
 * A bar of coloured parts.
 * @param {[string, number][]} parts a colour and a fraction each
 */
function meter(...parts) {
  return make("div.meter", ...parts.map(([colour, fraction]) => {
    const part = make("i");
    part.style.cssText = `width: ${100 * clamp(fraction, 0, 1)}%; background: var(--${colour})`;
    return part;
  }));
}

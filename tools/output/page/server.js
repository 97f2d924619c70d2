// Requests to `dwell view --serve`. It answers one at a time and may take seconds, so only one is
// ever in flight, and only the newest request for each path is kept.

/** A request waits this long for a newer one, as while the wheel turns. */
const REQUEST_DELAY_MS = 60;

/**
 * @typedef {object} ServerRequest
 * @property {Record<string, string | number>} parameters
 * @property {(answer: any) => void} onAnswer
 * @property {(reason: string) => void} onFailure
 */

class Server {
  constructor() {
    /** @type {Map<"data" | "source", ServerRequest>} Those that still want an answer. */
    this.requests = new Map();
    this.isBusy = false;
    this.timer = 0;
  }

  /** @param {"data" | "source"} path @param {ServerRequest} request */
  ask(path, request) {
    this.requests.set(path, request);
    this.sendSoon();
  }

  /** @param {"data" | "source"} path */
  cancel(path) {
    this.requests.delete(path);
  }

  sendSoon() {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.send(), REQUEST_DELAY_MS);
  }

  async send() {
    const path = this.requests.has("data") ? "data" : "source";
    const request = this.requests.get(path);
    if (this.isBusy || !request) return;
    this.isBusy = true;
    const {answer, failure} = await fetchJson(path, request.parameters);
    this.isBusy = false;
    this.sendSoon();
    if (this.requests.get(path) !== request) return;
    this.requests.delete(path);
    if (failure) request.onFailure(failure);
    else request.onAnswer(answer);
  }
}

/**
 * @param {string} path @param {Record<string, string | number>} parameters
 * @returns {Promise<{answer?: unknown, failure?: string}>}
 */
async function fetchJson(path, parameters) {
  const query = Object.entries(parameters).map(([name, value]) =>
    `${name}=${encodeURIComponent(value)}`).join("&");
  try {
    const response = await fetch(`${path}?${query}`, {cache: "no-store"});
    if (response.ok) return {answer: await response.json()};
    return {failure: `The server refused: ${(await response.text()).trim()}`};
  } catch {
    return {failure: "The server has gone. Run “dwell view --serve” for a new address."};
  }
}

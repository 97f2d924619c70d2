// Requests to `dwell view --serve`. It answers one at a time and may take seconds, so only one is
// ever in flight, and only the newest request for each path is kept.

/** How long a request waits if a newer one is likely, as while the wheel turns. */
const REQUEST_DELAY_MS = 120;

/** @typedef {"data" | "source"} ServerPath */

/**
 * @typedef {object} ServerRequest
 * @property {Record<string, string | number>} parameters
 * @property {boolean} isDelayed
 * @property {(answer: any) => void} onAnswer
 * @property {(reason: string) => void} onFailure
 */

class Server {
  constructor() {
    /** @type {Map<ServerPath, ServerRequest & {due_ms: number}>} Those that want an answer. */
    this.requests = new Map();
    this.isBusy = false;
    this.timer = 0;
  }

  /** @param {ServerPath} path @param {ServerRequest} request */
  ask(path, request) {
    const due_ms = performance.now() + (request.isDelayed ? REQUEST_DELAY_MS : 0);
    this.requests.set(path, {...request, due_ms});
    this.sendSoon();
  }

  /** @param {ServerPath} path */
  cancel(path) {
    this.requests.delete(path);
    this.sendSoon();
  }

  sendSoon() {
    const path = this.requests.has("data") ? "data" : "source";
    const request = this.requests.get(path);
    clearTimeout(this.timer);
    if (this.isBusy || !request) return;
    this.timer = setTimeout(() => this.send(path, request), request.due_ms - performance.now());
  }

  /** @param {ServerPath} path @param {ServerRequest} request */
  async send(path, request) {
    this.isBusy = true;
    const {answer, failure} = await fetchJson(path, request.parameters);
    this.isBusy = false;
    if (this.requests.get(path) !== request) return this.sendSoon();
    this.cancel(path);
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

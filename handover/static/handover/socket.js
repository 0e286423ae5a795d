// A websocket that reconnects by itself. A message that is sent while it is disconnected is dropped, not queued,
// so that an old click or key is never replayed on a page that has changed since.

const FIRST_RETRY_MS = 200;
const LONGEST_RETRY_MS = 5000;

// The server closes a socket with 4000 plus an HTTP status, and a reason that is meant to be read.
export const SIGNED_OUT = 4401;
export const FORBIDDEN = 4403;
export const NOT_FOUND = 4404;
const SPACE_ENDED = 4409;
const REFUSALS = [SIGNED_OUT, FORBIDDEN, NOT_FOUND, SPACE_ENDED];

/**
 * @typedef {object} Closing
 * @property {number} [code] There is none if this side gave the connection up.
 * @property {string} [reason]
 * @property {boolean} refused Trying again cannot help, so the socket does so only when the person returns to the
 *   tab. They may have signed in from another one.
 */

/**
 * @template Incoming
 * @typedef {object} SocketOptions
 * @property {number} maxSilenceMs After this long without a message, the connection counts as dead.
 * @property {(message: Incoming) => void} onMessage Gets text parsed as JSON, and binary data as an ArrayBuffer.
 * @property {() => void} [onOpen]
 * @property {(closing: Closing) => void} [onClose]
 */

/**
 * @template Incoming
 * @template [Outgoing=never]
 */
export class ReconnectingSocket {
  #url;
  #options;
  /** @type {WebSocket | null} */
  #socket = null;
  #failures = 0;
  // While there is a socket, this timer measures its silence. While there is none, it waits for the next attempt.
  #timer = 0;
  #stopped = new AbortController();

  /**
   * @param {string} path
   * @param {SocketOptions<Incoming>} options
   */
  constructor(path, options) {
    this.#url = new URL(path, location.href.replace(/^http/, "ws"));
    // A browser hides why a handshake failed. With this, the server accepts and then closes with its reason.
    this.#url.searchParams.set("refusal", "close");
    this.#options = options;
    // Do not wait for the next attempt when the network comes back or the person returns to the tab.
    const reconnectNow = () => {
      if (!this.#socket && !document.hidden) this.#connect();
    };
    addEventListener("online", reconnectNow, { signal: this.#stopped.signal });
    document.addEventListener("visibilitychange", reconnectNow, { signal: this.#stopped.signal });
    this.#connect();
  }

  /** @param {Outgoing} message */
  send(message) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  stop() {
    this.#stopped.abort();
    this.#disconnect();
  }

  /**
   * Drops the connection and makes a new one, after a wait that doubles with each failure in a row.
   * @param {{ code?: number, reason?: string }} event
   */
  restart({ code, reason } = {}) {
    this.#disconnect();
    const wait = Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** this.#failures++);
    const refused = REFUSALS.includes(code ?? 0);
    if (!refused) this.#timer = setTimeout(() => this.#connect(), wait);
    this.#options.onClose?.({ code, reason, refused });
  }

  #disconnect() {
    clearTimeout(this.#timer);
    if (this.#socket) {
      this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
      this.#socket.close();
    }
    this.#socket = null;
  }

  #connect() {
    const socket = (this.#socket = new WebSocket(this.#url));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => this.#options.onOpen?.();
    socket.onclose = (event) => this.restart(event);
    socket.onmessage = ({ data }) => {
      // Only a message counts as a success, because a server in trouble may accept a connection and close it at once.
      this.#failures = 0;
      this.#resetSilenceTimer();
      this.#options.onMessage(typeof data === "string" ? JSON.parse(data) : data);
    };
    this.#resetSilenceTimer();
  }

  #resetSilenceTimer() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.restart(), this.#options.maxSilenceMs);
  }
}

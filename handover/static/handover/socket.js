// A websocket that reconnects by itself. A message that is sent while it is disconnected is dropped, not queued,
// so that an old click or key is never replayed on a page that has changed since.

const FIRST_RETRY_MS = 200;
const LONGEST_RETRY_MS = 5000;

/**
 * @template Incoming
 * @typedef {object} SocketOptions
 * @property {number} maxSilenceMs After this long without a message, the connection counts as dead.
 * @property {(message: Incoming) => void} onMessage Gets text parsed as JSON, and binary data as an ArrayBuffer.
 * @property {() => void} [onOpen]
 * @property {(event: { code?: number }) => void} [onClose] There is no code if this side gave the connection up.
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
   * @param {{ code?: number }} event
   */
  restart(event = {}) {
    this.#disconnect();
    const wait = Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** this.#failures++);
    this.#timer = setTimeout(() => this.#connect(), wait);
    this.#options.onClose?.(event);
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

// A websocket that comes back by itself. Nothing is queued while it is away, so nothing old is ever replayed.

export class Socket {
  #socket = null;
  #tries = 0;
  #timer = 0;
  #stopped = new AbortController();

  // `silence` is how many milliseconds without a message mean that the connection is dead.
  constructor(path, { silence, opened = () => {}, received, closed = () => {} }) {
    this.url = new URL(path, location.href.replace(/^http/, "ws"));
    Object.assign(this, { silence, opened, received, closed });
    const hurry = () => this.#socket || document.hidden || this.#connect();
    addEventListener("online", hurry, { signal: this.#stopped.signal });
    document.addEventListener("visibilitychange", hurry, { signal: this.#stopped.signal });
    this.#connect();
  }

  send(message) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  stop() {
    this.#stopped.abort();
    this.#drop();
  }

  restart(event = {}) {
    this.#drop();
    this.#timer = setTimeout(() => this.#connect(), Math.min(5000, 200 * 2 ** this.#tries++));
    this.closed(event);
  }

  #drop() {
    clearTimeout(this.#timer);
    if (this.#socket) {
      this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
      this.#socket.close();
    }
    this.#socket = null;
  }

  #connect() {
    const socket = (this.#socket = new WebSocket(this.url));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => this.opened();
    socket.onclose = (event) => this.restart(event);
    socket.onmessage = ({ data }) => {
      this.#tries = 0;
      this.#expect();
      this.received(typeof data === "string" ? JSON.parse(data) : data);
    };
    this.#expect();
  }

  #expect() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.restart(), this.silence);
  }
}

import assert from "node:assert/strict";
import { test } from "node:test";

import { ReconnectingSocket } from "../../handover/static/handover/socket.js";
import { setGlobals, useFakeClock } from "./browser.js";

const SILENCE_MS = 10_000;

function setUp(t, href = "https://handover.example/inbox") {
  const connections = [];
  class WebSocket {
    static OPEN = 1;
    readyState = 0;
    sent = [];
    constructor(url) {
      this.url = String(url);
      connections.push(this);
    }
    send(text) {
      this.sent.push(text);
    }
    close() {
      this.readyState = 3;
    }
    accept() {
      this.readyState = WebSocket.OPEN;
      this.onopen?.();
    }
    deliver(data) {
      this.onmessage?.({ data });
    }
    fail(code = 1006) {
      this.close();
      this.onclose?.({ code });
    }
  }
  const [window, document] = [new EventTarget(), new EventTarget()];
  setGlobals({ WebSocket, document, location: { href }, addEventListener: window.addEventListener.bind(window) });
  const wait = useFakeClock(t);
  const [messages, closeCodes] = [[], []];
  const socket = new ReconnectingSocket("/ws/inbox", {
    maxSilenceMs: SILENCE_MS,
    onMessage: (message) => messages.push(message),
    onClose: ({ code }) => closeCodes.push(code),
  });

  /** Breaks the newest connection, and returns how many milliseconds pass before the next attempt. */
  function timeToRetry() {
    const count = connections.length;
    connections.at(-1).fail();
    let waited = 0;
    for (; connections.length === count && waited < 60_000; waited++) wait(1);
    return waited;
  }
  return { socket, connections, messages, closeCodes, window, document, wait, timeToRetry };
}

test("an HTTPS page connects securely to its own host", (t) => {
  assert.equal(setUp(t).connections[0].url, "wss://handover.example/ws/inbox?refusal=close");
});

test("an HTTP page connects to its own host and port", (t) => {
  assert.equal(
    setUp(t, "http://localhost:8000/board?q=1").connections[0].url,
    "ws://localhost:8000/ws/inbox?refusal=close",
  );
});

test("text arrives parsed, and binary data arrives as it is", (t) => {
  const { connections, messages } = setUp(t);
  const picture = new ArrayBuffer(14);
  connections[0].deliver('{"type":"tick"}');
  connections[0].deliver(picture);
  assert.deepEqual(messages, [{ type: "tick" }, picture]);
});

test("the wait between attempts doubles, up to five seconds", (t) => {
  const { timeToRetry } = setUp(t);
  assert.deepEqual(Array.from({ length: 7 }, timeToRetry), [200, 400, 800, 1600, 3200, 5000, 5000]);
});

test("a message makes the wait short again, but a connection that only opens does not", (t) => {
  const { connections, timeToRetry } = setUp(t);
  timeToRetry();
  connections.at(-1).accept();
  assert.equal(timeToRetry(), 400);
  connections.at(-1).deliver("{}");
  assert.equal(timeToRetry(), 200);
});

test("a connection that falls silent is replaced, and whatever it says later is ignored", (t) => {
  const { connections, messages, closeCodes, wait } = setUp(t);
  connections[0].accept();
  wait(SILENCE_MS - 1);
  connections[0].deliver('"in time"');
  wait(SILENCE_MS - 1);
  assert.deepEqual(closeCodes, []);
  wait(1 + 200);
  assert.deepEqual(
    connections.map(({ readyState }) => readyState),
    [3, 0],
  );
  connections[0].deliver('"too late"');
  connections[0].fail();
  assert.deepEqual([messages, closeCodes], [["in time"], [undefined]]);
});

test("an attempt that never connects is given up too", (t) => {
  const { connections, wait } = setUp(t);
  wait(SILENCE_MS + 200);
  assert.equal(connections.length, 2);
});

test("the server's close code is passed on", (t) => {
  const { connections, closeCodes } = setUp(t);
  connections[0].fail(4401);
  assert.deepEqual(closeCodes, [4401]);
});

test("what is sent while disconnected is dropped and never replayed", (t) => {
  const { socket, connections, wait } = setUp(t);
  socket.send("while connecting");
  connections[0].fail();
  socket.send("while waiting");
  wait(200);
  connections[1].accept();
  socket.send("while open");
  assert.deepEqual(
    connections.map(({ sent }) => sent),
    [[], ['"while open"']],
  );
});

test("the network's return reconnects at once, and only once", (t) => {
  const { connections, window, wait } = setUp(t);
  connections[0].fail();
  window.dispatchEvent(new Event("online"));
  assert.equal(connections.length, 2);
  window.dispatchEvent(new Event("online"));
  wait(1000);
  assert.equal(connections.length, 2);
});

test("returning to the tab reconnects at once, but leaving it does not", (t) => {
  const { connections, document } = setUp(t);
  connections[0].fail();
  for (const [hidden, count] of [
    [true, 1],
    [false, 2],
  ]) {
    document.hidden = hidden;
    document.dispatchEvent(new Event("visibilitychange"));
    assert.equal(connections.length, count);
  }
});

test("a socket that has been stopped does not reconnect", (t) => {
  const { socket, connections, window, wait } = setUp(t);
  connections[0].fail();
  socket.stop();
  window.dispatchEvent(new Event("online"));
  wait(2 * SILENCE_MS);
  assert.equal(connections.length, 1);
});

test("a socket that was refused tries again only when the person returns to the tab", (t) => {
  const { connections, document, wait } = setUp(t);
  connections[0].fail(4401);
  wait(60_000);
  assert.equal(connections.length, 1);
  document.dispatchEvent(new Event("visibilitychange"));
  assert.equal(connections.length, 2);
});

test("a server that is busy or away is tried again", (t) => {
  const { connections, wait } = setUp(t);
  for (const code of [4429, 4503]) {
    connections.at(-1).fail(code);
    wait(1000);
  }
  assert.equal(connections.length, 3);
});

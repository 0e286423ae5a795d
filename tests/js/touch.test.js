import assert from "node:assert/strict";
import { test } from "node:test";

import { forwardTouch } from "../../handover/static/handover/viewer/input/touch.js";
import { at, makeViewport, useFakeClock } from "./browser.js";

const pointer = (x, y, buttons) => ({ type: "pointer", x, y, buttons });
const CLICK = [pointer(200, 200, 0), pointer(200, 200, 1), pointer(200, 200, 0)];

/** The picture is shown at half its size, so the screen's (100, 100) is the page's (200, 200). */
function setUp(t, { canSendInput = true, height } = {}) {
  const { viewport, frame, canvas } = makeViewport({ height });
  const [sent, taps] = [[], []];
  const send = (message) => sent.push(message);
  forwardTouch({ frame, canvas, viewport, send, canSendInput: () => canSendInput, onTap: (tap) => taps.push(tap) });
  function finger(action, x, y, { id = 1, ...properties } = {}) {
    const event = { pointerType: "touch", pointerId: id, isPrimary: id === 1, target: canvas, ...at(x, y) };
    frame.fire(`pointer${action}`, { ...event, ...properties });
  }
  return { viewport, frame, canvas, sent, taps, finger, wait: useFakeClock(t) };
}

test("a tap clicks once where it began, even if the finger wanders a little", (t) => {
  const { sent, finger, wait } = setUp(t);
  finger("down", 100, 100);
  finger("move", 107, 100);
  wait(349);
  assert.deepEqual(sent, []);
  finger("up", 107, 100);
  wait(1000);
  assert.deepEqual(sent, CLICK);
});

test("a tap is announced once, during touchend, when a phone can open its keyboard", (t) => {
  const { canvas, taps, finger } = setUp(t);
  finger("down", 100, 100);
  finger("up", 100, 100);
  assert.deepEqual(taps, []);
  assert.ok(canvas.fire("touchend").defaultPrevented);
  assert.ok(!canvas.fire("touchend").defaultPrevented);
  assert.deepEqual(taps, [{ x: 200, y: 200 }]);
});

test("a touch that the browser cancels does not click", (t) => {
  const { sent, finger, wait } = setUp(t);
  finger("down", 100, 100);
  finger("cancel", 100, 100);
  wait(1000);
  assert.deepEqual(sent, []);
});

test("a swipe scrolls by the page's pixels and never presses", (t) => {
  const { sent, finger, wait } = setUp(t);
  finger("down", 100, 100);
  finger("move", 95, 70);
  wait(1000);
  finger("up", 95, 70);
  assert.deepEqual(sent, [{ type: "wheel", x: 200, y: 200, dx: 10, dy: 60 }]);
});

test("a swipe pans a zoomed picture before it scrolls the page", (t) => {
  const { viewport, sent, finger } = setUp(t);
  viewport.zoomAt(at(0, 0), 2);
  finger("down", 100, 300);
  finger("move", 100, 0);
  assert.deepEqual(sent, []);
  finger("move", 100, -100);
  assert.deepEqual(
    sent.map(({ dy }) => dy),
    [40],
  );
});

test("a touch beside the picture never clicks, but can scroll the page", (t) => {
  const { frame, sent, finger, wait } = setUp(t, { height: 600 });
  finger("down", 100, 590, { target: frame });
  wait(1000);
  finger("up", 100, 590);
  finger("down", 100, 590, { target: frame });
  finger("move", 95, 570);
  assert.deepEqual(sent, [{ type: "wheel", x: 200, y: 719, dx: 10, dy: 40 }]);
});

test("a finger that rests presses the button, drags, and releases it on lifting", (t) => {
  const { sent, finger, wait } = setUp(t);
  finger("down", 100, 100);
  wait(350);
  finger("move", 150, 100);
  finger("up", 150, 100);
  assert.deepEqual(sent, [pointer(200, 200, 0), pointer(200, 200, 1), pointer(300, 200, 1), pointer(300, 200, 0)]);
});

test("a pinch zooms around the fingers and sends nothing", (t) => {
  const { viewport, sent, finger, wait } = setUp(t);
  finger("down", 100, 100);
  finger("down", 200, 100, { id: 2 });
  wait(1000);
  finger("move", 300, 100, { id: 2 });
  assert.deepEqual([viewport.scale, viewport.toPage(at(100, 100))], [1, { x: 200, y: 200 }]);
  finger("up", 300, 100, { id: 2 });
  finger("move", 100, 50);
  finger("up", 100, 50);
  assert.deepEqual(sent, []);
});

test("a second finger releases a button that the first was holding", (t) => {
  const { sent, finger, wait } = setUp(t);
  finger("down", 100, 100);
  wait(350);
  finger("down", 200, 100, { id: 2 });
  assert.deepEqual(sent.at(-1), { type: "let_go" });
});

test("a finger whose lifting was never reported does not turn the next tap into a pinch", (t) => {
  const { sent, finger } = setUp(t);
  finger("down", 10, 10, { id: 7, isPrimary: true });
  finger("down", 100, 100);
  finger("up", 100, 100);
  assert.deepEqual(sent, CLICK);
});

test("a mouse, and a touch on a button over the picture, are ignored", (t) => {
  const { sent, finger } = setUp(t);
  for (const properties of [{ pointerType: "mouse" }, { target: {} }]) {
    finger("down", 100, 100, properties);
    finger("move", 100, 50, properties);
    finger("up", 100, 50, properties);
  }
  assert.deepEqual(sent, []);
});

test("a person who is only watching cannot tap", (t) => {
  const { sent, finger } = setUp(t, { canSendInput: false });
  finger("down", 100, 100);
  finger("up", 100, 100);
  assert.deepEqual(sent, []);
});

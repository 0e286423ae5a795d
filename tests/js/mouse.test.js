import assert from "node:assert/strict";
import { test } from "node:test";

import { forwardMouse } from "../../handover/static/handover/viewer/input/mouse.js";
import { at, makeViewport } from "./browser.js";

function setUp({ canSendInput = true, hasControl = true } = {}) {
  const { viewport, canvas } = makeViewport();
  const sent = [];
  forwardMouse({
    canvas,
    viewport,
    keyboard: { focusAt() {} },
    send: (message) => sent.push(message),
    canSendInput: () => canSendInput,
    hasControl: () => hasControl,
  });
  const mouse = (action, buttons, properties) =>
    canvas.fire(`pointer${action}`, { pointerType: "mouse", buttons, ...at(100, 50), ...properties });
  const wheel = (properties) =>
    canvas.fire("wheel", { deltaX: 0, deltaY: 0, deltaMode: 0, ...at(100, 50), ...properties });
  return { viewport, canvas, sent, mouse, wheel, buttonsSent: () => sent.map(({ buttons }) => buttons) };
}

test("a press is sent in the page's pixels, with its modifiers", () => {
  const { sent, mouse } = setUp();
  mouse("down", 1, { shiftKey: true });
  assert.deepEqual(sent, [{ type: "pointer", x: 200, y: 100, buttons: 1, modifiers: 8 }]);
});

test("only a drag that began on the picture presses in the page", () => {
  const { mouse, buttonsSent } = setUp();
  mouse("down", 1);
  mouse("move", 1);
  mouse("up", 0);
  mouse("move", 1);
  assert.deepEqual(buttonsSent(), [1, 1, 0, 0]);
});

test("a cancelled pointer releases its buttons", () => {
  const { mouse, buttonsSent } = setUp();
  mouse("down", 1);
  mouse("cancel", 1);
  assert.deepEqual(buttonsSent(), [1, 0]);
});

test("a mouse's back and forward buttons, which the server would refuse, are left out", () => {
  const { mouse, buttonsSent } = setUp();
  mouse("down", 0b11100);
  assert.deepEqual(buttonsSent(), [0b100]);
});

test("a finger is not treated as a mouse", () => {
  const { sent, mouse } = setUp();
  mouse("down", 1, { pointerType: "touch" });
  assert.deepEqual(sent, []);
});

test("a wheel that counts in lines or pages is converted to pixels", () => {
  const { sent, wheel } = setUp();
  for (const deltaMode of [0, 1, 2]) wheel({ deltaY: 2, deltaMode });
  assert.deepEqual(
    sent.map(({ dy }) => dy),
    [2, 80, 1440],
  );
});

test("Shift turns the wheel sideways, unless the system has already done so", () => {
  const { sent, wheel } = setUp();
  wheel({ deltaY: 30, shiftKey: true });
  wheel({ deltaX: 20, shiftKey: true });
  assert.deepEqual(
    sent.map(({ dx }) => dx),
    [30, 20],
  );
});

test("a pinch on a trackpad zooms the picture and does not scroll the page", () => {
  const { viewport, sent, wheel } = setUp();
  wheel({ deltaY: -100, ctrlKey: true });
  assert.ok(viewport.scale > 0.5);
  assert.deepEqual(sent, []);
});

test("the wheel scrolls this page, not the remote one, until the person has control", () => {
  const { sent, wheel } = setUp({ hasControl: false });
  assert.ok(!wheel({ deltaY: 30 }).defaultPrevented);
  assert.deepEqual(sent, []);
});

test("this browser's context menu opens only for a person who is just watching", () => {
  assert.ok(setUp().canvas.fire("contextmenu").defaultPrevented);
  assert.ok(!setUp({ canSendInput: false }).canvas.fire("contextmenu").defaultPrevented);
});

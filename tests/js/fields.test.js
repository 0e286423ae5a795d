import assert from "node:assert/strict";
import { test } from "node:test";

import { fieldAt, FieldTracker } from "../../handover/static/handover/viewer/input/fields.js";
import { makeViewport, setGlobals, useFakeClock } from "./browser.js";

const USER = { id: "user", x: 100, y: 100, width: 200, height: 40 };
const PASSWORD = { id: "password", x: 100, y: 200, width: 200, height: 40 };
const ON_USER = { x: 150, y: 120 };
const focused = (field) => ({ ...field, focused: true });

function setUp(t, { maxTouchPoints = 5 } = {}) {
  setGlobals({ navigator: { maxTouchPoints } });
  const { viewport } = makeViewport();
  const [keyboardLog, sent] = [[], []];
  const tracker = new FieldTracker({
    keyboard: { openSoftKeyboard: (field) => keyboardLog.push(field?.id), blur: () => keyboardLog.push("closed") },
    viewport,
    send: (message) => sent.push(message),
    expand() {},
  });
  tracker.update([USER, PASSWORD]);
  return { tracker, viewport, keyboardLog, sent, wait: useFakeClock(t) };
}

test("a tap up to six pixels outside a field, on any side, still hits it", () => {
  const around = (gap) => [
    [100 - gap, 120],
    [300 + gap, 120],
    [200, 100 - gap],
    [200, 140 + gap],
  ];
  for (const [x, y] of around(6)) assert.equal(fieldAt([USER], { x, y }), USER);
  for (const [x, y] of around(7)) assert.equal(fieldAt([USER], { x, y }), undefined);
});

test("where fields overlap, the later one is hit", () => {
  assert.equal(fieldAt([USER, { ...USER, id: "on top" }], ON_USER).id, "on top");
});

test("a tap on a field opens the keyboard and zooms in without waiting for the server", (t) => {
  const { tracker, viewport, keyboardLog } = setUp(t);
  tracker.handleTap(ON_USER);
  assert.deepEqual([keyboardLog, viewport.scale], [["user"], 1.25]);
});

test("a tap elsewhere opens no keyboard", (t) => {
  const { tracker, keyboardLog } = setUp(t);
  tracker.handleTap({ x: 900, y: 600 });
  assert.deepEqual(keyboardLog, []);
});

test("after a tap, the keyboard follows the page's focus and closes when no field has it", (t) => {
  const { tracker, viewport, keyboardLog, wait } = setUp(t);
  tracker.handleTap(ON_USER);
  wait(150);
  tracker.update([focused(USER), PASSWORD]);
  tracker.update([USER, focused(PASSWORD)]);
  tracker.update([USER, PASSWORD]);
  assert.deepEqual([keyboardLog, viewport.scale], [["user", "password", "closed"], 1.25]);
  tracker.update([USER, focused(PASSWORD)]);
  tracker.update([]);
  assert.equal(viewport.scale, 0.5, "the zoom ends when the field has gone");
});

test("an answer that was on its way during a tap does not close the keyboard", (t) => {
  const { tracker, keyboardLog, wait } = setUp(t);
  tracker.handleTap(ON_USER);
  wait(149);
  tracker.update([USER, PASSWORD]);
  assert.deepEqual(keyboardLog, ["user"]);
});

test("the page's focus opens no keyboard before the first tap, or after the viewer is collapsed", (t) => {
  const { tracker, keyboardLog, wait } = setUp(t);
  tracker.update([USER, focused(PASSWORD)]);
  tracker.handleTap(ON_USER);
  wait(150);
  tracker.stopFollowingFocus();
  tracker.update([USER, focused(PASSWORD)]);
  assert.deepEqual(keyboardLog, ["user"]);
});

test("the Keyboard button opens the keyboard for the field that has the focus", (t) => {
  const { tracker, keyboardLog } = setUp(t);
  tracker.update([USER, focused(PASSWORD)]);
  tracker.openKeyboard();
  assert.deepEqual(keyboardLog, ["password"]);
});

test("a picture that keeps changing asks for the fields once every 150 ms", (t) => {
  const { tracker, sent, wait } = setUp(t);
  for (let i = 0; i < 30; i++) {
    tracker.refresh();
    wait(10);
  }
  assert.deepEqual(sent, [{ type: "fields" }, { type: "fields" }]);
});

test("a device without a touch screen never asks for the fields", (t) => {
  const { tracker, sent, wait } = setUp(t, { maxTouchPoints: 0 });
  tracker.refresh();
  wait(1000);
  assert.deepEqual(sent, []);
});

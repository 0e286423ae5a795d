import assert from "node:assert/strict";
import { test } from "node:test";

import { at, makeViewport } from "./browser.js";

const PHONE = { width: 400, height: 600 };

test("the whole picture fits in its frame and is centred", () => {
  assert.deepEqual(makeViewport({ width: 640, height: 500 }).picture(), { left: 0, top: 70, width: 640, height: 360 });
  assert.deepEqual(makeViewport({ width: 800, height: 360 }).picture(), { left: 80, top: 0, width: 640, height: 360 });
});

test("a point on the screen maps to the remote page's pixels", () => {
  const { viewport } = makeViewport({ height: 500, left: 100, top: 50 });
  assert.deepEqual(viewport.toPage(at(110, 140)), { x: 20, y: 40 });
});

test("zooming keeps the same part of the page under the pointer", () => {
  const { viewport } = makeViewport({ left: 100, top: 50 });
  const before = viewport.toPage(at(300, 150));
  for (const scale of [1, 2]) {
    viewport.zoomAt(at(300, 150), 2);
    assert.deepEqual([viewport.scale, viewport.toPage(at(300, 150))], [scale, before]);
  }
});

test("zooming stops at the fitted size and at three times the page's size", () => {
  const { viewport } = makeViewport();
  viewport.zoomAt(at(0, 0), 100);
  assert.equal(viewport.scale, 3);
  viewport.zoomAt(at(0, 0), 0.001);
  assert.equal(viewport.scale, 0.5);
});

test("a fitted picture does not pan, and hands back the whole movement", () => {
  assert.deepEqual(makeViewport().viewport.pan(30, -40), [30, -40]);
});

test("a zoomed picture pans as far as its edge, and hands back the rest", () => {
  const { viewport, picture } = makeViewport();
  viewport.zoomAt(at(0, 0), 2);
  assert.deepEqual(viewport.pan(-100, -400), [0, -40]);
  assert.deepEqual(picture(), { left: -100, top: -360, width: 1280, height: 720 });
  assert.deepEqual(viewport.pan(150, 0), [50, 0]);
});

test("a narrow field is enlarged a little and centred", () => {
  const { viewport } = makeViewport(PHONE);
  viewport.zoomToField({ x: 600, y: 300, width: 80, height: 40 });
  assert.deepEqual([viewport.scale, viewport.toPage(at(200, 0)).x], [1.25, 640]);
});

test("a wide field stays readable, and its start stays in view", () => {
  const { viewport } = makeViewport(PHONE);
  viewport.zoomToField({ x: 100, y: 300, width: 1000, height: 40 });
  assert.deepEqual([viewport.scale, Math.round(viewport.toPage(at(16, 0)).x)], [0.7, 100]);
});

test("a field stays in view when the keyboard shortens the frame", () => {
  const { viewport, resizeFrame } = makeViewport(PHONE);
  viewport.zoomToField({ x: 600, y: 400, width: 80, height: 40 });
  resizeFrame(400, 200);
  assert.ok(viewport.toPage(at(0, 0)).y < 400 && viewport.toPage(at(0, 200)).y > 440);
});

test("the view does not jump back to a field after the person has panned", () => {
  const { viewport, picture, resizeFrame } = makeViewport(PHONE);
  viewport.zoomToField({ x: 600, y: 400, width: 80, height: 40 });
  const { left } = picture();
  viewport.pan(100, 0);
  resizeFrame(400, 200);
  assert.equal(picture().left, left + 100);
});

test("a reset shows the whole picture again", () => {
  const { viewport, picture } = makeViewport();
  viewport.zoomToField({ x: 600, y: 400, width: 80, height: 40 });
  viewport.reset();
  assert.deepEqual(picture(), { left: 0, top: 0, width: 640, height: 360 });
});

test("the zoom and the position survive a moment in which the frame is hidden", () => {
  const { viewport, picture, resizeFrame } = makeViewport();
  viewport.zoomAt(at(100, 100), 2);
  const before = picture();
  resizeFrame(0, 0);
  resizeFrame(640, 360);
  assert.deepEqual(picture(), before);
});

// The few parts of a browser that the modules under test use. These tests are about logic. How real browsers behave
// is tested in tests/browser.

import { Viewport } from "../../handover/static/handover/viewer/viewport.js";

/** Sets globals. Plain assignment fails for those that Node defines with a getter, such as `navigator`. */
export function setGlobals(values) {
  for (const [name, value] of Object.entries(values)) {
    Object.defineProperty(globalThis, name, { value, configurable: true, writable: true });
  }
}

/** Fakes the timers and `performance.now` for one test, and returns a function that advances them by milliseconds. */
export function useFakeClock(t) {
  let now = 0;
  t.mock.timers.enable(); // Node 18 and Node 20 take different arguments here, but both work with none.
  t.mock.method(performance, "now", () => now);
  return (milliseconds) => {
    // Go one millisecond at a time, so that a timer which is set by another timer starts at the right moment.
    for (let i = 0; i < milliseconds; i++) {
      now++;
      t.mock.timers.tick(1);
    }
  };
}

/** An element that takes listeners and styles. Unlike with an EventTarget, a test can choose an event's target. */
export class FakeElement {
  #listeners = [];
  classes = new Set();
  classList = { toggle: (name, on) => (on ? this.classes.add(name) : this.classes.delete(name)) };
  style = { setProperty() {} };

  constructor(properties = {}) {
    Object.assign(this, properties);
  }

  addEventListener(type, listener) {
    this.#listeners.push({ type, listener });
  }

  /** Dispatches an event and returns it, so that a test can read `defaultPrevented`. */
  fire(type, properties = {}) {
    const event = { type, target: this, defaultPrevented: false, ...properties };
    event.preventDefault = () => (event.defaultPrevented = true);
    for (const each of this.#listeners) if (each.type === type) each.listener(event);
    return event;
  }
}

export function keyEvent(key, { altGraph = false, ...properties } = {}) {
  return { key, code: "", getModifierState: (name) => name === "AltGraph" && altGraph, ...properties };
}

/** A real Viewport for a 1280 by 720 picture. By default, the frame is half that size and at the window's corner. */
export function makeViewport({ width = 640, height = 360, left = 0, top = 0 } = {}) {
  let onResize = null;
  setGlobals({
    ResizeObserver: class {
      constructor(callback) {
        onResize = callback;
      }
      observe() {}
    },
  });
  const frame = new FakeElement({ clientWidth: width, clientHeight: height });
  const canvas = new FakeElement({ width: 1280, height: 720, setPointerCapture() {} });
  /** Where the picture is, in screen pixels from the frame's corner. */
  const picture = () =>
    Object.fromEntries(["left", "top", "width", "height"].map((name) => [name, parseFloat(canvas.style[name])]));
  frame.getBoundingClientRect = () => ({ left, top });
  canvas.getBoundingClientRect = () => ({ ...picture(), left: left + picture().left, top: top + picture().top });
  const viewport = new Viewport(frame, canvas);
  viewport.layout();

  function resizeFrame(clientWidth, clientHeight) {
    Object.assign(frame, { clientWidth, clientHeight });
    onResize();
  }
  return { viewport, frame, canvas, picture, resizeFrame };
}

export const at = (clientX, clientY) => ({ clientX, clientY });

// Fingers: tap to click, swipe to scroll, pinch to zoom, and hold to press or drag.

const SLOP = 8; // pixels that a tap may wander
const HOLD_MS = 350;

const between = (a, b) => ({ clientX: (a.clientX + b.clientX) / 2, clientY: (a.clientY + b.clientY) / 2 });
const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);

export function followTouch({ frame, canvas, viewport, send, drivable, tapped }) {
  const fingers = new Map();
  let gesture = null; // "tap", "swipe", "hold" or "pinch"
  let start = null;
  let origin = null; // where it began, in the page
  let timer = 0;

  const point = (at, buttons) => send({ type: "pointer", ...at, buttons });

  function press() {
    point(origin, 0);
    point(origin, 1);
  }

  frame.addEventListener("pointerdown", (event) => {
    if (event.pointerType !== "touch" || !drivable() || ![frame, canvas].includes(event.target)) return;
    if (event.isPrimary) fingers.clear();
    fingers.set(event.pointerId, event);
    clearTimeout(timer);
    if (fingers.size > 1) {
      if (gesture === "hold") send({ type: "let_go" });
      gesture = "pinch";
      return;
    }
    [gesture, start, origin] = ["tap", event, viewport.toPage(event)];
    if (event.target !== canvas) gesture = "swipe";
    else timer = setTimeout(() => ((gesture = "hold"), press()), HOLD_MS);
  });

  frame.addEventListener("pointermove", (event) => {
    const last = fingers.get(event.pointerId);
    if (!last || (gesture === "tap" && distance(start, event) < SLOP)) return;
    fingers.set(event.pointerId, event);
    const [dx, dy] = [event.clientX - last.clientX, event.clientY - last.clientY];
    if (gesture === "hold") {
      point(viewport.toPage(event), 1);
    } else if (gesture === "pinch") {
      const other = [...fingers.values()].find((finger) => finger !== event);
      if (!other) return;
      viewport.zoomAt(between(last, other), distance(event, other) / Math.max(1, distance(last, other)));
      viewport.pan(dx / 2, dy / 2);
    } else {
      clearTimeout(timer);
      gesture = "swipe";
      // A zoomed picture moves first. What is left scrolls the page.
      const [restX, restY] = viewport.pan(dx, dy);
      const at = {
        x: Math.min(Math.max(origin.x, 1), canvas.width - 1),
        y: Math.min(Math.max(origin.y, 1), canvas.height - 1),
      };
      if (restX || restY) send({ type: "wheel", ...at, dx: -restX / viewport.scale, dy: -restY / viewport.scale });
    }
  });

  let tap = null;
  for (const type of ["pointerup", "pointercancel"]) {
    frame.addEventListener(type, (event) => {
      if (!fingers.delete(event.pointerId)) return;
      clearTimeout(timer);
      if (gesture === "hold") point(viewport.toPage(event), 0);
      if (gesture === "tap" && type === "pointerup") {
        press();
        point(origin, 0);
        tap = origin;
      }
    });
  }

  // Safari on iOS opens its keyboard only for a focus() made during this event. Cancelling the event stops
  // the click that would follow, which might land on a button once the view has moved.
  canvas.addEventListener("touchend", (event) => {
    if (!tap) return;
    event.preventDefault();
    tapped(tap);
    tap = null;
  });
}

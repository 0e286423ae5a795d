// Turns finger gestures into mouse input for the remote page.
//
// A touch on the picture starts as a "tap", which clicks when the finger lifts. If the finger moves first, it becomes
// a "swipe", which scrolls. If it rests, it becomes a "hold", which presses the mouse button and can then drag.
// A second finger turns any of these into a "pinch", which zooms the picture and sends nothing.

/** @import { PagePoint, Send } from "../../messages.js" */
/** @import { ClientPoint, Viewport } from "../viewport.js" */
import { clamp } from "../viewport.js";

const TAP_TOLERANCE = 8; // A finger that moves this many screen pixels is no longer tapping.
const HOLD_MS = 350;

/** @type {(a: ClientPoint, b: ClientPoint) => ClientPoint} */
const midpoint = (a, b) => ({ clientX: (a.clientX + b.clientX) / 2, clientY: (a.clientY + b.clientY) / 2 });
/** @type {(a: ClientPoint, b: ClientPoint) => number} */
const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);

/**
 * @param {object} options
 * @param {HTMLElement} options.frame The element around the canvas. A swipe or a pinch may also start there.
 * @param {HTMLCanvasElement} options.canvas
 * @param {Viewport} options.viewport
 * @param {Send} options.send
 * @param {() => boolean} options.canSendInput
 * @param {(point: PagePoint) => void} options.onTap Called at the one moment when a soft keyboard can be opened.
 */
export function forwardTouch({ frame, canvas, viewport, send, canSendInput, onTap }) {
  /** @type {Map<number, ClientPoint>} The last position of each finger that is down, by its pointer id. */
  const fingers = new Map();
  /** @type {"tap" | "swipe" | "hold" | "pinch" | null} */
  let gesture = null;
  let startOnScreen = { clientX: 0, clientY: 0 };
  let startInPage = { x: 0, y: 0 };
  let holdTimer = 0;
  /** @type {PagePoint | null} A tap that has been sent as a click, and waits for its touchend event. */
  let finishedTap = null;

  /** @type {(point: PagePoint, buttons: number) => void} */
  const sendPointer = (point, buttons) => send({ type: "pointer", ...point, buttons });

  // Move there before pressing, as a mouse would, because some pages react only to an element that was hovered.
  function pressAtStart() {
    sendPointer(startInPage, 0);
    sendPointer(startInPage, 1);
  }

  function beginHold() {
    gesture = "hold";
    pressAtStart();
  }

  /** @param {PointerEvent} event */
  function handleDown(event) {
    if (event.pointerType !== "touch" || !canSendInput()) return;
    if (event.target !== frame && event.target !== canvas) return;
    // The primary finger is the first on the screen, so any finger that is still remembered lost its pointerup.
    if (event.isPrimary) fingers.clear();
    fingers.set(event.pointerId, event);
    clearTimeout(holdTimer);
    if (fingers.size > 1) {
      if (gesture === "hold") send({ type: "let_go" });
      gesture = "pinch";
      return;
    }
    startOnScreen = event;
    startInPage = viewport.toPage(event);
    gesture = event.target === canvas ? "tap" : "swipe";
    if (gesture === "tap") holdTimer = setTimeout(beginHold, HOLD_MS);
  }

  /** @param {PointerEvent} event */
  function handleMove(event) {
    const last = fingers.get(event.pointerId);
    if (!last || (gesture === "tap" && distance(startOnScreen, event) < TAP_TOLERANCE)) return;
    fingers.set(event.pointerId, event);
    const [dx, dy] = [event.clientX - last.clientX, event.clientY - last.clientY];
    if (gesture === "hold") {
      sendPointer(viewport.toPage(event), 1);
    } else if (gesture === "pinch") {
      const other = [...fingers.values()].find((finger) => finger !== event);
      if (!other) return;
      viewport.zoomAt(midpoint(last, other), distance(event, other) / Math.max(1, distance(last, other)));
      viewport.pan(dx / 2, dy / 2); // The point between two fingers moves half as far as one of them.
    } else {
      clearTimeout(holdTimer);
      gesture = "swipe";
      swipe(dx, dy);
    }
  }

  /**
   * Pans a zoomed picture as far as it goes, and scrolls the remote page by the rest.
   * @param {number} dx
   * @param {number} dy
   */
  function swipe(dx, dy) {
    const [restX, restY] = viewport.pan(dx, dy);
    if (!restX && !restY) return;
    // The swipe may have started beside the picture, but a wheel event has to be inside the page.
    const { width, height } = viewport.pageSize;
    const [x, y] = [clamp(startInPage.x, 1, width - 1), clamp(startInPage.y, 1, height - 1)];
    send({ type: "wheel", x, y, dx: -restX / viewport.scale, dy: -restY / viewport.scale });
  }

  /** @param {PointerEvent} event */
  function handleUpOrCancel(event) {
    if (!fingers.delete(event.pointerId)) return;
    clearTimeout(holdTimer);
    if (gesture === "hold") sendPointer(viewport.toPage(event), 0);
    if (gesture === "tap" && event.type === "pointerup") {
      pressAtStart();
      sendPointer(startInPage, 0);
      finishedTap = startInPage;
    }
  }

  frame.addEventListener("pointerdown", handleDown);
  frame.addEventListener("pointermove", handleMove);
  frame.addEventListener("pointerup", handleUpOrCancel);
  frame.addEventListener("pointercancel", handleUpOrCancel);

  // Safari on iOS opens its keyboard only for a focus() made during this event. Cancelling the event stops
  // the click that would follow, which might land on a button once the view has moved.
  canvas.addEventListener("touchend", (event) => {
    if (!finishedTap) return;
    event.preventDefault();
    onTap(finishedTap);
    finishedTap = null;
  });
}

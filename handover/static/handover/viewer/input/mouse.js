// Sends mouse, pen and wheel input to the remote page. touch.js handles fingers.

/** @import { Send } from "../../messages.js" */
/** @import { Keyboard } from "./keyboard.js" */
/** @import { Viewport } from "../viewport.js" */
import { modifiersOf } from "./keys.js";

const PIXELS_PER_LINE = 40;
const LEFT_RIGHT_AND_MIDDLE = 0b111; // The server takes no other bits of MouseEvent.buttons.

/**
 * @param {object} options
 * @param {HTMLCanvasElement} options.canvas
 * @param {Viewport} options.viewport
 * @param {Keyboard} options.keyboard
 * @param {Send} options.send
 * @param {() => boolean} options.canSendInput
 * @param {() => boolean} options.hasControl
 */
export function forwardMouse({ canvas, viewport, keyboard, send, canSendInput, hasControl }) {
  let pressedOnCanvas = false;

  /** @param {PointerEvent} event */
  function handlePointer(event) {
    if (event.pointerType === "touch" || !canSendInput()) return;
    if (event.type === "pointerdown") {
      pressedOnCanvas = true;
      canvas.setPointerCapture(event.pointerId); // A drag may end outside the picture.
      keyboard.focusAt(event);
    }
    // A drag that began elsewhere and passes over the picture must not press anything in the remote page.
    const buttons = pressedOnCanvas && event.type !== "pointercancel" ? event.buttons & LEFT_RIGHT_AND_MIDDLE : 0;
    pressedOnCanvas = buttons !== 0;
    send({ type: "pointer", ...viewport.toPage(event), buttons, modifiers: modifiersOf(event) });
  }

  /** @param {WheelEvent} event */
  function handleWheel(event) {
    // Until the person has control, the wheel scrolls the conversation as usual.
    if (!hasControl()) return;
    event.preventDefault();
    // Browsers report a pinch on a trackpad as a wheel event with Ctrl.
    if (event.ctrlKey) return viewport.zoomAt(event, Math.exp(-event.deltaY / 200));
    // deltaMode says whether the deltas are in pixels, lines or pages.
    const unit = [1, PIXELS_PER_LINE, viewport.pageSize.height][event.deltaMode];
    const [dx, dy] = event.shiftKey && !event.deltaX ? [event.deltaY, 0] : [event.deltaX, event.deltaY];
    // Pan a zoomed picture as far as it goes, and scroll the remote page by the rest.
    const [restX, restY] = viewport.pan(-dx * unit, -dy * unit);
    if (restX || restY) send({ type: "wheel", ...viewport.toPage(event), dx: -restX, dy: -restY });
  }

  canvas.addEventListener("pointerdown", handlePointer);
  canvas.addEventListener("pointermove", handlePointer);
  canvas.addEventListener("pointerup", handlePointer);
  canvas.addEventListener("pointercancel", handlePointer);
  canvas.addEventListener("wheel", handleWheel, { passive: false });
  // A mousedown would take the focus from the keyboard's input. The others would open this browser's own context
  // menu, or do whatever it does for a middle click.
  for (const type of ["mousedown", "contextmenu", "auxclick"]) {
    canvas.addEventListener(type, (event) => {
      if (canSendInput()) event.preventDefault();
    });
  }
}

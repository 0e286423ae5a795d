// Mouse, pen and wheel.

import { modifiersOf } from "./keyboard.js";

const LINE = 40;

export function followMouse({ canvas, viewport, keyboard, send, drivable }) {
  let pressed = false;

  function point(event) {
    if (event.pointerType === "touch" || !drivable()) return;
    if (event.type === "pointerdown") {
      pressed = true;
      canvas.setPointerCapture(event.pointerId); // A drag may end outside the picture.
      keyboard.focusAt(event);
    }
    // A button that went down somewhere else is not a press in the page.
    const buttons = pressed && event.type !== "pointercancel" ? event.buttons & 7 : 0;
    pressed = buttons !== 0;
    send({ type: "pointer", ...viewport.toPage(event), buttons, modifiers: modifiersOf(event) });
  }

  for (const type of ["pointerdown", "pointermove", "pointerup", "pointercancel"]) canvas.addEventListener(type, point);
  // The first would move the focus off the keyboard's field, and the others open this browser's own things.
  for (const type of ["mousedown", "contextmenu", "auxclick"]) {
    canvas.addEventListener(type, (event) => drivable() && event.preventDefault());
  }

  canvas.addEventListener(
    "wheel",
    (event) => {
      if (!drivable({ holding: true })) return;
      event.preventDefault();
      if (event.ctrlKey) {
        viewport.zoomAt(event, Math.exp(-event.deltaY / 200)); // A trackpad's pinch arrives like this.
        return;
      }
      const unit = [1, LINE, canvas.height][event.deltaMode];
      const [dx, dy] = event.shiftKey && !event.deltaX ? [event.deltaY, 0] : [event.deltaX, event.deltaY];
      const [restX, restY] = viewport.pan(-dx * unit, -dy * unit);
      if (restX || restY) send({ type: "wheel", ...viewport.toPage(event), dx: -restX, dy: -restY });
    },
    { passive: false },
  );
}

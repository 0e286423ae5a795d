// Tells the host about the holder's screen, so that the page is drawn sharp, and laid out for a narrow one.

/** @import { Send } from "../messages.js" */
import { clamp } from "./viewport.js";

// css/viewer.css has the same condition.
const NARROW = "(max-width: 799px), (max-height: 499px) and (pointer: coarse)";
const RESIZE_DELAY_MS = 150;

export class ScreenReporter {
  #frame;
  #send;
  #hasControl = false;
  #wantsDesktopSize = false;
  #pointerIsDown = false;
  #timer = 0;
  #reported = "";
  // The frame's size at its tallest for this width. A keyboard shortens it, and must not make the page move.
  #room = { width: 0, height: 0 };

  /**
   * @param {{ frame: HTMLElement, button: HTMLButtonElement, send: Send, signal: AbortSignal }} options `button` is
   *   Desktop size.
   */
  constructor({ frame, button, send, signal }) {
    this.#frame = frame;
    this.#send = send;
    button.addEventListener("click", () => {
      this.#wantsDesktopSize = !this.#wantsDesktopSize;
      button.setAttribute("aria-pressed", String(this.#wantsDesktopSize));
      this.#report();
    });
    // The press that claims a question has to end in the layout that it began in.
    frame.addEventListener("pointerdown", () => (this.#pointerIsDown = true));
    for (const type of ["pointerup", "pointercancel"]) {
      addEventListener(type, () => this.#pointerLifted(), { signal });
    }
    addEventListener("resize", () => this.#reportSoon(), { signal });
  }

  get isNarrow() {
    return matchMedia(NARROW).matches;
  }

  /** @param {boolean} hasControl */
  setHasControl(hasControl) {
    if (hasControl === this.#hasControl) return;
    this.#hasControl = hasControl;
    this.#reported = "";
    this.#report();
  }

  #pointerLifted() {
    if (!this.#pointerIsDown) return;
    this.#pointerIsDown = false;
    this.#reportSoon();
  }

  #reportSoon() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#report(), RESIZE_DELAY_MS);
  }

  #report() {
    if (!this.#hasControl || this.#pointerIsDown) return;
    const fits = this.isNarrow && !this.#wantsDesktopSize;
    const screen = { ratio: clamp(devicePixelRatio, 1, 2), ...(fits && this.#measure()) };
    if (JSON.stringify(screen) === this.#reported) return;
    this.#reported = JSON.stringify(screen);
    this.#send({ type: "screen", ...screen });
  }

  #measure() {
    const width = clamp(document.documentElement.clientWidth, 250, 1279);
    // If the keyboard is already up, this is the room that there will be once it has gone.
    const keyboard = Math.max(0, innerHeight - (visualViewport?.height ?? innerHeight));
    const height = clamp(Math.round(this.#frame.clientHeight + keyboard), 300, 1400);
    this.#room = { width, height: width === this.#room.width ? Math.max(height, this.#room.height) : height };
    return this.#room;
  }
}

// On a touch screen, opens the right soft keyboard for the remote field that was tapped, and zooms to that field.
//
// A phone opens its keyboard only during the tap itself, so there is no time to ask the server what was tapped.
// Instead, the positions of the remote page's fields are fetched in advance, whenever the picture changes.

/** @import { Field, PagePoint, Send } from "../../messages.js" */
/** @import { Keyboard } from "./keyboard.js" */
/** @import { Viewport } from "../viewport.js" */

const TAP_MARGIN = 6; // A tap this many page pixels outside a field still counts as a tap on it.
const REFRESH_DELAY_MS = 150;

/**
 * The field at a point. Where fields overlap, the last one is taken, since it is usually drawn on top.
 * @param {Field[]} fields
 * @param {PagePoint} point
 */
export function fieldAt(fields, { x, y }) {
  return fields.findLast(
    (field) =>
      x >= field.x - TAP_MARGIN &&
      x <= field.x + field.width + TAP_MARGIN &&
      y >= field.y - TAP_MARGIN &&
      y <= field.y + field.height + TAP_MARGIN,
  );
}

export class FieldTracker {
  #keyboard;
  #viewport;
  #send;
  #expand;
  /** @type {Field[]} */
  #fields = [];
  #refreshTimer = 0;
  // True once the person works by touch. The soft keyboard then opens and closes as the remote page's focus moves.
  #followingFocus = false;
  #openFieldId = "";
  #tappedAt = -Infinity;
  #aimAgain = false;

  /** @param {{ keyboard: Keyboard, viewport: Viewport, send: Send, expand: () => void }} options */
  constructor({ keyboard, viewport, send, expand }) {
    this.#keyboard = keyboard;
    this.#viewport = viewport;
    this.#send = send;
    this.#expand = expand;
  }

  /** Asks the server for the fields after a short delay, so that a burst of changes makes one request. */
  refresh() {
    if (this.#refreshTimer || !navigator.maxTouchPoints) return;
    this.#refreshTimer = setTimeout(() => {
      this.#refreshTimer = 0;
      this.#send({ type: "fields" });
    }, REFRESH_DELAY_MS);
  }

  /** @param {PagePoint} point */
  handleTap(point) {
    const field = fieldAt(this.#fields, point);
    this.#followingFocus = true;
    this.#tappedAt = performance.now();
    if (field) this.openKeyboard(field);
    this.refresh();
  }

  /** @param {Field} [field] The default is the field that has the remote page's focus, if any has. */
  openKeyboard(field = this.#fields.find((each) => each.focused)) {
    this.#followingFocus = true;
    this.#expand();
    this.#keyboard.openSoftKeyboard(field);
    this.#openFieldId = field?.id ?? "";
    if (field) this.#viewport.zoomToField(field);
  }

  stopFollowingFocus() {
    this.#followingFocus = false;
  }

  /** @param {Field[]} fields The server's answer to `refresh`. */
  update(fields) {
    this.#fields = fields;
    const focused = fields.find((field) => field.focused);
    // An answer that comes this soon after a tap was made before the tap, so its focus is out of date. Ask again.
    if (performance.now() - this.#tappedAt < REFRESH_DELAY_MS) return this.refresh();
    const hasMoved = this.#aimAgain && focused;
    this.#aimAgain = false;
    if (!this.#followingFocus || ((focused?.id ?? "") === this.#openFieldId && !hasMoved)) return;
    if (focused) return this.openKeyboard(focused);
    // While the field is still there the zoom stays, since the focus may have gone to a <select> beside it.
    if (!fields.some((field) => field.id === this.#openFieldId)) this.#viewport.reset();
    this.#openFieldId = "";
    this.#keyboard.blur();
  }

  /** The page is new, or has been laid out anew, so its fields are no longer where they were. */
  forget() {
    this.#fields = [];
    this.#aimAgain = true;
    this.#viewport.reset();
    this.refresh();
  }
}

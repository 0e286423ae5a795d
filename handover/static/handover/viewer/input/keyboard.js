// Sends keys and text to the remote page. Never log a key: people type passwords here.
//
// A real but invisible <input> has the focus, so dead keys, input methods and soft keyboards work as they do on any
// page. An ordinary key is sent as a key event that names its character, so no keyboard layout is assumed. Other
// text arrives as a change to the input's value, and is sent as the difference between the old and the new value.

/** @import { Field, Send } from "../../messages.js" */
/** @import { ClientPoint } from "../viewport.js" */
import { CONTROL, translateKey } from "./keys.js";

// Android's keyboards send no key event for Backspace. They only delete a character, and do nothing in an empty
// input. So the input always starts with these no-break spaces.
export const PADDING = "\u00a0\u00a0";
// Browsers give this key code to a key that an input method is handling.
const IME_KEY_CODE = 229;

/**
 * What to type in the remote page to repeat a change of the input's value: some Backspaces, and then some text.
 * @param {string} before
 * @param {string} after
 * @param {boolean} isDeletion Only a deletion counts lost padding as Backspaces. Other edits may just overwrite it.
 */
export function diffText(before, after, isDeletion) {
  // Compare code points and not UTF-16 units, so that an emoji takes one Backspace and is never cut in half.
  const [oldCharacters, newCharacters] = [[...before], [...after]];
  let common = 0;
  while (common < oldCharacters.length && oldCharacters[common] === newCharacters[common]) common++;
  const kept = isDeletion ? common : Math.max(common, PADDING.length);
  return { backspaces: Math.max(0, oldCharacters.length - kept), text: newCharacters.slice(common).join("") };
}

export class Keyboard {
  #input;
  #send;
  #canSendInput;
  #onLeave;
  #isMac = /Mac|iP/.test(navigator.platform);
  #lastValue = ""; // This is what the input held when its changes were last sent.
  #composing = false;
  #usesSoftKeyboard = false;

  /**
   * @param {HTMLInputElement} input
   * @param {{ send: Send, canSendInput: () => boolean, onLeave: () => void }} options `onLeave` is called for
   *   Shift+Escape. Tab goes to the remote page, so this is how a person leaves the viewer without a mouse.
   */
  constructor(input, { send, canSendInput, onLeave }) {
    this.#input = input;
    this.#send = send;
    this.#canSendInput = canSendInput;
    this.#onLeave = onLeave;
    input.addEventListener("keydown", (event) => this.#handleKeydown(event));
    input.addEventListener("keyup", (event) => this.#sendKey(event, false));
    input.addEventListener("input", (event) => {
      this.#sendTextChange(/** @type {Partial<InputEvent>} */ (event).inputType?.startsWith("delete") ?? false);
    });
    input.addEventListener("compositionstart", () => this.#setComposing(true));
    input.addEventListener("compositionend", () => {
      this.#setComposing(false);
      this.#sendTextChange(false);
    });
    input.addEventListener("focus", () => this.#resetInput());
    // No keyup will come for keys that are down when the focus leaves, so have the server release them.
    input.addEventListener("blur", () => send({ type: "let_go" }));
  }

  focus() {
    this.#input.focus({ preventScroll: true });
  }

  /** @param {KeyboardEvent} event A key that was pressed elsewhere. The rest of its events come to this input. */
  takeOver(event) {
    this.focus();
    this.#handleKeydown(event);
  }

  blur() {
    this.#input.blur();
  }

  /** @param {boolean} tabbable Whether Tab stops at the viewer's input. */
  setTabbable(tabbable) {
    this.#input.tabIndex = tabbable ? 0 : -1;
  }

  /**
   * Moves the input next to a click and focuses it, because an input method shows its candidates beside the input.
   * @param {ClientPoint} click
   */
  focusAt({ clientX, clientY }) {
    const frame = /** @type {HTMLElement} */ (this.#input.parentElement).getBoundingClientRect();
    // Leave room inside the frame for the text that is being composed.
    const left = Math.min(clientX - frame.left, frame.width - 200);
    const top = Math.min(clientY - frame.top + 16, frame.height - 32);
    Object.assign(this.#input.style, { left: `${Math.max(0, left)}px`, top: `${Math.max(0, top)}px` });
    this.#usesSoftKeyboard = false;
    this.#input.type = "text"; // A tap may have made it a password field, where input methods are turned off.
    this.focus();
  }

  /**
   * Opens the soft keyboard that suits a field of the remote page.
   * @param {Partial<Field>} field
   */
  openSoftKeyboard({ mode = "text", password = false, code = false } = {}) {
    this.#usesSoftKeyboard = true;
    const input = this.#input;
    const type = password ? "password" : "text";
    const autocomplete = code ? "one-time-code" : "off";
    const alreadySuits = input.type === type && input.inputMode === mode && input.autocomplete === autocomplete;
    if (document.activeElement === input && alreadySuits) return;
    Object.assign(input, { type, inputMode: mode, autocomplete });
    this.#resetInput();
    this.focus();
  }

  /** @param {KeyboardEvent} event */
  #handleKeydown(event) {
    // These keys have no character yet. Their text comes later, in an input event.
    if (event.isComposing || event.keyCode === IME_KEY_CODE) return;
    if (["Dead", "Process", "Unidentified"].includes(event.key)) return;
    if (event.key === "Escape" && event.shiftKey) {
      event.preventDefault();
      this.#onLeave();
      return;
    }
    if (!this.#canSendInput()) return;
    const { key, modifiers } = translateKey(event, this.#isMac);
    const shortcut = modifiers & CONTROL ? key.toLowerCase() : "";
    // Let this browser turn the clipboard shortcuts into paste, copy and cut events, which clipboard.js handles.
    // Copy and cut are also sent to the remote page, but paste is not, or it would paste the remote clipboard.
    if (shortcut === "v" || (key === "Insert" && event.shiftKey)) return;
    if (shortcut !== "c" && shortcut !== "x") event.preventDefault();
    this.#sendKey(event, true);
    // macOS sends no keyup for a key that was pressed with Cmd, so release it now.
    if (event.metaKey && event.key !== "Meta") this.#sendKey(event, false);
  }

  /**
   * @param {KeyboardEvent} event
   * @param {boolean} down
   */
  #sendKey(event, down) {
    if (event.key === "AltGraph") return;
    this.#send({ type: "key", down, code: event.code, ...translateKey(event, this.#isMac) });
  }

  /** @param {boolean} composing */
  #setComposing(composing) {
    this.#composing = composing;
    // The class makes the input visible, so that the person can read the text that has not been sent yet.
    this.#input.classList.toggle("composing", composing && !this.#usesSoftKeyboard);
  }

  /** @param {boolean} isDeletion */
  #sendTextChange(isDeletion) {
    // A desktop input method's text is sent when it is complete. Android's keyboards treat every word as a
    // composition, so there each letter is sent at once, and an autocorrection is made later with Backspaces.
    if (this.#composing && !this.#usesSoftKeyboard) return;
    const { backspaces, text } = diffText(this.#lastValue, this.#input.value, isDeletion);
    for (let i = 0; i < backspaces; i++) {
      for (const down of [true, false]) this.#send({ type: "key", down, key: "Backspace", code: "Backspace" });
    }
    if (text) this.#send({ type: "text", text });
    this.#lastValue = this.#input.value;
    if (!this.#composing) this.#resetInput();
  }

  #resetInput() {
    this.#input.value = this.#lastValue = PADDING;
    this.#input.setSelectionRange(PADDING.length, PADDING.length);
  }
}

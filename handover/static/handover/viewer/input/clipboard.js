// Copies and pastes between this device and the remote page by their own shortcuts, which need no permission.

/** @import { Send } from "../../messages.js" */
import { copyText } from "../../forms/copy.js";

const MAX_PASTE = 100_000;
// When the person copies, the remote page reports the same text within this time. It need not be written twice.
const ECHO_MS = 2000;

/** @typedef {(text: string, buttons?: Record<string, () => void>) => void} Notify Shows a notice with buttons. */

export class ClipboardBridge {
  // The text that is selected in the remote page. The server sends it whenever it changes, because a copy event has
  // to be answered synchronously and cannot wait for a round trip.
  selection = "";
  #send;
  #notify;
  #lastCopy = { text: "", at: -Infinity };

  /**
   * @param {HTMLInputElement} input The invisible input that has the keyboard's focus.
   * @param {{ send: Send, notify: Notify }} options
   */
  constructor(input, { send, notify }) {
    this.#send = send;
    this.#notify = notify;
    input.addEventListener("paste", (event) => {
      event.preventDefault();
      this.paste(event.clipboardData?.getData("text/plain") ?? "");
    });
    input.addEventListener("copy", (event) => this.#copySelection(event));
    input.addEventListener("cut", (event) => this.#copySelection(event));
  }

  /** @param {string} text */
  paste(text) {
    if (text.length > MAX_PASTE) this.#notify(`That is too long to paste. The limit is ${MAX_PASTE} characters.`);
    // The server refuses JSON that holds half of a surrogate pair.
    else if (text) this.#send({ type: "paste", text: text.toWellFormed() });
  }

  /**
   * Takes text that the remote page put on its own clipboard. Like any page, it may write to this device's clipboard
   * only just after a click or a key. At any other time, the person gets a button that does it.
   * @param {string} text
   */
  async offer(text) {
    const isEcho = text === this.#lastCopy.text && performance.now() - this.#lastCopy.at < ECHO_MS;
    if (!text || isEcho) return;
    try {
      if (!navigator.userActivation?.isActive) throw new Error("no recent gesture");
      await navigator.clipboard.writeText(text);
    } catch {
      const copy = async () => this.#notify((await copyText(text)) ? "Copied." : "This browser did not allow that.");
      this.#notify("The page has text for your clipboard.", { Copy: copy });
    }
  }

  /** @param {ClipboardEvent} event */
  #copySelection(event) {
    event.preventDefault();
    if (!this.selection) return;
    event.clipboardData?.setData("text/plain", this.selection);
    this.#lastCopy = { text: this.selection, at: performance.now() };
  }
}

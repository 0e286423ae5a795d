// The clipboard, both ways, without asking for any permission.

import { copyNow } from "../copy.js";

const MAX_PASTE = 100_000;

export class Clipboard {
  // The server keeps this in step with the page, because a copy event must be answered at once.
  selection = "";
  #copiedAt = -Infinity;
  #written = null;

  constructor(input, { send, notify }) {
    this.notify = notify;
    input.addEventListener("paste", (event) => {
      event.preventDefault();
      const text = event.clipboardData.getData("text/plain").toWellFormed();
      if (text.length > MAX_PASTE) notify(`That is too long to paste. The limit is ${MAX_PASTE} characters.`);
      else if (text) send({ type: "paste", text });
    });
    for (const type of ["copy", "cut"]) {
      input.addEventListener(type, (event) => {
        event.preventDefault();
        if (!this.selection) return;
        event.clipboardData.setData("text/plain", this.selection);
        [this.#written, this.#copiedAt] = [this.selection, performance.now()];
      });
    }
  }

  // The page put text on its own clipboard. Like any page, it may do so only just after a click or a key.
  async offer(text) {
    if (!text || (text === this.#written && performance.now() - this.#copiedAt < 2000)) return;
    try {
      if (!navigator.userActivation?.isActive) throw new Error("no recent gesture");
      await navigator.clipboard.writeText(text);
    } catch {
      this.notify("The page has text for your clipboard.", { Copy: () => copyNow(text) });
    }
  }
}

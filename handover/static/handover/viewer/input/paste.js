// The Paste button. A phone has no Ctrl+V, and a picture of a field has no menu to paste from.

/** @import { ClipboardBridge, Notify } from "./clipboard.js" */
import { find } from "../../dom.js";

/**
 * @param {HTMLElement} root
 * @param {{ clipboard: ClipboardBridge, notify: Notify, onDone: () => void }} options
 */
export function offerPaste(root, { clipboard, notify, onDone }) {
  const form = find(root, "form.paste", HTMLFormElement);
  const input = find(form, "input", HTMLInputElement);

  /** @param {string} text */
  function finish(text) {
    clipboard.paste(text);
    input.value = "";
    form.hidden = true;
    onDone();
  }

  find(root, "[data-paste]", HTMLElement).addEventListener("click", async () => {
    // This fails if the person or the browser refuses, and on a page that is served over plain HTTP.
    const text = await navigator.clipboard?.readText?.().catch(() => undefined);
    if (text) return finish(text);
    if (text === "") return notify("There is no text on your clipboard.");
    form.hidden = false;
    input.focus();
  });
  input.addEventListener("paste", (event) => {
    event.preventDefault();
    finish(event.clipboardData?.getData("text/plain") ?? "");
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    finish(input.value);
  });
  find(form, "[type=button]", HTMLElement).addEventListener("click", () => finish(""));
}

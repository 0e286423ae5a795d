/**
 * Puts text on the clipboard. Call it during a click or a key press.
 * It uses execCommand because navigator.clipboard does not exist on a page that is served over plain HTTP.
 * @param {string} text
 */
export function copyText(text) {
  /** @param {ClipboardEvent} event */
  function fillClipboard(event) {
    event.preventDefault();
    event.clipboardData?.setData("text/plain", text);
  }
  document.addEventListener("copy", fillClipboard, { once: true });
  document.execCommand("copy");
}

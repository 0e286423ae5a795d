/**
 * Puts text on the clipboard, and resolves to whether that worked. Call it during a click or a key press.
 * @param {string} text
 */
export async function copyText(text) {
  if (navigator.clipboard) {
    return navigator.clipboard.writeText(text).then(
      () => true,
      () => false,
    );
  }
  // A page that is served over plain HTTP has no navigator.clipboard.
  let filled = false;
  /** @param {ClipboardEvent} event */
  function fillClipboard(event) {
    event.preventDefault();
    event.stopPropagation();
    event.clipboardData?.setData("text/plain", text);
    filled = true;
  }
  document.addEventListener("copy", fillClipboard, true);
  const allowed = document.execCommand("copy");
  document.removeEventListener("copy", fillClipboard, true);
  return allowed && filled;
}

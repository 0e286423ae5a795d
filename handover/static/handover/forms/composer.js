/**
 * Makes Enter submit a textarea's form, while Shift+Enter still starts a new line. A phone's keyboard has no
 * Shift+Enter, so there Enter starts a new line and only the button sends.
 * @param {HTMLTextAreaElement} textarea
 */
export function sendOnEnter(textarea) {
  textarea.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey) return;
    // This Enter confirms an input method's text. Safari has already ended the composition by now, and marks the
    // key only with the key code 229.
    if (event.isComposing || event.keyCode === 229) return;
    if (matchMedia("(pointer: coarse)").matches) return;
    event.preventDefault();
    textarea.form?.requestSubmit();
  });
}

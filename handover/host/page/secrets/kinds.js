// Tells a password's field from a code's, and whether the focus is in either.

/* global isTextField, isCredential, shownPasswords, probe, focusedElement, wordsOf, says */
/* exported filledByHost, fieldWords, isPasswordField, isCodeField */

/** @type {WeakSet<Element>} A stored secret stays covered, even after "Show password". */
const filledByHost = new WeakSet();

/** @param {HTMLInputElement} field */
const fieldWords = (field) =>
  wordsOf(field.name, field.id, field.ariaLabel, field.placeholder, field.labels?.[0]?.textContent);

/** @param {TextField} field */
function isCodeField(field) {
  if (!(field instanceof HTMLInputElement) || /-password/.test(field.autocomplete)) return false;
  if (field.maxLength === 1 || /one-time-code/.test(field.autocomplete)) return true;
  const names = fieldWords(field);
  return says("code", names) && !says("other_code", names) && !says("password", names);
}

/** @param {TextField} field */
function isPasswordField(field) {
  return (field.type === "password" || shownPasswords.has(field)) && !isCodeField(field);
}

// Null means that the focus may be inside a closed shadow root which the host has not revealed yet.
function focusIsSecret() {
  const element = focusedElement();
  if (!element || element.matches("body, iframe, frame, a, button, select")) return false;
  const isInput = element instanceof HTMLInputElement;
  if (isTextField(element)) return isCredential(element) || isCodeField(element);
  return isInput ? false : null;
}

probe.focus = () => {
  const isSecret = focusIsSecret();
  // Where the focus is on nothing, on a frame or out of sight, a frame inside this one may be getting the keys.
  const isHere = isSecret !== null && focusedElement()?.matches("body, iframe, frame") === false;
  return { isSecret, hasKeyboard: isHere && document.hasFocus() };
};

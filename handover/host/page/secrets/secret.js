// Decides which fields are secret. probe.py puts this file first in the probe, and in the script for the world in which
// Playwright carries out the tools.

/* global wordsOf, says */
/* exported SECRET_MARK, isTextField, isCredential, isSecret */

// The two scripts run in different JavaScript worlds and share only the DOM, so a secret field is marked with an
// attribute. Its value is "credential", or "typed" for an ordinary field in which a person's typing is kept secret.
const SECRET_MARK = "data-handover-secret";
const SECRET_AUTOCOMPLETE = /(^|\s)(one-time-code|(current|new)-password|cc-(number|csc|exp\S*))(\s|$)/i;
const ONLY_EXPIRY = /^expir(y|ation)( date)?$/;
const NEAR = 4; // fields before or after
const NON_TEXT_INPUT_TYPES = /^(button|checkbox|color|file|hidden|image|radio|range|reset|submit)$/;

/**
 * @param {EventTarget & { isContentEditable?: boolean }} element
 * @returns {element is TextField}
 */
function isTextField(element) {
  if (element instanceof HTMLInputElement) return !NON_TEXT_INPUT_TYPES.test(element.type);
  return element instanceof HTMLTextAreaElement || element?.isContentEditable === true;
}

/** @param {HTMLInputElement} field */
const fieldNames = (field) =>
  [field.name, field.id, field.ariaLabel, field.placeholder, field.labels?.[0]?.textContent].flatMap((name) =>
    name ? [wordsOf(name)] : [],
  );

/**
 * A bare "code" is not enough, because it is as often a product's or a town's.
 * @param {string} name
 */
function isSecretName(name) {
  if (says("secret_code", name) || says("card_code", name) || ONLY_EXPIRY.test(name)) return true;
  return ["password", "card_number", "card_date"].some((kind) => says(kind, name)) && !says("not_secret", name);
}

/** @param {HTMLInputElement} field */
function isBesideACard(field) {
  const inputs = (field.form ?? /** @type {ParentNode & Node} */ (field.getRootNode())).querySelectorAll("input");
  const place = Array.prototype.indexOf.call(inputs, field);
  const near = Array.prototype.slice.call(inputs, Math.max(0, place - NEAR), place + NEAR + 1);
  return near.flatMap(fieldNames).some((name) => says("card_number", name) || says("card_code", name));
}

/**
 * Whether a field is for a password, a one-time code or card details. Those are secret whoever typed them.
 * @param {Element} field
 */
function isCredential(field) {
  if (field.getAttribute(SECRET_MARK) === "credential") return true;
  if (!(field instanceof HTMLInputElement) || !isTextField(field)) return false;
  // A field that takes one character is usually one box of a one-time code.
  if (field.type === "password" || field.maxLength === 1) return true;
  if (SECRET_AUTOCOMPLETE.test(field.getAttribute("autocomplete") ?? "")) return true;
  const names = fieldNames(field);
  if (names.some(isSecretName)) return true;
  // In most languages a card's expiry has the same words as an invoice's due date.
  return names.some((name) => says("card_expiry", name)) && isBesideACard(field);
}

/** @param {Element} field */
function isSecret(field) {
  return field.hasAttribute(SECRET_MARK) || isCredential(field);
}

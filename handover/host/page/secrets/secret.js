// Decides which fields are secret. probe.py puts this file first in the probe, and in the script for the world in which
// Playwright carries out the tools.

/* exported SECRET_MARK, isTextField, isCredential, isSecret */

// The two scripts run in different JavaScript worlds and share only the DOM, so a secret field is marked with an
// attribute. Its value is "credential", or "typed" for an ordinary field in which a person's typing is kept secret.
const SECRET_MARK = "data-handover-secret";
const SECRET_AUTOCOMPLETE = /(^|\s)(one-time-code|(current|new)-password|cc-(number|csc|exp\S*))(\s|$)/i;
// This is matched against a field's names and labels, after they have been split into lower-case words.
const SECRET_NAME = new RegExp(
  "(^| )(pass ?(word|code|phrase)|passwd|pwd|[th]?otp|2fa|mfa|cv[cvn]2?|csc|pin|" +
    "(one time|verification|security|sms|auth\\w*) ?code|(card|cc) ?(number|num|no|exp\\w*)|" +
    "exp ?(date|month|year)|mm ?yy(yy)?|^expir(y|ation)( date)?$)( |$)",
);
const NON_TEXT_INPUT_TYPES = /^(button|checkbox|color|file|hidden|image|radio|range|reset|submit)$/;

/**
 * @param {EventTarget & { isContentEditable?: boolean }} element
 * @returns {element is TextField}
 */
function isTextField(element) {
  if (element instanceof HTMLInputElement) return !NON_TEXT_INPUT_TYPES.test(element.type);
  return element instanceof HTMLTextAreaElement || element?.isContentEditable === true;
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
  const names = [field.name, field.id, field.ariaLabel, field.placeholder, field.labels?.[0]?.textContent];
  return names.some((name) => {
    // Both "cardNumber" and "card_number" become "card number".
    const words = (name ?? "")
      .replace(/([a-z])([A-Z])/g, "$1 $2")
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, " ");
    return SECRET_NAME.test(words.trim());
  });
}

/** @param {Element} field */
function isSecret(field) {
  return field.hasAttribute(SECRET_MARK) || isCredential(field);
}

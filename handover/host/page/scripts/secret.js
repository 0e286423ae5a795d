// Which fields are secret. Shared by the probe and by the world in which snapshots are taken.

const SECRET_MARK = "data-handover-secret";
const SECRET_AUTOCOMPLETE = /(^|\s)(one-time-code|(current|new)-password|cc-(number|csc|exp\S*))(\s|$)/i;
const SECRET_NAME = new RegExp(
  "(^| )(pass ?(word|code|phrase)|passwd|pwd|[th]?otp|2fa|mfa|cv[cvn]2?|csc|pin|" +
    "(one time|verification|security|sms|auth\\w*) ?code|(card|cc) ?(number|num|no|exp\\w*)|" +
    "exp ?(date|month|year)|mm ?yy(yy)?|^expir(y|ation)( date)?$)( |$)",
);
const NOT_TEXT = /^(button|checkbox|color|file|hidden|image|radio|range|reset|submit)$/;

function isTextField(element) {
  if (element instanceof HTMLInputElement) return !NOT_TEXT.test(element.type);
  return element instanceof HTMLTextAreaElement || element?.isContentEditable === true;
}

// A password, a one-time code or a card field, whoever typed in it.
function isCredential(field) {
  if (field.getAttribute(SECRET_MARK) === "credential") return true;
  if (!(field instanceof HTMLInputElement) || !isTextField(field)) return false;
  if (field.type === "password" || field.maxLength === 1) return true;
  if (SECRET_AUTOCOMPLETE.test(field.getAttribute("autocomplete") ?? "")) return true;
  const names = [field.name, field.id, field.ariaLabel, field.placeholder, field.labels?.[0]?.textContent];
  return names.some((name) => {
    const words = (name ?? "")
      .replace(/([a-z])([A-Z])/g, "$1 $2")
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, " ");
    return SECRET_NAME.test(words.trim());
  });
}

function isSecret(field) {
  return field.hasAttribute(SECRET_MARK) || isCredential(field);
}

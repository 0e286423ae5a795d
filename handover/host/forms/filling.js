// Fills in the form that sign_in.js found, and sends it.

/* global probe, focusedElement, personsFields, filledByHost, beginLook, formOf, isMasked, buttonOf, isSubmit */
/* global isSideways, compact, foundForm */

// A page may take this long, in milliseconds, to enable its button or the next box of a code.
const ENABLING_TIME = 500;
const ENABLING_STEP = 20;

/** @param {HTMLElement} element */
async function untilEnabled(element) {
  for (let waited = 0; waited < ENABLING_TIME && element.matches(":disabled, [aria-disabled=true]");) {
    await new Promise((resolve) => setTimeout(resolve, ENABLING_STEP));
    waited += ENABLING_STEP;
  }
}

/**
 * The text goes straight into this document. Keys would go to whichever frame had the focus by then.
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 * @param {string} text
 */
function typeInto(field, text) {
  field.focus();
  field.select();
  if (focusedElement() !== field) return false;
  const key = { key: text.at(-1), bubbles: true, composed: true };
  field.dispatchEvent(new KeyboardEvent("keydown", key));
  // A page may itself put the character of a key into its box, and move on to the next.
  if (focusedElement() === field) document.execCommand("insertText", false, text);
  field.dispatchEvent(new KeyboardEvent("keyup", key));
  return true;
}

/**
 * @param {HTMLSelectElement} menu
 * @param {string} text
 */
function choose(menu, text) {
  const option = [...menu.options].find((each) => [each.text, each.value].map(compact).includes(compact(text)));
  if (!option) return false;
  option.selected = true;
  for (const type of ["input", "change"]) menu.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
  return true;
}

/** @param {HTMLElement} field */
function keepCovered(field) {
  filledByHost.add(field);
  personsFields.add(field);
  field.style.setProperty("-webkit-text-security", "disc", "important");
}

probe.fillSignIn = async (origins, values) => {
  const outermost = [...location.ancestorOrigins].at(-1) ?? self.origin;
  if (!foundForm || !origins.includes(self.origin) || !origins.includes(outermost)) return false;
  const { roles, supplied } = foundForm;
  for (const [field, label] of supplied) {
    const value = values.fields?.[label] ?? "";
    if (isMasked(field)) keepCovered(field);
    if (!(field instanceof HTMLSelectElement ? choose(field, value) : typeInto(field, value))) return false;
  }
  for (const [role, fields] of Object.entries(roles)) {
    let value = values[/** @type {SignInRole} */ (role)];
    if (!value) continue;
    // A code such as ABCD-EFGH is typed as it was sent, unless its boxes have no room for the hyphen.
    const room = fields.length > 1 ? fields.length : fields[0].maxLength;
    if (role === "code" && room > 0 && value.length > room) value = value.replaceAll("-", "");
    for (const [i, field] of fields.entries()) {
      if (role !== "username") keepCovered(field);
      if (field.disabled) await untilEnabled(field);
      if (!typeInto(field, fields.length > 1 ? value.charAt(i) : value)) return false;
    }
  }
  return true;
};

// Resolves to false if there is no button. The host then presses Enter.
probe.submitSignIn = async () => {
  if (!foundForm) return false;
  beginLook();
  const { fields } = foundForm.group;
  const [button, form] = [buttonOf(foundForm.group), formOf(fields[fields.length - 1])];
  if (button) {
    button.focus(); // Leaving the field makes the page check it, which may enable the button.
    await untilEnabled(button);
    button.click();
    return true;
  }
  // Enter presses a form's first button, even if that is another provider's.
  const first = [.../** @type {NodeListOf<HTMLElement>} */ (form?.querySelectorAll("button, input") ?? [])].find(
    isSubmit,
  );
  if (!first || !isSideways(first)) return false;
  HTMLFormElement.prototype.requestSubmit.call(form);
  return true;
};

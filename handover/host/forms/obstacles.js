// Says what on the page needs more than a credential.

/* global says, everywhere, isBefore, ancestorsOf, isInside, formOf, isInSight, pageWords, labelOf, isCalled */
/* global isRequired, isMasked, isText, buttonOf, asksForLetters, codeSource, SHORT_PAGE */
/* exported isCaptchaField, obstacleIn */

const CAPTCHA = /captcha|turnstile|arkose|challenges\.cloudflare/i;
// These watch from the side, and ask nothing of most visitors.
const UNSEEN_CAPTCHA = "[src*='size=invisible'], [data-size=invisible], .grecaptcha-badge";
const SHORTEST_CODE = 6;

/**
 * A CAPTCHA's field is often just called a code. Its picture beside it tells, or that no authenticator's would fit.
 * @param {FormField} field
 * @param {FieldGroup} group
 */
function isCaptchaField(field, { fields }) {
  if (!isText(field) || isMasked(field)) return false;
  if (isCalled(field, "captcha")) return true;
  if (!fields.some((other) => isMasked(other) && isBefore(other, field)) || isCalled(field, "one_time")) return false;
  if (
    field.maxLength > 1 &&
    field.maxLength < SHORTEST_CODE &&
    isCalled(field, "code") &&
    !isCalled(field, "other_code")
  )
    return true;
  const row = ancestorsOf(field).findLast((box) => !fields.some((other) => other !== field && isInside(other, box)));
  return [...(row?.querySelectorAll("img, canvas") ?? [])].some(
    (picture) => picture.clientWidth > 2 * picture.clientHeight,
  );
}

/** @param {SignInForm | null} form */
function hasCaptcha(form) {
  if (form?.group.fields.some((field) => isCaptchaField(field, form.group))) return true;
  const own = form && formOf(form.group.fields[0]);
  return everywhere("iframe, img, input[type=text], input[type=checkbox], div[data-sitekey]").some((element) => {
    const about = ["src", "title", "alt", "name", "id", "class"].map((name) => element.getAttribute(name)).join(" ");
    if (!CAPTCHA.test(about) || element.closest(UNSEEN_CAPTCHA) || !isInSight(element)) return false;
    const isAnotherForms =
      form && (![own, null].includes(formOf(element)) || (form.group.next && isBefore(form.group.next, element)));
    return !isAnotherForms;
  });
}

/**
 * A registration has a second password too, but it is an offer, and does not stand in the way.
 * @param {FieldGroup} group
 */
function demandsANewPassword(group) {
  const [masked, button] = [group.fields.filter(isMasked), buttonOf(group)];
  if (button && says("register", labelOf(button)) && !says("password", labelOf(button))) return false;
  return masked.length > 1 || masked.some((field) => says("new_password", labelOf(field)));
}

/** @param {SignInForm} form */
function lacksAValue({ group, roles, supplied }) {
  const known = [...Object.values(roles).flat(), ...supplied.keys()];
  const empty = group.fields.filter((field) => !known.includes(field) && !field.value);
  return (
    !known.length ||
    empty.some((field) => isRequired(field) || (isMasked(field) && !isCalled(field, "password") && labelOf(field)))
  );
}

/**
 * @param {SignInForm | null} form
 * @param {FieldGroup[]} groups
 * @returns {SignInPage["obstacle"]}
 */
function obstacleIn(form, groups) {
  if (form) {
    if (hasCaptcha(form)) return "captcha";
    if (form.roles.code && !form.roles.password && codeSource(form.roles.code[0]) === "sent") return "sent_code";
    return lacksAValue(form) ? "other_field" : "";
  }
  if (groups.some(asksForLetters)) return "letters";
  const text = pageWords();
  if (text.length >= SHORT_PAGE) return "";
  if (hasCaptcha(null)) return "captcha";
  if (groups.some(demandsANewPassword)) return "new_password";
  return says("approval", text) || says("sent_link", text) ? "approval" : "";
}

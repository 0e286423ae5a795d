// Says which field of a group takes which part of a credential.

/* global says, wordsOf, isBefore, pageWords, labelsOf, labelOf, markupWords, isCalled, buttonOf, isMasked, isText */
/* global takesACard, weightOfSigningIn, weightOfCurrentPassword, asksForLetters, codeFieldsIn, isCaptchaField */
/* global wordsAround */
/* exported SHORT_PAGE, formIn, compact */

// A page that waits for something says little else. On a longer one, such words are just content.
const SHORT_PAGE = 1500;
// This much speaks for a sign-in where its button says so, and nothing says otherwise.
const CLEAR_WEIGHT = 4;

/** @param {string | null} text */
const compact = (text) => wordsOf(text).replaceAll(" ", "");

/**
 * The fields that the credential has a value for, by its labels. "company id" finds "Company-ID: *" and `companyId`,
 * and also "Your company ID", unless that is the only place for the user name.
 * @param {FormField[]} fields
 * @param {string[]} labels
 */
function suppliedIn(fields, labels) {
  /** @type {Map<FormField, string>} */
  const supplied = new Map();
  /** @type {(field: FormField, label: string) => boolean} */
  const isExactly = (field, label) => [...labelsOf(field), field.name, field.id].map(compact).includes(compact(label));
  /** @type {(field: FormField, label: string) => boolean} */
  const includes = (field, label) => {
    const isTheName = isCalled(field, "username", "email") && !fields.some((other) => isRival(other, field));
    const [whole, part] = [labelOf(field), wordsOf(label)];
    const isIn = /[a-z]/.test(part) ? ` ${whole} `.includes(` ${part} `) : whole.includes(part);
    return isIn && !(isTheName && fields.some(isMasked)) && !says("password", whole);
  };
  /** @type {(other: FormField, field: FormField) => boolean} */
  const isRival = (other, field) => other !== field && isText(other) && !isMasked(other) && !supplied.has(other);
  for (const matches of [isExactly, includes]) {
    for (const label of labels.filter((each) => compact(each) && ![...supplied.values()].includes(each))) {
      const field = fields.find((each) => !supplied.has(each) && matches(each, label));
      if (field) supplied.set(field, label);
    }
  }
  return supplied;
}

/** @param {HTMLInputElement} field */
function weightAsName(field) {
  const isAnAddress = field.type === "email" || /email/.test(field.autocomplete) || isCalled(field, "email");
  if (/username/.test(field.autocomplete)) return 4;
  if (says("personal", labelOf(field)) && !says("username", labelOf(field)) && !isAnAddress) return -2;
  if (!isAnAddress && (/organization/.test(field.autocomplete) || says("company", labelOf(field)))) return -1;
  if (says("other_purpose", `${labelOf(field)} ${markupWords(field)}`) && !isCalled(field, "sign_in")) return -2;
  // A bank knows its customers by their cards.
  return isAnAddress || isCalled(field, "username", "card_number") ? 2 : 0;
}

/**
 * Of those that weigh the same, it is the nearest before the password: an account or a company comes first.
 * @param {HTMLInputElement[]} plain
 * @param {HTMLInputElement} password
 */
function nameFor(plain, password) {
  const before = plain.filter((field) => isBefore(field, password)).reverse();
  const after = plain.filter((field) => !before.includes(field) && weightAsName(field) > 0);
  return (before.length ? before : after).sort((one, other) => weightAsName(other) - weightAsName(one))[0];
}

/**
 * With two masked fields, the other may hold a member's number or a PIN. It may not be a new password.
 * @param {HTMLInputElement[]} masked
 * @param {FieldGroup} group
 */
function passwordAmong(masked, group) {
  if (masked.length > 1) {
    const isForANewOne = masked.some((field) => isCalled(field, "new_password", "repeated", "current_password"));
    const named = masked.filter((field) => isCalled(field, "password"));
    if (isForANewOne || (named.length !== 1 && weightOfSigningIn(group) < CLEAR_WEIGHT)) return undefined;
  }
  const field =
    masked.find((each) => /current-password/.test(each.autocomplete)) ??
    masked.find((each) => says("password", labelOf(each)) && each.name) ??
    masked.find((each) => isCalled(each, "password")) ??
    masked.find((each) => !says("username", labelOf(each))) ??
    masked[0];
  return weightOfCurrentPassword(field, group) >= 0 ? field : undefined;
}

/**
 * Whether a group with no secret is the first step of a sign-in, and not a search or a newsletter.
 * @param {FieldGroup} group
 * @param {number} headStart What its field says for that.
 */
function isAFirstStep(group, headStart) {
  const button = buttonOf(group);
  const label = button && isBefore(group.fields[0], button) ? labelOf(button) : "";
  const goesOn = (says("go_on", label) || says("code_instead", label)) && pageWords().length < SHORT_PAGE;
  // In several languages, subscribing and signing in are one word.
  if (says("newsletter", wordsAround(group)) && !says("forgot", wordsAround(group))) return false;
  return weightOfSigningIn(group) + headStart + (goesOn ? 1 : 0) >= 2;
}

/**
 * @param {FieldGroup} group
 * @param {string[]} labels Those of the credential's further fields.
 * @returns {SignInForm | null}
 */
function formIn(group, labels) {
  if (takesACard(group) || asksForLetters(group)) return null;
  const supplied = suppliedIn(group.fields, labels);
  const free = group.fields.filter(isText).filter((field) => !supplied.has(field) && !isCaptchaField(field, group));
  const code = codeFieldsIn(group).filter((field) => free.includes(field));
  const rest = free.filter((field) => !code.includes(field));
  const [masked, plain] = [rest.filter(isMasked), rest.filter((field) => !isMasked(field))];
  /** @param {Partial<Record<SignInRole, HTMLInputElement | undefined>>} single */
  const form = (single) => {
    const named = Object.entries(single).flatMap(([role, field]) => (field ? [[role, [field]]] : []));
    return { group, supplied, roles: { ...Object.fromEntries(named), ...(code.length && { code }) } };
  };
  if (masked.length) {
    const password = passwordAmong(masked, group);
    if (!password) return null;
    const maskedName = masked.find((field) => isBefore(field, password) && says("username", labelOf(field)));
    return form({ username: nameFor(plain, password) ?? maskedName, password });
  }
  const [username] = [...plain].reverse().sort((one, other) => weightAsName(other) - weightAsName(one));
  if (code.length) {
    if (plain.every((field) => field.value)) return form({});
    return plain.length === 1 && weightOfSigningIn(group) > 0 ? form({ username }) : null;
  }
  if (!username) return supplied.size && isAFirstStep(group, 1) ? form({}) : null;
  const headStart = weightAsName(username) / (weightAsName(username) > 0 ? 2 : 1);
  const isForACompany = weightAsName(username) === -1 && !isCalled(username, "username");
  if (plain.length > 2 || !isAFirstStep(group, headStart)) return null;
  return form(isForACompany ? {} : { username });
}

// Finds where a one-time code goes, and tells that from boxes for certain letters of a password.

/* global says, patternOf, isCodeField, isBefore, pageWords, labelsOf, labelOf, isCalled, isMasked, isText */
/* global wordsAround */
/* exported boxesIn, asksForLetters, codeFieldsIn, codeSource */

const FEWEST_CODE_BOXES = 4;
const WIDEST_BOX = 70; // in pixels
const LONGEST_CODE = 10;

/**
 * The fields that take one character each.
 * @param {FieldGroup} group
 */
function boxesIn({ fields }) {
  const texts = fields.filter(isText);
  const marked = texts.filter((field) => /one-time-code/.test(field.autocomplete));
  if (marked.length >= FEWEST_CODE_BOXES) return marked;
  const narrow = texts.filter((field) => field.maxLength === 1 || field.getBoundingClientRect().width < WIDEST_BOX);
  const single = narrow.filter((field) => field.maxLength === 1);
  // The first box often takes more, so that a whole code can be pasted.
  return narrow.length >= FEWEST_CODE_BOXES && narrow.length === texts.length ? narrow : single;
}

/** @param {string} words */
const speaksOfACode = (words) => ["one_time", "authenticator", "sent_code"].some((category) => says(category, words));

/** @param {FieldGroup} group */
function asksForLetters(group) {
  const boxes = boxesIn(group);
  if (boxes.length < 2) {
    return group.fields.some((field) => isMasked(field) && says("letters", labelOf(field)) && !isCodeField(field));
  }
  if (boxes.some((box) => /one-time-code/.test(box.autocomplete))) return false;
  const hasGaps = boxes.some((box, i) => box.disabled && boxes.slice(i).some((later) => !later.disabled));
  if (hasGaps || (boxes.length < FEWEST_CODE_BOXES && boxes.some(isMasked))) return true;
  const around = wordsAround(group);
  if (speaksOfACode(around)) return false;
  const speaksOfAPassword = says("password", around) || boxes.some((box) => isCalled(box, "password"));
  return says("letters", around)
    ? speaksOfAPassword || !says("code", around)
    : speaksOfAPassword && boxes.some(isMasked);
}

/**
 * A lone field may have any name. The text around it and its shape tell.
 * @param {HTMLInputElement} field
 * @param {FieldGroup} group
 */
function isUnnamedCode(field, group) {
  if (/username|email|tel|current-password/.test(field.autocomplete) || field.type === "email") return false;
  if (isCalled(field, "other_code", "other_purpose")) return false;
  if (["password", "username", "email"].some((category) => says(category, labelOf(field)))) return false;
  const around = wordsAround(group);
  const isShort = field.maxLength >= FEWEST_CODE_BOXES && field.maxLength <= LONGEST_CODE;
  const isForDigits = isShort || field.inputMode === "numeric" || /^(tel|number)$/.test(field.type);
  if (isMasked(field) && says("password", around) && !says("one_time", around)) return false;
  return says("code", around) ? isForDigits || speaksOfACode(around) : isForDigits && speaksOfACode(around);
}

/**
 * One field, a box for each character, or none.
 * @param {FieldGroup} group
 */
function codeFieldsIn(group) {
  const [boxes, texts] = [boxesIn(group), group.fields.filter(isText)];
  if (boxes.length >= FEWEST_CODE_BOXES) return boxes;
  const whole = texts.filter((field) => !boxes.includes(field));
  const certain = whole.find((field) => /one-time-code/.test(field.autocomplete) || isCalled(field, "one_time"));
  // Sites also put `one-time-code` on a name or a password, to keep browsers from filling it in.
  const isMislabelled = certain && !isCalled(certain, "code", "one_time") && texts.length > 1;
  const takesEither =
    certain && labelsOf(certain).some((text) => /[/+]/.test(text)) && says("password", labelOf(certain));
  if (takesEither) return [];
  if (certain && !isMislabelled && !isCalled(certain, "other_code")) return [certain];
  if (texts.length === 1 && whole.length) {
    const isNamed =
      isCodeField(texts[0]) || (says("code", labelOf(texts[0])) && !isCalled(texts[0], "other_code", "password"));
    return isNamed || isUnnamedCode(texts[0], group) ? texts : [];
  }
  // A "code" before the password is the user's name, and the only masked field after a name is the password.
  const password = whole.find(isMasked);
  const named = whole.filter((field) => isCalled(field, "code") && !isCalled(field, "other_code", "password"));
  if (!password) return whole.some((field) => !named.includes(field) && !field.value) ? [] : named.slice(0, 1);
  return named.filter((field) => isBefore(password, field)).slice(0, 1);
}

/**
 * A page often offers the other way too, so the field's own label counts first, and then what is said first.
 * @param {HTMLInputElement} field
 * @returns {SignInPage["code_source"]}
 */
function codeSource(field) {
  for (const words of [labelOf(field), pageWords()]) {
    const [app, sent] = ["authenticator", "sent_code"].map((category) => whereSaid(category, words));
    if (app !== sent) return app < sent ? "authenticator" : "sent";
  }
  return isCalled(field, "authenticator") ? "authenticator" : isCalled(field, "sent_code") ? "sent" : "";
}

/**
 * @param {string} category
 * @param {string} words
 */
const whereSaid = (category, words) => (says(category, words) ? words.search(patternOf(category)) : Infinity);

// Sorts the fields into the forms that a person sees. One form element may hold several of those, and many have none.

/* global says, shownPasswords, everywhere, isBefore, isInside, ancestorsOf, formOf, isInSight, isCovered */
/* global isShutOff, labelOf, isCalled, PRESSABLE, isSideways, endsAForm */
/* exported isMasked, isText, fieldGroups, boxAround */

const TEXT_TYPES = /^(text|email|tel|number|password|url|search)$/;
const MOST_FIELDS = 200;

/** @param {FormField} field */
const isMasked = (field) => field.type === "password" || shownPasswords.has(field);

/**
 * @param {FormField} field
 * @returns {field is HTMLInputElement}
 */
const isText = (field) => TEXT_TYPES.test(field.type);

/** @param {FormField} field */
function isUsable(field) {
  if (!(isText(field) || /^(select-one|textarea|date)$/.test(field.type))) return false;
  if (field.role === "button") return false;
  // Some sites keep a field read-only until it has the focus, to keep browsers from filling it in.
  if (isText(field) && field.readOnly && field.value) return false;
  // The boxes of a code may be enabled one by one.
  if (field.matches(":disabled") && !field.matches("[maxlength='1']")) return false;
  if (!isInSight(field) || isCalled(field, "trap")) return false;
  const looksLikeASearch = field.closest("search, [role=search], [role=searchbox], [name=q], [type=search]");
  // A name's field is sometimes made a search box, to keep browsers from filling it in.
  const isForAName = () =>
    /username/.test(field.autocomplete) ||
    (field.form?.querySelector("[type=password]") && isCalled(field, "username", "email"));
  return !looksLikeASearch || isMasked(field) || Boolean(isForAName());
}

/**
 * How many signs there are that a field which is drawn is still not for people. A sign that all its form's fields
 * share says nothing: a banner may lie over them.
 * @param {FormField} field
 * @param {FormField[]} others
 */
function signsOfATrap(field, others) {
  /** @param {(field: FormField) => boolean} test */
  const standsOut = (test) => test(field) && !others.every(test);
  const isOwnHidden = field.matches("[aria-hidden=true], [inert]");
  const signs = [
    isOwnHidden || standsOut(isShutOff) ? 2 : 0,
    standsOut((each) => each.tabIndex < 0) ? 1 : 0,
    standsOut(isCovered) ? 1 : 0,
    standsOut((each) => /^rgba\(.*, 0\)$/.test(getComputedStyle(each).color)) ? 1 : 0,
  ];
  return signs.reduce((sum, sign) => sum + sign);
}

/** @param {FormField[]} fields Those of one form element. */
function withoutTraps(fields) {
  const texts = fields.filter(isText);
  const signs = new Map(texts.map((field) => [field, signsOfATrap(field, texts)]));
  const password = texts.findLast(isMasked);
  return fields.filter((field) => {
    if (!isText(field) || !signs.get(field) || field.maxLength === 1) return true;
    // A field after the password cannot take the place of the name before it.
    const couldReplace = (/** @type {FormField} */ other) =>
      isMasked(other) === isMasked(field) &&
      (isMasked(field) || !password || isBefore(other, password) || isBefore(password, field));
    const hasARival = texts.some((other) => !signs.get(other) && couldReplace(other));
    return signs.get(field) === 1 && !hasARival;
  });
}

/**
 * @param {FormField[]} fields Those of the group so far.
 * @param {FormField} field
 */
function beginsAnother(fields, field) {
  const last = fields[fields.length - 1];
  const lacksItsPassword = isMasked(field) && !fields.some(isMasked);
  const isSameForm = formOf(last) === formOf(field);
  if (isSameForm && (lacksItsPassword || (isMasked(last) && isMasked(field)))) return false;
  const asksAgain = isMasked(last) && labelOf(field) !== "" && labelOf(fields[0]).startsWith(labelOf(field));
  if (asksAgain && !isMasked(field)) return true;
  const between = everywhere(PRESSABLE).filter((each) => isBefore(last, each) && isBefore(each, field));
  // In a language that has no words here, any button with a text ends a form that has its password.
  const isAButton = (/** @type {HTMLElement} */ each) =>
    each.matches("button") && labelOf(each) !== "" && isInSight(each) && !isSideways(each);
  if (isSameForm) return between.some((each) => endsAForm(each) || (fields.some(isMasked) && isAButton(each)));
  // Some sites give the name and the password a form element each.
  const isItsName = lacksItsPassword && fields.length === 1 && says("username", labelOf(last));
  return !isItsName || between.some(endsAForm);
}

/** @returns {FieldGroup[]} */
function fieldGroups() {
  const all = /** @type {FormField[]} */ (everywhere("input, select, textarea"));
  const usable = all.filter(isUsable).slice(0, MOST_FIELDS);
  const forms = [...new Set(usable.map(formOf))];
  /** @type {FieldGroup[]} */
  const groups = [];
  for (const field of forms.flatMap((form) => withoutTraps(usable.filter((each) => formOf(each) === form)))) {
    const group = groups.at(-1);
    if (group && !beginsAnother(group.fields, field)) {
      group.fields.push(field);
      continue;
    }
    if (group && formOf(group.fields[0]) === formOf(field)) group.next = field;
    groups.push({ fields: [field] });
  }
  return groups.filter((group) => group.fields.some(isText));
}

/**
 * The smallest element that holds all of these.
 * @param {HTMLElement[]} elements
 */
const boxAround = ([first, ...others]) =>
  ancestorsOf(first).find((box) => others.every((each) => isInside(each, box))) ?? document.body;

// Finds the button that sends a group of fields, among those that do something else.

/* global says, wordsOf, oncePerLook, everywhere, isBefore, isInside, ancestorsOf, formOf, isInSight, labelOf */
/* global markupWords, textIn, isMasked */
/* exported PRESSABLE, LONGEST_BUTTON, isSubmit, isSideways, endsAForm, buttonsOf, buttonOf */

const BUTTONS = "button, input[type=submit], input[type=button], input[type=image], [role=button]";
const PRESSABLE = `${BUTTONS}, a, [onclick], [class*=btn i], [class*=button i], [class*=submit i]`;
const LONGEST_BUTTON = 45; // in characters
// Only this many things to press are considered before a group's first field, and after its last.
const MOST_BEFORE = 3;
const MOST_AFTER = 15;
const LEAST_WEIGHT = 2;
const LAST_RESORT = 3;

/** @param {HTMLElement} button */
const isSubmit = (button) =>
  /^(submit|image)$/.test(/** @type {HTMLButtonElement} */ (button).type) && !!formOf(button);

/** @param {HTMLElement} button */
const leadsElsewhere = (button) =>
  /^(?!#|javascript:)./i.test(button.getAttribute("href") ?? "") && !button.matches("[onclick]");

/** Whether it offers some other way in, or is no way in at all. */
const isSideways = oncePerLook((/** @type {HTMLElement} */ button) => {
  const label = labelOf(button);
  if (!label) return says("another_way", markupWords(button)) || says("brand", markupWords(button));
  if (says("another_way", label)) return true;
  // "Sign in to Example" on that provider's own site, and "Continue with email", are this form's own.
  const own = wordsOf(location.hostname).split(" ");
  const foreign = label.split(" ").filter((word) => !own.includes(word));
  if (says("brand", foreign.join(" "))) return true;
  return says("provider", label) && !["password", "email", "username"].some((category) => says(category, label));
});

/**
 * Whether the fields after it belong to another form than those before it.
 * @param {HTMLElement} button
 */
function endsAForm(button) {
  const label = labelOf(button);
  if (label.length > LONGEST_BUTTON || leadsElsewhere(button) || !isInSight(button) || isSideways(button)) return false;
  const purposes = ["sign_in", "go_on", "register", "other_purpose"];
  return button.matches("[type=submit], [type=image]") || purposes.some((category) => says(category, label));
}

/**
 * What can be pressed around these fields. Those of another form are left out, and so is a box around a button.
 * @param {FieldGroup} group
 */
function buttonsOf({ fields, next }) {
  const [first, form] = [fields[0], formOf(fields[fields.length - 1])];
  const all = everywhere(PRESSABLE).filter((each) => [form, null].includes(formOf(each)));
  const after = all.filter((each) => isBefore(first, each) && (!next || isBefore(each, next) || isSubmit(each)));
  const before = all.filter((each) => isBefore(each, first) && formOf(each) === form);
  const [among, rest] = [true, false].map((it) =>
    after.filter((each) => isBefore(each, fields[fields.length - 1]) === it),
  );
  const near = [
    ...before.slice(-MOST_BEFORE),
    ...among,
    ...rest.filter((each, i) => i < 4 * MOST_AFTER || isSubmit(each)),
  ];
  const real = near.filter((each) => {
    if (each.matches(BUTTONS)) return !each.querySelector(BUTTONS) && isInSight(each);
    const isAPart = ancestorsOf(each).some((around) => around.matches(`${BUTTONS}, a`));
    return !isAPart && !each.querySelector(`${BUTTONS}, a, input`) && !each.matches("input, label") && isInSight(each);
  });
  const last = real.findLastIndex((each) => !rest.includes(each));
  return real.filter((each, i) => i <= last + MOST_AFTER || isSubmit(each));
}

/**
 * How much speaks for it being the one that sends the group, whatever the group is for.
 * @param {HTMLElement} button
 * @param {FieldGroup} group
 */
function weightOf(button, { fields, next }) {
  const label = labelOf(button);
  const last = fields[fields.length - 1];
  if (label.length > LONGEST_BUTTON && !isSubmit(button)) return 0;
  // "Email me a code" is the way on only where no password is asked for.
  if (says("code_instead", label)) return fields.some(isMasked) ? 0 : Number(isBefore(last, button)) * LAST_RESORT;
  // So is "Sign in to Okta", where there is no other.
  if (isSideways(button)) {
    const mayBeOwn = isSubmit(button) && isBefore(last, button) && says("sign_in", label) && !says("provider", label);
    return mayBeOwn ? LAST_RESORT : 0;
  }
  const [isInItsForm, isAfter] = [formOf(button) === formOf(last), isBefore(last, button)];
  /** @param {string} words */
  const wording = (words) => (says("sign_in", words) ? 5 : says("go_on", words) || says("register", words) ? 4 : 0);
  const isAButton = button.matches(BUTTONS);
  // "Already have an account? Sign in" leaves a registration.
  const line = ancestorsOf(button).find((around) => textIn(around) !== label);
  const isAnAside = line && !isInside(last, line) && says("sign_in", label) && says("has_account", textIn(line));
  const weights = [
    wording(label) || wording(markupWords(button)) / 2,
    isSubmit(button) ? (button.hasAttribute("type") ? 4 : 3) : isAButton ? 1.5 : 0,
    leadsElsewhere(button) ? -2 : 0,
    isInItsForm ? 0 : -2,
    isAfter ? 0 : isBefore(button, fields[0]) ? -4 : -1.5,
    next && isBefore(next, button) ? -3 : 0,
    isAnAside ? -3 : 0,
    -Math.min(label.length, LONGEST_BUTTON) / 50,
    // In a language that has no words here, the first button with any text is likelier than an icon.
    label && isAButton && isAfter ? 1 : 0,
  ];
  return weights.reduce((sum, weight) => sum + weight);
}

/** @type {(group: FieldGroup) => HTMLElement | undefined} Of two that weigh the same, it is the first. */
const buttonOf = oncePerLook((/** @type {FieldGroup} */ group) => {
  const weighed = buttonsOf(group).map((button, i) => ({ button, weight: weightOf(button, group) - i / 50 }));
  return weighed.filter(({ weight }) => weight >= LEAST_WEIGHT).sort((a, b) => b.weight - a.weight)[0]?.button;
});

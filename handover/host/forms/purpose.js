// Weighs whether a group of fields signs somebody in. A registration can have the very same fields.

/* global says, wordsOf, oncePerLook, everywhere, isBefore, isInside, ancestorsOf, formOf, isInSight, labelOf */
/* global markupWords, isCalled, textIn, buttonsOf, buttonOf, isMasked, isText, boxAround */
/* exported wordsAround, takesACard, weightOfSigningIn, weightOfCurrentPassword */

const HEADINGS = "h1, h2, h3, h4, legend, [role=heading]";
const PERSONAL = /(^| )((given|family|additional)-name|name|bday\S*|street-address|address-\S+|postal-code|sex)$/;
const LONGEST_SURROUNDINGS = 1200;

/** The widest element around a group that has no other group's fields, and little text. */
const surroundingsOf = oncePerLook((/** @type {FieldGroup} */ group) => {
  const button = buttonOf(group);
  const box = boxAround([...group.fields, ...(button && formOf(button) === formOf(group.fields[0]) ? [button] : [])]);
  const others = /** @type {FormField[]} */ (everywhere("input")).filter(
    (each) => isText(each) && !isInside(each, box) && isInSight(each),
  );
  const wider = ancestorsOf(box).filter((each) => each !== document.documentElement);
  const tooWide = wider.findIndex(
    (each) => others.some((other) => isInside(other, each)) || textIn(each).length > LONGEST_SURROUNDINGS,
  );
  return (tooWide < 0 ? wider.at(-1) : wider[tooWide - 1]) ?? box;
});

/** @param {FieldGroup} group */
const wordsAround = (group) => textIn(surroundingsOf(group));

/** @param {FieldGroup} group */
function headingOf(group) {
  const above = everywhere(HEADINGS).filter(
    (each) => isInside(each, surroundingsOf(group)) && isBefore(each, group.fields[0]),
  );
  return wordsOf(...above.filter(isInSight).slice(-2).map(textIn));
}

/**
 * 1 if these words speak of signing in, -1 if of something else, and 0 if of both or neither.
 * @param {string} words
 */
const leaningOf = (words) =>
  Number(says("sign_in", words)) - Number(says("register", words) || says("other_purpose", words));

/**
 * A bank may ask for a card's number as the user name. With the card's date or its code, it is a payment.
 * @param {FieldGroup} group
 */
function takesACard({ fields }) {
  if (fields.some((field) => /cc-(csc|exp)/.test(field.autocomplete) || isCalled(field, "card_expiry"))) return true;
  const hasNumber = fields.some((field) => /cc-number/.test(field.autocomplete) || isCalled(field, "card_number"));
  const others = fields.filter((field) => !isCalled(field, "card_number") && !says("password", labelOf(field)));
  if (hasNumber && others.some((field) => isMasked(field) && isCalled(field, "code"))) return true;
  // In some languages a card's code and a sign-in's have one name, so a lone field that is not masked does not count.
  return others.some((field) => isCalled(field, "card_code") && (fields.length > 1 || isMasked(field)));
}

/** @param {[unknown, number][]} signs */
const sumOf = (signs) => signs.reduce((sum, [isThere, weight]) => sum + Number(isThere) * weight, 0);

/** Above 0, more speaks for a sign-in than against. */
const weightOfSigningIn = oncePerLook((/** @type {FieldGroup} */ group) => {
  const { fields } = group;
  const [button, form] = [buttonOf(group), formOf(fields[fields.length - 1])];
  const others = buttonsOf(group).filter((each) => each !== button && isBefore(fields[0], each));
  const plain = fields.filter((field) => isText(field) && !isMasked(field));
  const ticks = everywhere("[type=checkbox]").filter((each) => isInside(each, surroundingsOf(group)));
  const around = wordsAround(group);
  const boxes = ancestorsOf(fields[0]).filter(
    (box) => box !== form && (box === surroundingsOf(group) || isInside(box, surroundingsOf(group))),
  );
  return sumOf([
    [button ? leaningOf(labelOf(button)) : 0, 4],
    [button ? leaningOf(markupWords(button)) : 0, 1],
    [form ? leaningOf(markupWords(form)) : 0, 2],
    [leaningOf(wordsOf(...boxes.map((box) => box.getAttribute("id")))), 1],
    [leaningOf(headingOf(group)), 2],
    [leaningOf(wordsOf(...fields.map(markupWords))), 1],
    [says("forgot", around) || others.some((each) => says("forgot", labelOf(each))), 2],
    [says("has_account", around) && !(button && says("sign_in", labelOf(button))), -2],
    [ticks.some((tick) => says("terms", markupWords(tick)) || tick.matches("[required]")), -1],
    [
      fields.some((field) => PERSONAL.test(field.autocomplete) || (!isMasked(field) && isCalled(field, "personal"))),
      -3,
    ],
    [fields.some((field) => /^(textarea|date)$/.test(field.type)), -2],
    [plain.length > 1, -1],
    [plain.length > 3, -3],
  ]);
});

/**
 * Below 0, this field is not for the password that the user has.
 * @param {HTMLInputElement} field
 * @param {FieldGroup} group
 */
function weightOfCurrentPassword(field, group) {
  const isCurrent = isCalled(field, "current_password");
  // A label outweighs any button: a new password's may say "Save and sign in".
  if (!isCurrent && says("new_password", labelOf(field))) return -Infinity;
  if (!says("password", labelOf(field)) && isCalled(field, "card_code")) return -Infinity;
  if (!isCalled(field, "password") && isCalled(field, "other_secret", "card_number")) return -Infinity;
  return (
    weightOfSigningIn(group) +
    sumOf([
      [isCurrent, 4],
      [/current-password/.test(field.autocomplete), 1],
      // Sign-in forms also say this, to keep browsers from filling them in.
      [/new-password/.test(field.autocomplete), -3],
      [says("new_password", markupWords(field)), -3],
      [says("password_rules", wordsAround(group)) || says("password_rules", labelOf(field)), -2],
    ])
  );
}

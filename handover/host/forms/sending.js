// Tells the host what a sign-in form held when it was sent. The host's side is sealed/sent_forms.py.

/* global probe, listen, report, focusedElement, says, wordsOf, beginLook, everywhere, isInside, formOf, isInSight */
/* global fieldGroups, isMasked, isText, labelsOf, labelOf, isCalled, buttonOf, takesACard, isCaptchaField */
/* global formIn, nameFor, weightAsName */

const LONGEST_LABEL = 60;
const LONGEST_VALUE = 2000;
const HIDDEN_NAME = /^(user( ?(name|id))?|e ?mail|identifier|login ?(id|name))$/;

/** @type {WeakMap<EventTarget, string>} What was entered. A page may hash a field, or empty it, before it sends it. */
const entered = new WeakMap();
/** @type {{ group: FieldGroup, button?: HTMLElement, values: SentForm }[] | null} As the latest press found them. */
let atThePress = null;
let isReportingSending = false;

/** @param {FormField} field */
function contentOf(field) {
  if (field instanceof HTMLSelectElement) {
    const option = field.selectedOptions[0];
    return field.selectedIndex > 0 && !option.defaultSelected ? option.text : "";
  }
  const value = isMasked(field) ? (entered.get(field) ?? field.value) : field.value || entered.get(field);
  return (value ?? "").slice(0, LONGEST_VALUE);
}

/**
 * A site that knows the user already may show their name in a field that cannot be changed, or hide it there.
 * @param {HTMLInputElement} password
 */
function nameShownBeside(password) {
  const inputs = /** @type {HTMLInputElement[]} */ (everywhere("input"));
  const shown = inputs.find((field) => {
    if (!field.value || isMasked(field) || ![formOf(password), null].includes(formOf(field))) return false;
    if (field.matches("[autocomplete~=username]")) return true;
    if (!isInSight(field)) return (field.type === "hidden" || isText(field)) && HIDDEN_NAME.test(wordsOf(field.name));
    return isText(field) && (field.readOnly || field.disabled) && weightAsName(field) >= 0;
  });
  return shown ? contentOf(shown) : "";
}

/** @param {HTMLInputElement} field */
const aboutPassword = (field) => ({
  password: contentOf(field),
  password_field: [field.name || field.id, labelOf(field)],
  shown_name: nameShownBeside(field),
});

/**
 * @param {SignInForm} form
 * @returns {SentForm | null}
 */
function valuesOfSignIn({ group, roles }) {
  if (roles.code && !roles.password) return null;
  const name = roles.username?.find((field) => weightAsName(field) !== -1 || isCalled(field, "username"));
  const taken = [name, ...(roles.password ?? []), ...(roles.code ?? [])];
  const further = group.fields.filter((field) => !taken.some((each) => each === field) && contentOf(field));
  const fields = further.flatMap((field) => {
    const texts = [...labelsOf(field), field.name, field.id].map((text) => text.trim());
    const label = texts.find((text) => wordsOf(text) && text.length <= LONGEST_LABEL);
    return label && !(isText(field) && isCaptchaField(field, group)) ? [[label, contentOf(field)]] : [];
  });
  const password = roles.password && aboutPassword(roles.password[0]);
  return { username: name ? contentOf(name) : "", fields: Object.fromEntries(fields), ...password };
}

/**
 * A change of password, or a registration.
 * @param {FieldGroup} group
 * @returns {SentForm | null}
 */
function valuesOfNewPassword(group) {
  const texts = group.fields.filter(isText).filter(contentOf);
  const masked = texts.filter(isMasked);
  const password =
    masked.find((field, i) => masked.slice(i + 1).some((later) => contentOf(later) === contentOf(field))) ??
    masked.findLast((field) => says("new_password", labelOf(field)) || /new-password/.test(field.autocomplete));
  if (!password || takesACard(group) || isCalled(password, "other_secret")) return null;
  const named = texts.filter((field) => !isMasked(field) && weightAsName(field) > 0);
  const name = nameFor(named, password);
  return { username: name ? contentOf(name) : "", fields: {}, is_new: true, ...aboutPassword(password) };
}

function readForms() {
  beginLook();
  return fieldGroups().flatMap((group) => {
    const form = formIn(group, []);
    const values = form ? valuesOfSignIn(form) : valuesOfNewPassword(group);
    return values ? [{ group, button: buttonOf(group), values }] : [];
  });
}

/**
 * One press may cause a key, a click and a submit event. Between those the page's scripts may change the fields.
 * @param {(form: { group: FieldGroup, button?: HTMLElement }) => boolean | undefined} isSent
 */
function reportSent(isSent) {
  const sent = (atThePress ??= readForms()).find(isSent);
  const filled = sent ?? atThePress.find(({ values }) => values.password);
  if (filled) report("form_sent", { ...filled.values, is_sure: Boolean(sent) });
  if (sent) atThePress = [];
}

/**
 * An event from inside a closed shadow root names only that root's host.
 * @param {Event} event
 */
function elementOf(event) {
  const [target, focused] = [/** @type {HTMLElement} */ (event.composedPath()[0]), focusedElement()];
  return target.shadowRoot?.mode === "closed" && focused && isInside(focused, target) ? focused : target;
}

probe.reportSending = () => {
  if (isReportingSending) return;
  isReportingSending = true;
  listen("input", (event) => {
    const field = /** @type {HTMLInputElement} */ (elementOf(event));
    if (!event.isTrusted) return;
    entered.set(field, field.value);
    atThePress = null;
  });
  listen("paste", (event) => void entered.delete(elementOf(event))); // The page may put the text in by itself.
  listen("pointerdown", () => void (atThePress = readForms()));
  listen("keydown", (event) => {
    if (event.isTrusted) atThePress = null;
    if (event.key === "Enter") reportSent(({ group }) => group.fields.some((field) => field === elementOf(event)));
  });
  listen("click", (event) => {
    reportSent(({ button }) => button && (button === elementOf(event) || isInside(elementOf(event), button)));
  });
  for (const type of /** @type {const} */ (["submit", "formdata"])) {
    listen(type, (event) => reportSent(({ group }) => group.fields.some((field) => formOf(field) === event.target)));
  }
};

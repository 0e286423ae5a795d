// Finds a sign-in form by its fields' types, `autocomplete` and labels, and fills it in. The host's side is sealed/.

/* global isTextField, isCredential, shownPasswords, probe, focusedElement, allRoots, textFields, personsFields */
/* exported filledByHost, isPasswordField, isCodeField */

const CODE_NAME = /(^| )([th]?otp|2fa|mfa|one time|two factor|token|passcode|code)( |$)/;
const OTHER_CODE_NAME = /zip|post|promo|coupon|search|country|area|company|tenant|captcha|recovery|scratch|backup/;
const USERNAME_NAME = /user|e ?mail|login|account|identifier|phone/;
const SIGN_IN_TEXT = /\b(sign|log) ?(in|on)\b/;
const GO_ON_TEXT = /\b((sign|log) ?(in|on)|continue|next|verify|submit|confirm|authenticate)\b/;
const ANOTHER_WAY_TEXT = /\b(with|using|forgot|reset|passkey|sso|cancel|back|another|resend|show|create|up)\b/;
const PROVIDER_TEXT = /\b((sign|log) ?(in|on)|continue) (with|using|via)\b|\bsso\b|single sign/;
const REGISTER_TEXT = /\b(sign ?up|register|create)\b/;
const SENT_CODE_TEXT = /\b(sms|text message|texted|emailed|(we|we ve|have|was|been|just|code) sent)\b/;
const APPROVAL_TEXT =
  /\b(check your (phone|device|e ?mail|inbox)|approve (the|this|your|sign)|push notification|security key|tap yes)\b/;
const CAPTCHA = /captcha|turnstile|arkose|challenges\.cloudflare/i;
// A page that waits for something says little else. On a longer one, such words are just content.
const SHORT_PAGE = 1500;
const FEWEST_CODE_BOXES = 4;

/** @type {WeakSet<Element>} A stored secret stays covered, even after "Show password". */
const filledByHost = new WeakSet();

/**
 * @typedef {object} SignInForm
 * @property {Partial<Record<SignInRole, HTMLInputElement[]>>} fields A code may have one box for each character.
 * @property {HTMLInputElement[]} group All the fields of its form.
 */

/** @type {SignInForm | null} What `signInPage` last found. A new document has none, so it is never filled unseen. */
let foundForm = null;

/** @param {(string | null | undefined)[]} texts */
const wordsOf = (...texts) =>
  texts
    .join(" ")
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .replace(/[^\p{L}\d]+/gu, " ")
    .trim();

/** @param {HTMLInputElement} field */
const fieldWords = (field) =>
  wordsOf(field.name, field.id, field.ariaLabel, field.placeholder, field.labels?.[0]?.textContent);

/** @param {HTMLElement & { value?: string }} button */
const labelOf = (button) => wordsOf(button.innerText || button.ariaLabel || button.value);

/** @param {TextField} field */
function isCodeField(field) {
  if (!(field instanceof HTMLInputElement) || /-password/.test(field.autocomplete)) return false;
  if (field.maxLength === 1 || /one-time-code/.test(field.autocomplete)) return true;
  const names = fieldWords(field);
  return CODE_NAME.test(names) && !OTHER_CODE_NAME.test(names) && !/pass ?word/.test(names);
}

/** @param {TextField} field */
function isPasswordField(field) {
  return (field.type === "password" || shownPasswords.has(field)) && !isCodeField(field);
}

/**
 * Sites keep fields out of sight for password managers, and as traps for robots.
 * @param {Element} element
 */
function isInSight(element) {
  const { width, height, right, bottom } = element.getBoundingClientRect();
  const isOnThePage = width > 2 && height > 2 && right + scrollX > 0 && bottom + scrollY > 0;
  const isDrawn = element.checkVisibility({ visibilityProperty: true, opacityProperty: true });
  return isOnThePage && isDrawn && !element.closest("[aria-hidden=true]");
}

/** @param {string} selector */
const everywhere = (selector) =>
  [...allRoots()].flatMap((root) => /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]));

/**
 * The form around a field, even from inside a shadow tree.
 * @param {Element} element
 * @returns {HTMLFormElement | null}
 */
function formOf(element) {
  const root = element.getRootNode();
  const own = /** @type {HTMLInputElement} */ (element).form ?? element.closest("form");
  return own ?? (root instanceof ShadowRoot ? formOf(root.host) : null);
}

/** @param {HTMLInputElement} field */
function submitButtonOf(field) {
  const buttons = everywhere("button, input[type=submit], input[type=button], input[type=image], [role=button]");
  const inSight = buttons.filter(isInSight);
  const [own, loose] = [formOf(field), null].map((form) => inSight.filter((button) => formOf(button) === form));
  /** @param {HTMLElement} button */
  const goesOn = (button) => GO_ON_TEXT.test(labelOf(button)) && !ANOTHER_WAY_TEXT.test(labelOf(button));
  const submits = own.filter((button) => formOf(button) && button.matches("button:not([type]), [type=submit]"));
  // The last one, because a page's header may have a "Sign in" of its own.
  return submits.find(goesOn) ?? own.findLast(goesOn) ?? submits[0] ?? loose.findLast(goesOn);
}

/**
 * @param {HTMLInputElement[]} group
 * @returns {SignInForm["fields"]}
 */
function rolesIn(group) {
  const button = submitButtonOf(group[0]);
  const action = button ? labelOf(button) : "";
  const [passwords, codes] = [group.filter(isPasswordField), group.filter(isCodeField)];
  const plain = group.filter((field) => !passwords.includes(field) && !codes.includes(field));
  const named =
    plain.find((field) => /username|email/.test(field.autocomplete)) ??
    plain.find((field) => field.type === "email" || USERNAME_NAME.test(fieldWords(field)));
  const boxes = codes.filter((field) => field.maxLength === 1);
  const code = boxes.length >= FEWEST_CODE_BOXES ? boxes : codes.filter((field) => !boxes.includes(field)).slice(0, 1);
  if (passwords.length > 1 || (REGISTER_TEXT.test(action) && !SIGN_IN_TEXT.test(action))) return {};
  if (passwords.length) {
    const username = named ?? plain.findLast((field) => group.indexOf(field) < group.indexOf(passwords[0]));
    return { ...(username && { username: [username] }), password: passwords, ...(code.length && { code }) };
  }
  if (code.length && !plain.length) return { code };
  const isFirstStep = named && plain.length === 1 && (/username/.test(named.autocomplete) || GO_ON_TEXT.test(action));
  return isFirstStep ? { username: [named] } : {};
}

/**
 * @param {HTMLInputElement[][]} groups
 * @param {string} text
 * @returns {SignInPage["obstacle"]}
 */
function obstacleIn(groups, text) {
  const isShort = text.length < SHORT_PAGE;
  const suspects = everywhere("iframe, img, input, [data-sitekey]").filter(isInSight);
  const hasCaptcha = suspects.some((element) => {
    const about = ["src", "title", "alt", "name", "id", "class"].map((name) => element.getAttribute(name)).join(" ");
    return CAPTCHA.test(about) && !/size=invisible/.test(about);
  });
  if (hasCaptcha && (foundForm || isShort)) return "captcha";
  if (!foundForm) {
    if (isShort && groups.some((group) => group.filter(isPasswordField).length > 1)) return "new_password";
    return isShort && APPROVAL_TEXT.test(text) ? "approval" : "";
  }
  if (foundForm.fields.code && SENT_CODE_TEXT.test(text) && !/authenticat(or|ion app)/.test(text)) return "sent_code";
  const known = Object.values(foundForm.fields).flat();
  return foundForm.group.some((field) => !known.includes(field) && field.required && !field.value) ? "other_field" : "";
}

probe.signInPage = () => {
  const inputs = /** @type {HTMLInputElement[]} */ (textFields().filter((each) => each instanceof HTMLInputElement));
  // Some sites keep a field read-only until it has the focus, to keep browsers from filling it in.
  const usable = inputs.filter((field) => !field.disabled && !(field.readOnly && field.value) && isInSight(field));
  const forms = [...new Set(usable.map(formOf))];
  const groups = forms.map((form) => usable.filter((field) => formOf(field) === form && field.type !== "search"));
  const found = groups.filter((group) => group.length).map((group) => ({ group, fields: rolesIn(group) }));
  /** @param {SignInRole} role */
  const askingFor = (role) => found.find(({ fields }) => fields[role]);
  foundForm = askingFor("password") ?? askingFor("code") ?? askingFor("username") ?? null;
  const blocks = [...allRoots()].flatMap((root) => (root instanceof Document ? [root.body] : [...root.children]));
  const shown = blocks.map((each) => (each instanceof HTMLElement && each.checkVisibility() ? each.innerText : ""));
  const text = wordsOf(...shown);
  const links = everywhere("a, button, form");
  return {
    asks_for: /** @type {SignInRole[]} */ (Object.keys(foundForm?.fields ?? {})),
    obstacle: obstacleIn(groups, text),
    offers_sign_out: links.some((each) => {
      const about = [each.getAttribute("href"), each.getAttribute("action"), each.textContent?.slice(0, 100)];
      return /\b(sign|log) ?(out|off)\b/.test(wordsOf(...about));
    }),
    is_empty: !text,
  };
};

/**
 * The text goes straight into this document. Keys would go to whichever frame had the focus by then.
 * @param {HTMLInputElement} field
 * @param {string} text
 */
function fillField(field, text) {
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

probe.fillSignIn = (origins, values) => {
  const top = [...location.ancestorOrigins].at(-1) ?? self.origin;
  if (!foundForm || !origins.includes(self.origin) || !origins.includes(top)) return false;
  return Object.entries(foundForm.fields).every(([role, fields]) => {
    const value = values[/** @type {SignInRole} */ (role)];
    return fields.every((field, i) => {
      if (!value) return true;
      if (role !== "username") {
        filledByHost.add(field);
        personsFields.add(field);
        field.style.setProperty("-webkit-text-security", "disc", "important");
      }
      return fillField(field, fields.length > 1 ? value.charAt(i) : value);
    });
  });
};

// Resolves to false if there is no button. The host then presses Enter.
probe.submitSignIn = async () => {
  const last = Object.values(foundForm?.fields ?? {}).flat();
  const button = last.length ? submitButtonOf(last[0]) : undefined;
  if (!button) return false;
  button.focus(); // Leaving the field makes the page check it, which may enable the button.
  for (let i = 0; i < 25 && button.matches(":disabled, [aria-disabled=true]"); i++) {
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
  button.click();
  return true;
};

// Follows the page's "Sign in". Among several providers, it takes only one that is named after one of the hosts.
probe.openSignIn = (hosts) => {
  const buttons = everywhere("a[href], button, input[type=submit], [role=button]").filter(isInSight);
  const others = hosts.filter((host) => host !== location.hostname);
  const names = others.flatMap((host) => host.split(".").slice(-2, -1));
  const providers = buttons.filter((each) => PROVIDER_TEXT.test(labelOf(each)));
  const plain = buttons.filter((each) => !foundForm && /^(sign|log) ?(in|on)$/.test(labelOf(each)));
  const chosen =
    providers.find((each) => names.some((name) => name.includes(labelOf(each).split(" ").at(-1) ?? name))) ??
    plain[0] ??
    (providers.length === 1 ? providers[0] : undefined);
  chosen?.click();
  return Boolean(chosen);
};

// Null means that the focus may be inside a closed shadow root which the host has not revealed yet.
function focusIsSecret() {
  const element = focusedElement();
  if (!element || element.matches("body, iframe, frame, a, button, select")) return false;
  const isInput = element instanceof HTMLInputElement;
  if (isTextField(element)) return isCredential(element) || isCodeField(element);
  return isInput ? false : null;
}

probe.focus = () => {
  const isSecret = focusIsSecret();
  // Where the focus is on nothing, on a frame or out of sight, a frame inside this one may be getting the keys.
  const isHere = isSecret !== null && focusedElement()?.matches("body, iframe, frame") === false;
  return { isSecret, hasKeyboard: isHere && document.hasFocus() };
};

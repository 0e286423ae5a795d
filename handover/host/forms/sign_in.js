// Finds a sign-in form by its fields' types, `autocomplete` and labels, and fills it in. The host's side is sealed/.

/* global probe, focusedElement, textFields, personsFields, filledByHost, fieldWords, isPasswordField, isCodeField */
/* global wordsOf, says, isInSight, everywhere, labelOf, formOf, pageWords */

const USERNAME_NAME = /user|e ?mail|login|account|identifier|phone/;
const SIGN_IN_TEXT = /\b(sign|log) ?(in|on)\b/;
const GO_ON_TEXT = /\b((sign|log) ?(in|on)|continue|next|verify|submit|confirm|authenticate)\b/;
const ANOTHER_WAY_TEXT = /\b(with|using|forgot|reset|passkey|sso|cancel|back|another|resend|show|create|up)\b/;
const PROVIDER_TEXT = /\b((sign|log) ?(in|on)|continue) (with|using|via)\b|\bsso\b|single sign/;
const REGISTER_TEXT = /\b(sign ?up|register|create)\b/;
const CAPTCHA = /captcha|turnstile|arkose|challenges\.cloudflare/i;
// A page that waits for something says little else. On a longer one, such words are just content.
const SHORT_PAGE = 1500;
const FEWEST_CODE_BOXES = 4;

/**
 * @typedef {object} SignInForm
 * @property {Partial<Record<SignInRole, HTMLInputElement[]>>} fields A code may have one box for each character.
 * @property {HTMLInputElement[]} group All the fields of its form.
 */

/** @type {SignInForm | null} What `signInPage` last found. A new document has none, so it is never filled unseen. */
let foundForm = null;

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
    return isShort && (says("approval", text) || says("sent_link", text)) ? "approval" : "";
  }
  if (foundForm.fields.code && codeSource(text) === "sent") return "sent_code";
  const known = Object.values(foundForm.fields).flat();
  return foundForm.group.some((field) => !known.includes(field) && field.required && !field.value) ? "other_field" : "";
}

/** @param {string} text */
function codeSource(text) {
  if (says("authenticator", text)) return "authenticator";
  return says("sent_code", text) ? "sent" : "";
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
  const text = pageWords();
  const links = everywhere("a, button, form");
  return {
    asks_for: /** @type {SignInRole[]} */ (Object.keys(foundForm?.fields ?? {})),
    obstacle: obstacleIn(groups, text),
    offers_sign_out: links.some((each) => {
      const about = [each.getAttribute("href"), each.getAttribute("action"), each.textContent?.slice(0, 100)];
      return says("sign_out", wordsOf(...about));
    }),
    code_source: foundForm?.fields.code ? codeSource(text) : "",
    waits_for_link: !foundForm && text.length < SHORT_PAGE && says("sent_link", text),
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

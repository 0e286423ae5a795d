// What a page shows of how a sign-in went. The host's side is witness.py, and nothing here decides anything.

/* global probe, allRoots, shownPasswords */

const MOST_TEXTS = 200;
const LONGEST_TEXT = 300;
// All that a page this short says is about what has just happened. On a longer one, only its alerts and headings are.
const SHORT_TEXT = 600;
const ALERTS = "h1, [role=alert], [role=alertdialog]";
const ERRORS = "[class*=error i], [id*=error i], [class*=danger]";
const NOTICES = `${ALERTS}, ${ERRORS}, h2, [aria-live], [class*=alert]`;
const LINKS_AND_BUTTONS = "a[href], button, [role=button], [role=tab], [role=menuitem]";

/** @param {string} selector */
const shown = (selector) =>
  [...allRoots()]
    .flatMap((root) => /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]))
    .filter((each) => each.checkVisibility({ visibilityProperty: true, opacityProperty: true }))
    .slice(0, MOST_TEXTS);

/** @param {string | null | undefined} text */
const tidy = (text) => (text ?? "").replace(/\s+/g, " ").trim().slice(0, LONGEST_TEXT);

/** @param {HTMLElement[]} elements */
const linesOf = (elements) => elements.flatMap((each) => (each.innerText ?? "").split("\n").map(tidy)).filter(Boolean);

/** @param {HTMLElement} field */
function isWithinReach(field) {
  const { width, height, right, bottom } = field.getBoundingClientRect();
  return width > 2 && height > 2 && right + scrollX > 0 && bottom + scrollY > 0;
}

const inputs = () => /** @type {HTMLInputElement[]} */ (shown("input:enabled").filter(isWithinReach));

/** @param {HTMLInputElement} field */
const isForAPassword = (field) => field.type === "password" || shownPasswords.has(field);

probe.afterSignIn = () => {
  const blocks = [...allRoots()].flatMap((root) => (root instanceof Document ? [root.body] : [...root.children]));
  const lines = linesOf(blocks.filter((each) => each instanceof HTMLElement).filter((each) => each.checkVisibility()));
  const passwords = inputs().filter(isForAPassword);
  const controls = shown(LINKS_AND_BUTTONS).map((each) => [
    tidy(each.innerText || each.ariaLabel),
    each.getAttribute("href"),
  ]);
  const isShort = lines.join("").length < SHORT_TEXT;
  return {
    lines: lines.slice(0, MOST_TEXTS),
    alerts: isShort ? lines : linesOf(shown(ALERTS)).slice(0, MOST_TEXTS),
    notices: isShort ? lines : linesOf(shown(NOTICES)).slice(0, MOST_TEXTS),
    errors: linesOf(shown(ERRORS)).slice(0, MOST_TEXTS),
    headings: linesOf(shown("h1, h2, h3")),
    controls: controls.map(([label, href]) => [label ?? "", tidy(href)]),
    password_fields: passwords.map((field) => [
      field.name,
      tidy(field.labels?.[0]?.innerText || field.ariaLabel || field.placeholder),
    ]),
    lacks_password: passwords.some((field) => !field.value),
  };
};

// Whether a field is empty above the password's, where a name belongs. A page with no form may have any other there.
probe.hasEmptyField = () => {
  const fields = inputs();
  const password = fields.find((field) => isForAPassword(field) && field.value);
  const above = password?.form ? fields.slice(0, fields.indexOf(password)) : [];
  return above.some(
    (field) => field.form === password?.form && /^(text|email|tel|number)$/.test(field.type) && !field.value,
  );
};

probe.turnsStrangersAway = async () => {
  const answer = await fetch(location.href, { credentials: "omit", redirect: "manual", cache: "no-store" });
  if (answer.type === "opaqueredirect" || answer.status === 401) return true;
  return /<input[^>]+type=["']?password/i.test(await answer.text()) && !document.querySelector("[type=password]");
};

// A tab that the page opens has a copy of its sessionStorage, where some sites keep their login.
probe.openBlankTab = () => {
  const opened = window.open();
  if (opened) opened.opener = null;
};

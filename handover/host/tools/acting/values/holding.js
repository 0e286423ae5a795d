// Says what the fields that a call has filled hold afterwards. holding.py is the host's side.

/* global CODE_EDITORS, SECRET_MARK, addElementFunctions, controlOf, editorOf, exactText, isSecret, isTextField */
/* global rawValue */

const MAX_WATCHED = 200;
const [MAX_BOXES, LONGEST_IN_A_BOX] = [12, 6];
const USUAL_LANGUAGES = ["en", "de", "es", "fr", "it", "nl", "pt"];

/** @type {Map<string, WeakRef<Element>>} A selector may match another element, or none, once its field is filled. */
const filledFields = new Map();

/**
 * What a field holds, as the agent may see it. A secret one gives a dot for each character, as comparing.py does.
 * @param {Element} field
 */
function holdingOf(field) {
  const isInput = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement;
  if (field instanceof HTMLSelectElement) {
    return { kind: "plain", value: [...field.selectedOptions].map(({ label }) => label).join(", ") };
  }
  if (field.matches("input[type=checkbox], input[type=radio], [aria-checked]")) {
    // A switch that is built on a checkbox may keep only its own attribute up to date.
    const isOn = field.matches("[role][aria-checked]") ? field.ariaChecked === "true" : field.matches(":checked");
    return { kind: "plain", value: String(isOn) };
  }
  if (!isSecret(field) && !field.closest(`[${SECRET_MARK}]`)) {
    return isInput ? { kind: "plain", value: field.value } : { kind: "rich", value: exactText(field) };
  }
  if (!isInput) return null;
  const isPassword = field.type === "password";
  const characters = [...(isPassword ? rawValue(field) : rawValue(field).replace(/[\s/_.-]/g, ""))];
  return { kind: isPassword ? "password" : "secret", value: "•".repeat(characters.length) };
}

/**
 * What this input and the ones after it hold, as far as they are short enough to be the boxes of one code.
 * @param {Element} field
 */
function boxesFrom(field) {
  const isBox = (/** @type {Element} */ each) => rawValue(each) && rawValue(each).length <= LONGEST_IN_A_BOX;
  if (!isBox(field)) return [];
  const root = /** @type {ParentNode & Node} */ (field.getRootNode());
  const inputs = /** @type {Element[]} */ ([...root.querySelectorAll("input")].filter(isTextField));
  const values = inputs
    .slice(inputs.indexOf(field))
    .slice(0, MAX_BOXES)
    .map((each) => holdingOf(each)?.value ?? "");
  const end = values.findIndex((value) => !value || value.length > LONGEST_IN_A_BOX);
  return end < 0 ? values : values.slice(0, end);
}

/**
 * Returns what it holds now. A code editor draws only a part of its text, so that is not watched.
 * @param {Element} element
 * @param {string} token
 */
function watchField(element, token) {
  const field = editorOf(element) ?? controlOf(element);
  if (field.matches(CODE_EDITORS)) return "";
  filledFields.set(token, new WeakRef(field));
  for (const old of [...filledFields.keys()].slice(0, -MAX_WATCHED)) filledFields.delete(old);
  return holdingOf(field)?.value ?? "";
}

/** @param {string} language */
function monthsIn(language) {
  const days = Array.from({ length: 12 }, (_, month) => new Date(2001, month, 15));
  // Some languages have another form of the name beside a day.
  return [undefined, /** @type {const} */ ("numeric")].flatMap((day) => {
    const format = new Intl.DateTimeFormat(language, { month: "long", day, calendar: "gregory" });
    const nameOf = (/** @type {Date} */ date) => format.formatToParts(date).find(({ type }) => type === "month");
    return days.map((date, month) => [nameOf(date)?.value.toLowerCase(), month + 1]);
  });
}

addElementFunctions({
  watch: watchField,

  optionLabels: (element, indexes) =>
    [.../** @type {HTMLSelectElement} */ (controlOf(element)).options]
      .filter((_, index) => indexes.includes(index))
      .map(({ label }) => label)
      .join(", "),

  dateConventions(element, needsNames) {
    const format = new Intl.DateTimeFormat();
    const ofPage = /^[a-z]{2,3}(?![a-z])/i.exec(element.closest("[lang]")?.getAttribute("lang") ?? "") ?? [];
    const languages = needsNames ? [...USUAL_LANGUAGES, format.resolvedOptions().locale, ...ofPage] : [];
    return {
      day_first: format.formatToParts()[0].type === "day",
      year: new Date().getFullYear(),
      months: Object.fromEntries([...new Set(languages)].flatMap(monthsIn)),
    };
  },

  isColor: (_, text) => CSS.supports("color", text),
});

/** @type {{ stop: AbortController, wasHeld: boolean } | null} */
let submitGuard = null;

Object.assign(globalThis, {
  /**
   * Keeps a watched field's form from being sent, if the page puts another text in the field when it hears `change`.
   * @param {string} token
   */
  guardSubmit(token) {
    const field = filledFields.get(token)?.deref();
    if (!(field instanceof HTMLInputElement) || !field.form) return;
    const guard = { stop: new AbortController(), wasHeld: false };
    submitGuard = guard;
    const [root, options] = [field.getRootNode(), { capture: true, signal: guard.stop.signal }];
    /** @type {string | undefined} */
    let before;
    root.addEventListener("change", () => (before ??= holdingOf(field)?.value), options);
    /** @param {Event} event */
    const hold = (event) => {
      const now = holdingOf(field)?.value;
      if (!event.isTrusted || before === undefined || !now || now === before) return;
      guard.wasHeld = true;
      event.preventDefault();
      event.stopImmediatePropagation();
    };
    // Enter clicks the form's button, if it has one.
    for (const type of ["click", "submit"]) root.addEventListener(type, hold, options);
  },

  /** @param {string} token Null comes from a frame that does not have this field. */
  wasSubmitHeld: (token) => (filledFields.has(token) ? Boolean(submitGuard?.wasHeld) : null),

  endSubmitGuard() {
    submitGuard?.stop.abort();
    submitGuard = null;
  },

  /**
   * What those of the watched fields that are in this frame hold, by their tokens. One that has gone gives null.
   * @param {string[]} tokens
   */
  holdingsOf(tokens) {
    const here = tokens.filter((token) => filledFields.has(token));
    return Object.fromEntries(
      here.map((token) => {
        const field = filledFields.get(token)?.deref();
        const holding = field?.isConnected ? holdingOf(field) : null;
        return [token, field && holding && { ...holding, boxes: boxesFrom(field) }];
      }),
    );
  },

  /**
   * Many pages check, complete or drop a value only when its field is left, and a calendar covers other fields until
   * then. Returns whether the field is in this frame.
   * @param {string} token
   * @param {boolean} comesBack The focus goes back for a next key, unless that would open a calendar again.
   */
  leaveField(token, comesBack) {
    const field = filledFields.get(token)?.deref();
    if ((field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) && field.matches(":focus")) {
      if (isTextField(field)) field.blur();
      if (comesBack && field.ariaHasPopup !== "dialog" && document.activeElement === document.body) field.focus();
    }
    return filledFields.has(token);
  },
});

// Reports what is typed in the page, and keeps secrets out of screenshots. The host's side is secrets.py.
// A "hold" is the time during which a person has control of the browser.

/* global SECRET_MARK, isTextField, isCredential, isSecret, onClosedRoot, filledByHost, isPasswordField, isCodeField */
/* global probe, report, listen, targetOf, textOf, idOf, focusedElement, allRoots, textFields */
/* global MASK, known, hasKnownASecret, shownText, shownValue, hiddenPlaces, forgetPage, personsFields, isKept */
/* exported recordTyping, shownPasswords, covering */

/** @type {Set<TextField>} The fields that have been typed in since the last hold began. */
const typedFields = new Set();

let isInHold = false;

const covering = {
  /** While a replay is recorded, a picture may be taken at any moment, so no secret is ever left uncovered. */
  isConstant: false,
  /** When a secret was last found uncovered. The screen may go on showing it for a few frames. */
  lastNeededAt: -Infinity,
};

/**
 * A field that has been marked as a credential stays one.
 * @param {Element} field
 * @param {SecretKind} kind
 */
function markSecret(field, kind) {
  if (field.getAttribute(SECRET_MARK) !== "credential") field.setAttribute(SECRET_MARK, kind);
}

/**
 * Draws an element's text as dots, the way a password field already does.
 * @param {HTMLElement & { type?: string }} element
 */
function showAsDots(element) {
  if (element.type === "password") return;
  const isCovered = element.style.getPropertyValue("-webkit-text-security") === "disc";
  if (!isCovered && textOf(/** @type {TextField} */ (element))) covering.lastNeededAt = performance.now();
  element.style.setProperty("-webkit-text-security", "disc", "important");
}

/**
 * Where this field's value would stand in an address, if its form is one that is sent that way.
 * @param {TextField} field
 */
function parameterOf(field) {
  if (!(field instanceof HTMLInputElement) || !field.form || !field.name) return null;
  // A form's own `method` and `action` may be hidden by fields of those names.
  const [method, action] = ["method", "action"].map((name) => Element.prototype.getAttribute.call(field.form, name));
  const url = URL.parse(action || location.href, document.baseURI);
  return url && !/^(post|dialog)$/i.test(method ?? "") ? { action: url.origin + url.pathname, name: field.name } : null;
}

/** @param {TextField} field */
function recordTyping(field) {
  const credential = isCredential(field);
  if (credential) markSecret(field, "credential");
  // Whoever is typing needs to read the field. The host has it covered again before anyone else looks.
  if (field.hasAttribute(SECRET_MARK) && !filledByHost.has(field)) {
    if (covering.isConstant || isKept(field)) showAsDots(field);
    else field.style.removeProperty("-webkit-text-security");
  }
  typedFields.add(field);
  const role = isPasswordField(field) ? "password" : credential || isCodeField(field) ? "secret" : "plain";
  const about = { credential, in_hold: isInHold, sent_as: parameterOf(field) };
  report("typed", { field: idOf(field), value: textOf(field).slice(0, 1000), role, ...about });
  // For a code that has one box for each character, also report the whole code, as a field with the id 0.
  if (field.maxLength === 1) {
    const code = textFields()
      .filter((box) => box.maxLength === 1)
      .map(textOf)
      .join("");
    report("typed", { field: 0, value: code, role: "secret", ...about });
  }
}

/** @type {WeakSet<Element>} Elements that have been typed in, and that hide the field in a closed shadow root. */
const typedOutOfSight = new WeakSet();

listen("input", (event) => {
  if (!event.isTrusted) return;
  const [target, focused] = [targetOf(event), focusedElement()];
  if (isTextField(target)) recordTyping(target);
  else if (!(event instanceof InputEvent) || !focused) return;
  else if (isTextField(focused)) recordTyping(focused);
  else {
    typedOutOfSight.add(focused);
    report("typed_out_of_sight");
  }
});

// The typing may have moved on to another field by the time that the host has found the root, so all of them count.
onClosedRoot.push((root) => {
  watchPasswordTypes(root);
  if (!typedOutOfSight.has(root.host)) return;
  for (const element of root.querySelectorAll("*")) {
    if (!isTextField(element)) typedOutOfSight.add(element);
    else if (textOf(element)) recordTyping(element);
  }
});

/** @type {WeakSet<Node>} */
const shownPasswords = new WeakSet();

// A "Show password" button changes the field's type to text. Mark the field, so that it still counts as a credential.
const typeChanges = new MutationObserver((changes) => {
  for (const change of changes) {
    if (change.oldValue !== "password") continue;
    markSecret(/** @type {Element} */ (change.target), "credential");
    shownPasswords.add(change.target);
    if (covering.isConstant || isKept(change.target)) showAsDots(/** @type {HTMLElement} */ (change.target));
  }
});

/** @param {Document | ShadowRoot} root */
function watchPasswordTypes(root) {
  typeChanges.observe(root, { subtree: true, attributeFilter: ["type"], attributeOldValue: true });
}
watchPasswordTypes(document);

probe.beginHold = () => {
  isInHold = true;
  typedFields.clear();
};

probe.endHold = (typingIsSecret) => {
  isInHold = false;
  for (const field of typedFields) {
    if (typingIsSecret) markSecret(field, "typed");
    if (isSecret(field)) personsFields.add(field);
  }
};

probe.holdsSecret = (typingIsSecret) =>
  textFields().some((field) => textOf(field) && (isSecret(field) || (typingIsSecret && typedFields.has(field))));

/**
 * Whether an element may draw this attribute of its own.
 * @param {Attr} attribute
 */
function isDrawn({ name, ownerElement: element }) {
  if (!element || /^(placeholder|alt|label)$/.test(name)) return true;
  if (name === "value") return element instanceof HTMLInputElement && !isTextField(element);
  return ["::before", "::after"].some((pseudo) => /"[^"]/.test(getComputedStyle(element, pseudo).content));
}

// Shows as dots the secret fields, and any other field that the page has copied a secret into. With `alsoText`, it also
// does that to whatever else repeats one. `secrets` are looked for besides those that copies.js knows.
probe.conceal = (secrets, alsoText) => {
  /** @param {string} text */
  const repeatsOne = (text) => secrets.some((secret) => text.includes(secret));
  forgetPage();
  for (const field of textFields()) {
    // Whoever helps a stored credential along needs to read what they type themselves, such as a texted code.
    if (known.is_stored && !isKept(field)) continue;
    const [raw, shown] = [textOf(field), "value" in field ? shownValue(field) : textOf(field)];
    if (secrets.includes(raw) || (shown === MASK && raw !== MASK && !isSecret(field))) markSecret(field, "credential");
    if (isSecret(field) || (alsoText && (shown !== raw || repeatsOne(raw)))) showAsDots(field);
  }
  if (!alsoText || !(secrets.length || hasKnownASecret)) return true;
  for (const root of allRoots()) {
    const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      const node = /** @type {Text} */ (texts.currentNode);
      const parent = node.parentElement ?? /** @type {HTMLElement} */ (/** @type {ShadowRoot} */ (root).host);
      if (repeatsOne(node.data) || shownText(node) !== node.data) showAsDots(parent);
    }
    for (const place of hiddenPlaces(root)) {
      if (place instanceof Attr && isDrawn(place)) showAsDots(/** @type {HTMLElement} */ (place.ownerElement));
    }
  }
  return true;
};

// Overwrites the remote browser's clipboard with a space, so that the agent cannot paste what a person copied.
probe.emptyClipboard = () => {
  /** @param {ClipboardEvent} event */
  const writeSpace = (event) => {
    event.stopImmediatePropagation();
    event.preventDefault();
    event.clipboardData?.setData("text/plain", " ");
  };
  addEventListener("copy", writeSpace, true);
  probe.isEmptyingClipboard = true;
  document.execCommand("copy");
  probe.isEmptyingClipboard = false;
  removeEventListener("copy", writeSpace, true);
};

// Empties the secret fields, also those that the page has set aside. The input event makes the page's scripts drop
// their own copy of the value. Resolves to whether the fields have stayed empty.
probe.wipe = async () => {
  probe.conceal([], false);
  const filled = () => [...textFields(), ...personsFields].filter((field) => isSecret(field) && textOf(field));
  const wiped = new Map(filled().map((field) => [field, textOf(field)]));
  for (const field of wiped.keys()) {
    field["value" in field ? "value" : "textContent"] = "";
    field.dispatchEvent(new InputEvent("input", { bubbles: true, composed: true, inputType: "deleteContent" }));
  }
  await new Promise((resolve) => setTimeout(resolve));
  // An empty field may show a pattern to fill in, such as "MM / YY".
  return !filled().some((field) => [...wiped.values()].includes(textOf(field)));
};

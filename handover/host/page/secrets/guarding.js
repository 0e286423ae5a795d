// Keeps a secret whole and in its place while somebody drives who must not learn it: the agent, after a person has
// typed it; or a person who helps a stored credential along. What is left of it after an edit, and a part of it that
// is pasted elsewhere, would no longer be known for a secret.

/* global MASK, SECRET_MARK, isTextField, isSecret, known, onSecrets, hideIn, shownValue, rawValue, hiddenPlaces */
/* global allRoots, noteEdit, probe, report, listen, targetOf, focusedElement, textFields */
/* exported personsFields, isKept */

/** @type {Set<TextField>} The secret fields that still hold what a person, or the host, typed in them. */
const personsFields = new Set();
/** @type {WeakSet<EventTarget>} Fields that have held a secret, which Undo would bring back. */
const replacedFields = new WeakSet();

/**
 * Whether a field holds a secret that is kept from whoever drives.
 * @param {EventTarget | null} field
 */
function isKept(field) {
  if (!known.is_guarded || !field || !isTextField(field)) return false;
  if (personsFields.has(field)) return true;
  const raw = rawValue(field);
  return hideIn(raw) !== raw || (!isSecret(field) && shownValue(field) !== raw);
}

/**
 * Whether an edit of this field replaces all of it. A longer text that only mentions a secret would be a loss.
 * @param {EventTarget | null} field
 * @returns {field is HTMLInputElement | HTMLTextAreaElement}
 */
function isEditedWhole(field) {
  if (!field || !isTextField(field) || !isKept(field)) return false;
  if (!rawValue(field) || field.getAttribute(SECRET_MARK) === "typed") return false;
  return field instanceof HTMLInputElement || shownValue(field) === MASK;
}

/** @param {Event} event */
function refuse(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

// 1. Editing

/** @type {HTMLInputElement | HTMLTextAreaElement | null} */
let beingReplaced = null;

// Some pages carry out a key themselves, on whatever is selected.
listen("keydown", (event) => {
  const field = targetOf(event);
  if (event.isTrusted && isEditedWhole(field)) field.select();
});

listen("beforeinput", (event) => {
  const field = targetOf(event);
  beingReplaced = null;
  if (!event.isTrusted || !known.is_guarded) return;
  if (event.inputType.startsWith("history") && (isKept(field) || replacedFields.has(field))) refuse(event);
  else if (isEditedWhole(field)) beingReplaced = field;
  noteEdit(event);
});

// This comes before any listener of the page's, so the page never sees a part of the secret.
listen("input", (event) => {
  const field = beingReplaced;
  beingReplaced = null;
  if (event.isTrusted && field && field === targetOf(event)) {
    const entered = (event instanceof InputEvent && event.data) || "";
    if (field.value !== entered) field.value = entered;
    personsFields.delete(field);
    replacedFields.add(field);
  }
  const text = noteEdit(event);
  if (text) report("given", { text });
});

// 2. Copying

/** @param {Event} event */
function refuseToCopy(event) {
  if (!event.isTrusted || !known.is_guarded || probe.isEmptyingClipboard) return;
  const field = focusedElement();
  const isFromField = field && isTextField(field) && event.type !== "dragstart" && !field.isContentEditable;
  const hasSecret = () => textFields().some(isKept) || [...allRoots()].some((root) => !hiddenPlaces(root).next().done);
  // An element that a page lets one drag, such as a CAPTCHA's piece, takes no selected text with it.
  const isOfSelection = event.type !== "dragstart" || targetOf(event) instanceof Text || isTextField(targetOf(event));
  if (isFromField ? isKept(field) : (isOfSelection || String(getSelection())) && hasSecret()) refuse(event);
}

for (const type of /** @type {const} */ (["copy", "cut", "dragstart"])) listen(type, refuseToCopy);

// In a box, the middle button pastes whatever was last selected, in any page, with no copy event.
let isMiddleClick = false;
listen("pointerdown", (event) => void (isMiddleClick = event.button === 1));
listen("keydown", () => void (isMiddleClick = false));

// A page's own "Copy" button may put a secret on the clipboard, where any site could read it.
probe.dropCopiedSecret = async () => {
  const text = known.is_guarded ? await navigator.clipboard.readText() : "";
  if (known.is_stored ? text.trim() : hideIn(text) !== text) probe.emptyClipboard();
};

listen("paste", (event) => {
  const text = event.clipboardData?.getData("text/plain") ?? "";
  if (event.isTrusted && known.is_guarded && (known.is_stored || isMiddleClick || hideIn(text) !== text)) refuse(event);
});

// 3. A stored secret, which somebody may be watching at any moment

/** @type {CSSStyleSheet | null} */
let veil = null;
/** @type {TextField[]} */
let watchedFields = [];
let isWatching = false;

// The host has this run at the start of each new document, which may repeat the secret before it has been told of it.
probe.veil = () => {
  veil = new CSSStyleSheet();
  veil.replaceSync(":root { filter: opacity(0) !important }");
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, veil];
};

const pageChanges = new MutationObserver(coverStoredSecrets);

function coverStoredSecrets() {
  probe.conceal([], true);
  watchedFields = textFields();
  for (const root of allRoots()) {
    pageChanges.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
  }
  pageChanges.takeRecords();
}

// No observer hears of a new value in a field.
function watchValues() {
  const isUncovered = (/** @type {TextField} */ field) =>
    field.type !== "password" && isKept(field) && !field.style.getPropertyValue("-webkit-text-security");
  if (watchedFields.some(isUncovered)) coverStoredSecrets();
  requestAnimationFrame(watchValues);
}

onSecrets.push(() => {
  if (known.is_stored && known.patterns.length) {
    coverStoredSecrets();
    if (!isWatching) watchValues();
    isWatching = true;
  }
  if (veil) document.adoptedStyleSheets = document.adoptedStyleSheets.filter((sheet) => sheet !== veil);
  veil = null;
});

// What a page says to its user: messages, dialogs, and why a field is not valid.

/* global LIVE, ANY_FIELD, copies, within, readableIn, elementAbove */
/* exported isMessage, isUrgent, isOverlay, messageAround, topmost, reasonOf, ANY_CONTROL, ANY_DIALOG, EDITORS */

const ROLES_OF_CONTROLS = "[role=button], [role=link], [role=option], [role=menuitem], [role=tab]";
const ANY_CONTROL = `a, button, label, summary, ${ROLES_OF_CONTROLS}, ${ANY_FIELD}`;
const EDITORS = "[contenteditable]:not([contenteditable=false]), .monaco-editor, .CodeMirror, .cm-editor, .ace_editor";
const ANY_DIALOG = "dialog, [role=dialog], [role=alertdialog], [aria-modal=true]";
// Most sites give a message no role, but their names for its style are much alike.
const STYLE_WORDS =
  "alert|errors?|errorlist|errornote|toast|flash|notice|notify|snackbar|success|warning|invalid-feedback";
const MESSAGE_STYLE = new RegExp(
  `(^|\\s)(?!btn|bg-|ic_|icon|fa-|has-|no-)([a-z]+[_-]+)*(${STYLE_WORDS})([_-]+(message|msg|text|box))?(\\s|$)`,
  "i",
);
// A tree or a menu may be a live region, so that its unfolding is read out.
const WIDGET_ITEMS = "[role=treeitem], [role=menuitem], [role=option], [role=tab]";
const LONGEST_MESSAGE = 1000; // A longer live region is the page's content, such as a list of results.

/** @param {Element} element */
const hasMessageStyle = (element) => MESSAGE_STYLE.test(element.getAttribute("class") ?? "");

/** @param {Element} element */
const isUrgent = (element) => element.matches("[role=alert], [aria-live=assertive]") || hasMessageStyle(element);

/** @param {Element} element */
const isMessage = (element) =>
  (element.matches(LIVE) || (hasMessageStyle(element) && !element.matches(`${ANY_CONTROL}, html, body, tr, td`))) &&
  !element.matches("[role=log]") &&
  !element.closest(EDITORS) &&
  !element.matches(WIDGET_ITEMS) &&
  !element.querySelector(WIDGET_ITEMS) &&
  (element.textContent ?? "").replace(/\s+/g, " ").length < LONGEST_MESSAGE;

/**
 * The message that this node is, or is a near part of.
 * @param {Node} node
 */
function messageAround(node) {
  let element = node instanceof Element ? node : elementAbove(node);
  for (let steps = 0; element && steps < 4; steps++, element = elementAbove(element)) {
    if (isMessage(element)) return element;
  }
  return null;
}

/**
 * A dialog that does not say that it is one lies over the whole page, and has something to operate.
 * @param {Copy} copy
 */
function isOverlay(copy) {
  const { element } = copy;
  if (copy.depth > 5 || !copy.children.length) return false;
  const { width, height } = element.getBoundingClientRect();
  if (width * height < innerWidth * innerHeight * 0.9 || getComputedStyle(element).position !== "fixed") return false;
  // A whole application may be fixed too, but it has no page beside it.
  const hasPageBeside = copies
    .get(document.body)
    ?.children.some((each) => !each.element.contains(element) && readableIn(each));
  return Boolean(hasPageBeside) && within(copy).some((each) => each.element.matches(ANY_CONTROL));
}

/**
 * The copies in this one, or itself, that pass a test and are in no other that does.
 * @param {Copy} copy
 * @param {(copy: Copy) => boolean} passes
 * @returns {Copy[]}
 */
function topmost(copy, passes) {
  if (!copy.shows) return [];
  return passes(copy) ? [copy] : copy.children.flatMap((child) => topmost(child, passes));
}

/**
 * The browser's own words quote the value, a part of it or its length, so they are not given for a secret.
 * @param {HTMLInputElement} field
 */
const reasonOf = (field) => (field.value?.includes("[hidden]") ? "The value is not valid." : field.validationMessage);

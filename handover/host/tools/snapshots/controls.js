// The nodes of links, buttons, fields and their labels, for tree.js.

/* global remembered, CODE_EDITORS, SEEN, LABEL, CUT_OFF, TRANSPARENT, AWAY, isSeen, verdictOfElement */
/* global tidied, hasWords, isSaidIn, roleOf, nameOf, unseenNameOf, tooltipOf, iconMarks, marksOf */
/* global nodeFor, wordsOfTree, hasOperable, joined, block, takesRoom */
/* global drawnParent, styleOf */
/* exported control, label, isBlocked */

// Pages hide these, and draw a box or a button of their own in the same place.
const OFTEN_RESTYLED = "input:is([type=checkbox], [type=radio], [type=file])";
const NOT_LIKE_ITS_ROLE = "input:is([type=file], [type^=date], [type=time], [type=month], [type=week])";
const HOLDS_A_VALUE = /^(textbox|searchbox|combobox|listbox|slider|spinbutton)$/;
const LONGEST_ICON_NAME = 40;

/**
 * A label's words are in its field's name already. If the page does not draw the field, the label stands for it.
 * @param {HTMLLabelElement} element
 * @param {HTMLElement} field
 * @param {Piece[]} pieces
 */
function label(element, field, pieces) {
  const children = joined(pieces);
  const isDrawn = field.checkVisibility({ visibilityProperty: true });
  if (!isDrawn && field.matches(OFTEN_RESTYLED)) {
    return control(element, roleOf(field), children, marksOf(field, roleOf(field)));
  }
  const name = isDrawn && !isForNobody(field) ? nameOf(field) : "";
  const isNews = (/** @type {TreeNode | string} */ child) =>
    (typeof child !== "string" && child.role !== "text") || !isSaidIn(name, wordsOfTree([child]));
  return [null, ...block(element, children.filter(isNews)), null];
}

/** The modal dialog in front, which has the focus unless a script has taken that away. */
function frontModal() {
  let focused = document.activeElement;
  while (focused?.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
  while (focused && !focused.matches("dialog:modal")) focused = drawnParent(focused);
  return focused ?? [...document.querySelectorAll("dialog:modal")].at(-1) ?? null;
}

/**
 * Whether the browser keeps clicks and keys from it, because it is inert or behind a modal dialog.
 * @param {Element | null} element
 * @returns {boolean}
 */
function isBlocked(element) {
  const modal = remembered(document, "modal", frontModal);
  if (!element) return modal !== null;
  const ask = () => element.hasAttribute("inert") || (element !== modal && isBlocked(drawnParent(element)));
  return remembered("is blocked", element, ask);
}

/**
 * A library's select draws a box, and keeps a transparent field in it for the keyboard.
 * @param {Element} field
 */
function isInDrawnBox(field) {
  let outer = field.parentElement;
  for (let level = 0; outer && level < 3; level++, outer = outer.parentElement) {
    const { cursor, borderStyle } = styleOf(outer);
    if ((cursor === "pointer" || borderStyle !== "none") && isSeen(outer)) return true;
  }
  return false;
}

/** @param {Element} element */
function verdictOfControl(element) {
  const verdict = verdictOfElement(element);
  if (verdict === SEEN || element.closest(CODE_EDITORS)) return SEEN;
  if (verdict === TRANSPARENT && element.matches("input[role=combobox]") && isInDrawnBox(element)) return SEEN;
  if (!element.matches(OFTEN_RESTYLED)) return verdict;
  const labels = [.../** @type {NodeListOf<Element>} */ (/** @type {HTMLInputElement} */ (element).labels)];
  const isInPlace = (verdict === TRANSPARENT || verdict === LABEL) && isSeen(element.parentElement ?? element);
  return isInPlace || labels.some(isSeen) ? SEEN : verdict;
}

/**
 * Whether neither a person nor a tool has a use for this control, as for a trap for robots or an editor's spare field.
 * @param {Element} element
 */
function isForNobody(element) {
  if (element.matches("select, [type=file], :focus")) return false;
  if (verdictOfControl(element) === AWAY) return true;
  const isSpare = element.ariaHidden === "true" && !element.matches(OFTEN_RESTYLED);
  return isSpare && (!isSeen(element) || element.matches("[tabindex='-1'][readonly]"));
}

/**
 * @param {Element} element
 * @param {string} role
 * @param {(TreeNode | string)[]} children
 * @param {string[]} marks
 * @returns {Piece[]}
 */
function control(element, role, children, marks) {
  const isField = /^(input|textarea|select)$/.test(element.localName) || HOLDS_A_VALUE.test(role);
  if (!isField && isNamedByItsText(element, children)) {
    return [nodeFor(element, role, { name: String(children[0]), marks, url: addressOf(element), is_operable: true })];
  }
  if (!isField && hasOperable(children)) return holderOfControls(element, role, children, marks);
  if (isForNobody(element)) return [];
  const verdict = verdictOfControl(element);
  const words = isField ? "" : wordsOfTree(children);
  let name = nameOf(element) || (verdict === SEEN ? words : "");
  let isUnseen = verdict > LABEL;
  if (!hasWords(name)) {
    const unseen = unseenNameOf(element);
    name = (hasWords(unseen) ? unseen : tooltipOf(element)) || name;
    isUnseen ||= hasWords(unseen) && (unseen.length > LONGEST_ICON_NAME || !takesRoom(element));
  }
  if (!isField) {
    children = hasWords(words) && !isSaidIn(name, words) ? [words] : [];
    const isBlank = !name && !children.length && ![...element.children].some(takesRoom);
    if (isBlank && (!takesRoom(element) || role === "menuitem")) return []; // Menus have empty items as spacers.
    if (!name) marks.push(...iconMarks(element));
  } else if (verdict > CUT_OFF && !element.matches(":focus, select, [type=file]")) children = [];
  if (isUnseen) marks.push("unseen");
  const placeholder = tidied(element.getAttribute("placeholder") ?? "");
  if (!children.length && !isSaidIn(name, placeholder)) marks.push(`placeholder=${JSON.stringify(placeholder)}`);
  if (element.matches(NOT_LIKE_ITS_ROLE)) marks.push(`type=${/** @type {HTMLInputElement} */ (element).type}`);
  const options = element instanceof HTMLSelectElement ? optionLabels(element) : undefined;
  return [nodeFor(element, role, { name, marks, children, options, url: addressOf(element), is_operable: true })];
}

/**
 * Most links and buttons are only some words that can be seen, and need none of the costly questions.
 * @param {Element} element
 * @param {(TreeNode | string)[]} children
 */
const isNamedByItsText = (element, [text, more]) =>
  typeof text === "string" &&
  !more &&
  hasWords(text) &&
  !text.includes("[unseen:") &&
  !element.firstElementChild &&
  !element.getAttributeNames().some((each) => each.startsWith("aria-label"));

/** @param {HTMLSelectElement} select */
const optionLabels = (select) => [...select.options].filter((each) => !each.hidden).map((each) => tidied(each.label));

/**
 * An item of a tree or a menu that has controls in it. A name from its content would repeat all of theirs.
 * @param {Element} element
 * @param {string} role
 * @param {(TreeNode | string)[]} children
 * @param {string[]} marks
 * @returns {Piece[]}
 */
function holderOfControls(element, role, children, marks) {
  const name = verdictOfElement(element) > CUT_OFF ? "" : tidied(element.ariaLabel ?? "");
  const isWrapper = role === "menuitem" && children.every((child) => typeof child !== "string" && child.is_operable);
  if (isWrapper && !name && !marks.length) return children;
  return [nodeFor(element, role, { name, marks, children, url: addressOf(element), is_operable: true })];
}

const topOrigin = () => [...location.ancestorOrigins].at(-1) ?? location.origin;
const isAtHome = () => URL.parse(document.baseURI)?.origin === topOrigin();

/**
 * Where a link leads, unless that is nowhere. An address on the top page's own site begins with its path.
 * @param {Element} link
 */
function addressOf(link) {
  const written = link.getAttribute("href");
  if (written === null || written === "#") return undefined;
  if (written.startsWith("#")) return tidied(written);
  if (/^\/[^/\\\s]/.test(written) && remembered(document, "is at home", isAtHome)) return tidied(written);
  const url = URL.parse(written, document.baseURI);
  if (!url || /^(javascript|data|blob):/.test(url.protocol)) return undefined;
  return tidied(url.origin === topOrigin() ? url.pathname + url.search + url.hash : url.href);
}

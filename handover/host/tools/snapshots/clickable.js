// What can be clicked although it has no role. page/listeners.py says which elements have a listener of their
// own. Many pages have one listener for all, so this also goes by signs.

/* global drawnParent, styleOf, nodeFor, tidied, tooltipOf, iconMarks, isSeen, hasWords, takesRoom */
/* exported looksClickable, setActionsApart */

const HANDLERS = /^on(click|dblclick|mousedown)$/;
const OF_A_WORKING_CELL = /^(tabindex|aria-sort|aria-selected)$/;
const DATA_CELL = "[aria-rowindex] [role=gridcell][aria-colindex][tabindex]";
// A pane that scrolls takes the focus too, but has more in it.
const FOCUSED_ALONE = "[tabindex='0']:not(:has(> * > *), [role], pre)";
const NEVER_AN_ACTION = /^(em|mark|sub|sup|time|abbr|bdi|code|kbd|label|td|th|li|tr|dt|dd)$/;
const HOLDS_NO_ACTIONS = /^(h[1-6]|label|table|thead|tbody|tr|ul|ol|dl)$/;
// A few words, such as "Mark as paid", which are neither an address nor a date.
const LIKE_AN_ACTION = /^(?!.*(@|\d[:./-]\d))[\p{L}\p{S}]\S*( \S+){0,3}$/u;

const LONGEST_CLICKABLE = 200;

/** @type {WeakSet<Node>} */
const listening = new WeakSet();
/** @type {WeakSet<Node>} */
const aroundListening = new WeakSet();

Object.assign(globalThis, {
  /** @param {Node[]} nodes */
  noteListeners(nodes) {
    for (const node of nodes) {
      listening.add(node);
      for (let outer = node.parentNode; outer; outer = outer.parentNode) aroundListening.add(outer);
    }
  },
});

/**
 * A large element's listener is there for the things in it.
 * @param {Element} element
 */
const listensForItself = (element) =>
  !aroundListening.has(element) &&
  !element.querySelector("a, button, input, select, textarea, tr, li") &&
  (element.textContent ?? "").trim().length <= LONGEST_CLICKABLE;

/**
 * @param {Element} element
 * @param {string[]} attributes Their names.
 * @param {boolean} isCell
 */
function looksClickable(element, attributes, isCell) {
  const tag = element.localName;
  if (tag === "html" || tag === "body") return false;
  if (tag === "a" && !attributes.includes("name") && element.hasChildNodes()) return true;
  // Every cell of a data grid takes the focus, for the arrow keys. So its row stands for them.
  if (isCell && attributes.includes("aria-colindex") && element.matches(DATA_CELL)) {
    return styleOf(element).cursor === "pointer";
  }
  if (attributes.includes("aria-rowindex") && element.querySelector(DATA_CELL)) return true;
  if (attributes.some((each) => HANDLERS.test(each) || (isCell && OF_A_WORKING_CELL.test(each)))) return true;
  if (listening.has(element) && listensForItself(element)) return true;
  if (attributes.includes("draggable") && element.getAttribute("draggable") === "true") return true;
  if (styleOf(element).cursor !== "pointer") return attributes.includes("tabindex") && element.matches(FOCUSED_ALONE);
  const outer = drawnParent(element);
  return !outer || styleOf(outer).cursor !== "pointer";
}

/**
 * The node for an element that may be one of a row of actions.
 * @param {Element} element
 * @param {Piece[]} pieces
 * @returns {TreeNode | null}
 */
function asAction(element, pieces) {
  const nodes = pieces.filter((piece) => piece && typeof piece !== "string");
  const words = tidied(pieces.filter((piece) => typeof piece === "string").join(""));
  if (nodes.length) {
    const node = /** @type {TreeNode} */ (nodes[0]);
    const text = node.role === "text" ? String(node.children?.[0]) : (node.name ?? "");
    const isAction = node.role === "img" || LIKE_AN_ACTION.test(text) || (node.is_operable && !text);
    return nodes.length === 1 && !words && isAction ? node : null;
  }
  if (words) return LIKE_AN_ACTION.test(words) ? nodeFor(element, "text", { children: [words] }) : null;
  const marks = iconMarks(element);
  const isIcon = (marks.length || element.matches("img, svg")) && takesRoom(element) && isSeen(element);
  return isIcon ? nodeFor(element, "img", { name: tooltipOf(element), marks }) : null;
}

/**
 * "Download" and "Delete" side by side may each have a listener, with no sign of it. With one ref for both, a click
 * that was meant for one would press the other. So each gets its own.
 * @param {Element} outer
 * @param {{ element?: Element, pieces: Piece[] }[]} parts Its children. They are changed in place.
 * @param {boolean} isInItem Whether this is in a table's cell or a list's item.
 */
function setActionsApart(outer, parts, isInItem) {
  if (HOLDS_NO_ACTIONS.test(outer.localName) || outer.childElementCount < 2 || outer instanceof SVGElement) return;
  const said = parts.filter(({ element, pieces }) =>
    element ? !element.matches("br") && element.checkVisibility() : hasWords(String(pieces[0])),
  );
  const actions = said.map(({ element, pieces }) => {
    const node = element && !NEVER_AN_ACTION.test(element.localName) ? asAction(element, pieces) : null;
    return node && (isInItem || node.role !== "img") ? node : null;
  });
  // In a sentence only neighbours count. In a cell, anything may stand between two actions.
  const areSeveral = isInItem && actions.filter((node) => node && !node.is_operable).length > 1;
  actions.forEach((node, at) => {
    if (!node || !(areSeveral || actions[at - 1] || actions[at + 1])) return;
    if (/^(text|img)$/.test(node.role) && outer.closest("td, [role=cell], [role=gridcell]")) node.is_operable = true;
    said[at].pieces = [node];
  });
}

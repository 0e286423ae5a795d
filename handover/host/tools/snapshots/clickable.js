// What can be clicked although it has no role. A page's listeners cannot be seen from here, so this goes by signs.

/* global drawnParent, styleOf, nodeFor, tidy, labelOf, iconOf, isSeen */
/* exported looksClickable, setActionsApart */

const HANDLED = "[onclick], [ondblclick], [onmousedown], [draggable=true], a:not([name], [id]:empty)";
// A few words, such as "Mark as paid", which are neither an address nor a date.
const LIKE_AN_ACTION = /^(?!.*(@|\d[:./-]\d))[\p{L}\p{S}]\S*( \S+){0,3}$/u;

/**
 * @param {Element} element
 * @param {boolean} isCell
 */
function looksClickable(element, isCell) {
  if (element.matches("html, body")) return false;
  if (element.matches(HANDLED) || (isCell && element.matches("[tabindex], [aria-sort], [aria-selected]"))) return true;
  if (styleOf(element).cursor !== "pointer") return element.matches("[tabindex='0']:not(:has(> * > *), [role], pre)");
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
  const words = tidy(pieces.filter((piece) => typeof piece === "string").join(""));
  if (nodes.length) {
    const node = /** @type {TreeNode} */ (nodes[0]);
    const text = node.role === "text" ? String(node.children?.[0]) : (node.name ?? "");
    const isAction = node.role === "img" || LIKE_AN_ACTION.test(text) || (node.is_operable && !text);
    return nodes.length === 1 && !words && isAction ? node : null;
  }
  if (words) return LIKE_AN_ACTION.test(words) ? nodeFor(element, "text", { children: [words] }) : null;
  const icon = iconOf(element);
  const isIcon = (icon || element.matches("img, svg")) && element.checkVisibility() && isSeen(element);
  return isIcon ? nodeFor(element, "img", { name: labelOf(element), marks: icon ? [`icon=${icon}`] : [] }) : null;
}

/**
 * "Download" and "Delete" side by side may each have a listener, with no sign of it. With one ref for both, a click
 * that was meant for one would press the other. So each gets its own.
 * @param {Element} outer
 * @param {{ element?: Element, pieces: Piece[] }[]} parts Its children. They are changed in place.
 * @param {boolean} isInItem Whether this is in a table's cell or a list's item.
 */
function setActionsApart(outer, parts, isInItem) {
  if (outer.childElementCount < 2 || outer.matches("h1, h2, h3, h4, h5, h6, label, svg, svg *")) return;
  const isProse = () => parts.some(({ element, pieces }) => !element && /[\p{L}\p{N}]/u.test(String(pieces[0])));
  if (!isInItem && isProse()) return;
  const actions = parts.flatMap((part) => {
    const mayAct =
      part.element && !part.element.matches("br, b, strong, em, mark, sub, sup, time, label, td, th, li, tr");
    const node = mayAct && asAction(/** @type {Element} */ (part.element), part.pieces);
    return node && (isInItem || node.role === "text" || node.is_operable) ? [{ part, node }] : [];
  });
  if (actions.length < 2) return;
  for (const { part, node } of actions) {
    if (isInItem && /^(text|img)$/.test(node.role) && outer.closest("td, [role=cell], [role=gridcell]"))
      node.is_operable = true;
    part.pieces = [node];
  }
}

// What a page says by where or how it draws a text: a cell's column, an item's number, raised cents, a line through a
// price. Snapshots and read_text both write it out.

/* global CODE_EDITORS, remembered, sightOf, styleOf */
/* exported columnsSkippedBy, numberOf, asDrawn, withStrikesJoined */

const MAX_SKIPPED_COLUMNS = 100; // in a row

/**
 * For each cell of these rows that needs it, how many columns just before it are taken by cells that span.
 * @param {Element[]} rows
 */
function skippedColumnsIn(rows) {
  /** @type {Map<Element, number>} */
  const skipped = new Map();
  /** @type {number[]} */
  const freeFromRow = [];
  const isLaidOut = (/** @type {Element} */ each) => styleOf(each).display.startsWith("table-");
  rows.filter(isLaidOut).forEach((row, at) => {
    let [column, written, room] = [0, 0, MAX_SKIPPED_COLUMNS];
    for (const cell of row.children) {
      if (!(cell instanceof HTMLTableCellElement) || !isLaidOut(cell)) continue;
      while (freeFromRow[column] > at) column++;
      const count = Math.min(column - written, room);
      if (count) skipped.set(cell, count);
      [written, room] = [column + 1, room - count];
      const end = column + Math.min(cell.colSpan, room + 1);
      while (column < end) freeFromRow[column++] = at + (cell.rowSpan || rows.length);
    }
  });
  return skipped;
}

/**
 * How many empty cells keep this one under its heading.
 * @param {Element} cell
 * @returns {number}
 */
function columnsSkippedBy(cell) {
  const row = cell.parentElement;
  const group = row?.parentElement;
  if (!row || !group) return 0;
  const spansRows = remembered("spans rows", group, () => group.querySelector(":scope > tr > [rowspan]"));
  if (!spansRows && !cell.previousElementSibling?.hasAttribute("colspan")) return 0;
  const layOut = () => skippedColumnsIn(spansRows ? [...group.children] : [row]);
  return remembered("skipped columns", spansRows ? group : row, layOut).get(cell) ?? 0;
}

/** @param {HTMLOListElement} list */
function numbersIn(list) {
  const items = [...list.children].filter((each) => styleOf(each).display === "list-item");
  const step = list.reversed ? -1 : 1;
  let number = (list.reversed && !list.hasAttribute("start") ? items.length : list.start) - step;
  const own = (/** @type {Element} */ item) => parseInt(item.getAttribute("value") ?? "");
  return new Map(items.map((item) => [item, (number = Number.isNaN(own(item)) ? number + step : own(item))]));
}

/**
 * Such as "4. ", for an item of a list that shows numbers. Those of lines of code, or in an editor, are no part of it.
 * @param {Element} item
 */
function numberOf(item) {
  const list = item.parentElement;
  if (!(list instanceof HTMLOListElement) || list.isContentEditable || list.closest("pre")) return "";
  if (!styleOf(item).listStyleType.startsWith("decimal")) return "";
  const number = remembered("numbers", list, () => numbersIn(list)).get(item);
  return number === undefined ? "" : `${number}. `;
}

/**
 * The text that this one follows on its line, with nothing between them.
 * @param {Node} node
 */
function textBefore(node) {
  const isInline = (/** @type {Node | null} */ each) => each instanceof Element && styleOf(each).display === "inline";
  while (!node.previousSibling && isInline(node.parentNode)) node = /** @type {Node} */ (node.parentNode);
  let before = node.previousSibling;
  while (before instanceof Comment) before = before.previousSibling;
  while (before && isInline(before)) before = before.lastChild;
  return before instanceof Text ? before : null;
}

/**
 * What keeps two numbers apart that only their size or height tells apart, as in a price with raised cents.
 * @param {Text} node
 */
function signBefore(node) {
  const before = textBefore(node);
  const [own, other] = [node.parentElement, before?.parentElement];
  if (!own || !other || own === other || !/\d$/.test(before?.nodeValue ?? "")) return "";
  const isSetAlike = ["font-size", "vertical-align", "top"].every(
    (property) => styleOf(own).getPropertyValue(property) === styleOf(other).getPropertyValue(property),
  );
  if (isSetAlike) return "";
  const [box, last] = [node, /** @type {Text} */ (before)].map((text) => {
    const range = new Range();
    range.selectNodeContents(text);
    return [...range.getClientRects()].at(text === node ? 0 : -1);
  });
  if (!box || !last) return "";
  return box.height <= last.height && box.top + box.bottom < last.top + last.bottom - 2 ? "^" : " ";
}

/**
 * @param {string} text What the node says.
 * @param {Text} node
 */
function asDrawn(text, node) {
  const element = node.parentElement;
  if (element && sightOf(element).isStruck && /\S/.test(text) && !element.closest(CODE_EDITORS)) {
    const words = text.trim();
    return text.replace(words, () => `[struck: ${words.replaceAll("[", "(").replaceAll("]", ")")}]`);
  }
  return /^[-−]?\d/.test(node.data) ? signBefore(node) + text : text;
}

/**
 * One mark for a struck text that the page has in several pieces.
 * @param {string} text
 */
const withStrikesJoined = (text) =>
  text.replace(/\[struck: [^\]]*\]( *\[struck: [^\]]*\])+/g, (run) => run.replace(/\]( *)\[struck: /g, "$1"));

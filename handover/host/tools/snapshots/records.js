// Tells whether a row still shows the record that it did. A page may fill the same elements with another, as a virtual
// list does when it scrolls. Texts are read masked, and no field's value is read, so this says nothing of a secret.

/* global SECRET_MARK, parentOf, outwardsFrom, shownChildren */
/* exported itemsAround, changedItem */

/**
 * @typedef {object} Item A row, a list item or one of like siblings, as it was when it was read.
 * @property {Element} element
 * @property {string[]} texts
 * @property {string[][]} others The texts of its neighbours.
 * @property {number} listSize
 */

const ITEMS = "tr, li, [role=row], [role=listitem], [role=option], [role=treeitem]";
const NEVER_ITEMS =
  "html, body, main, form, table, tbody, ul, ol, td, th, button, input, select, textarea, label, [role*=cell]";
const NOT_OF_THE_RECORD = "script, style, select, textarea, time, [contenteditable], [role=combobox], [role=timer]";
const [MAX_ITEM_TEXTS, NEIGHBOURS_EACH_WAY] = [80, 10];
const TEXT_BREAK = /[|·•()–—]|[,;:]\s|\s-\s/;
const TIME_AGO = /\b(\d+|an?|a few) ?[a-z]+ ago\b|\bjust now\b/gi;

/**
 * What is worked out once for all the elements of one reading.
 * @type {{ texts: Map<Element, string[]>, items: Map<Element, Item[]> } | null}
 */
let itemCache = null;

function cachedItems() {
  if (!itemCache) queueMicrotask(() => (itemCache = null));
  return (itemCache ??= { texts: new Map(), items: new Map() });
}

/**
 * What an item says, in short pieces. Its buttons come and go, and change their names, so they count only if there
 * are several and it says nothing else. An element that says too much to be one record has none.
 * @param {Element} item
 */
function textsOfItem(item) {
  const [said, onButtons] = /** @type {string[][]} */ ([[], []]);
  /** @type {(node: Node, texts: string[]) => void} */
  const visit = (node, texts) => {
    if (said.length > MAX_ITEM_TEXTS) return;
    if (node instanceof Text) {
      for (const piece of (node.nodeValue ?? "").replace(TIME_AGO, "").split(TEXT_BREAK)) {
        if (/[\p{L}\p{N}]/u.test(piece)) texts.push(piece.trim());
      }
    } else if (node instanceof Element && !node.matches(`${NOT_OF_THE_RECORD}, [${SECRET_MARK}]`)) {
      const into = node.matches("button, [role=button]") ? onButtons : texts;
      for (const child of shownChildren(node)) visit(child, into);
    }
  };
  visit(item, said);
  if (said.length > MAX_ITEM_TEXTS) return [];
  return said.length || onButtons.length < 2 || !item.matches(ITEMS) ? said : onButtons;
}

/** @param {Element} element */
const likenessOf = (element) => `${element.localName} ${element.classList[0]} ${element.firstElementChild?.localName}`;

/** @param {Element} element */
function neighboursOf(element) {
  const found = [];
  for (const way of /** @type {const} */ (["previousElementSibling", "nextElementSibling"])) {
    let each = element[way];
    for (let step = 0; each && step < NEIGHBOURS_EACH_WAY; step++, each = each[way]) {
      if (each.localName === element.localName) found.push(each);
    }
  }
  return found;
}

/**
 * The neighbours of an element that is an item. Null for any other.
 * @param {Element} element
 * @param {boolean} isInItem Its parent is an item.
 */
function fellowsOf(element, isInItem) {
  if (element.matches(ITEMS)) return neighboursOf(element);
  const isPlain = !element.firstElementChild && !element.shadowRoot && (!element.className || element.matches("a"));
  if (isPlain || element.matches(NEVER_ITEMS)) return null;
  const likeness = likenessOf(element);
  const fellows = neighboursOf(element).filter((each) => likenessOf(each) === likeness);
  // What stands side by side in a row is its cells.
  const isCell = isInItem && fellows[0]?.getBoundingClientRect().top === element.getBoundingClientRect().top;
  return fellows.length && !isCell ? fellows : null;
}

/**
 * The items that an element is, or is in, from the innermost.
 * @param {Element} element
 * @returns {Item[]}
 */
function itemsAround(element) {
  const { texts, items } = cachedItems();
  let found = items.get(element);
  if (found) return found;
  const parent = parentOf(element);
  found = parent ? itemsAround(parent) : [];
  const textsOf = (/** @type {Element} */ each) =>
    texts.get(each) ?? texts.set(each, textsOfItem(each)).get(each) ?? [];
  const fellows = fellowsOf(element, found[0]?.element === parent);
  if (fellows && textsOf(element).length) {
    const listSize = element.parentNode?.childElementCount ?? 0;
    found = [{ element, texts: textsOf(element), others: fellows.map(textsOf), listSize }, ...found];
  }
  items.set(element, found);
  return found;
}

/**
 * A record is known by the texts that set it apart from its neighbours, and above all by the first of them.
 * @param {Item} item
 * @param {Element} element What is there now.
 */
function isAnotherRecord({ texts, others }, element) {
  const now = textsOfItem(element);
  if (texts.every((text) => now.includes(text))) return false;
  const holders = (/** @type {string} */ text) => others.filter((each) => each.includes(text)).length;
  const stemOf = (/** @type {string} */ text) => text.replace(/[\d.,]+/g, "");
  const otherStems = new Set(others.flat().map(stemOf));
  // The number in "2 adults" beside "0 children" is a count. That in "Invoice 4" beside "Invoice 5" is a name.
  const isCount = (/** @type {string} */ text) =>
    others.length > 0 && /\p{L}/u.test(text) && !otherStems.has(stemOf(text));
  const isKept = (/** @type {string} */ text) =>
    now.includes(text) || (isCount(text) && now.map(stemOf).includes(stemOf(text)));
  // A row's number stays where it is when the records move up.
  const isPosition = (/** @type {string} */ text) =>
    /^#?\d+\.?$/.test(text) && [-1, 1].some((step) => holders(text.replace(/\d+/, (n) => `${Number(n) + step}`)));
  const own = texts.filter((text) => !holders(text) && !(isPosition(text) && isKept(text)));
  if (!own.length) return !texts.some(isKept) || texts.some((text) => !isKept(text) && holders(text) < others.length);
  const lost = own.filter((text) => !isKept(text)).length;
  if (!isKept(own[0]) && (lost * 2 >= own.length || !others.length)) return true;
  const stillBeside = neighboursOf(element).flatMap(textsOfItem);
  const hasMovedHere = (/** @type {string} */ text) =>
    /\p{L}/u.test(text) && !texts.includes(text) && holders(text) === 1 && !stillBeside.includes(text);
  return lost > 0 && now.some(hasMovedHere);
}

/**
 * The item around an element that now shows another record than it did, if there is one.
 * @param {Element} element
 * @param {Item[]} items What `itemsAround` gave then.
 */
function changedItem(element, items) {
  if (!items.length) return null;
  const around = outwardsFrom(element);
  for (const [level, item] of items.entries()) {
    const inner = items[level - 1];
    // A box around a list says something else when the list loses a row, and is no other record for that.
    if (inner && !item.element.matches(ITEMS) && inner.element.parentNode?.childElementCount !== inner.listSize) break;
    // A page may move one set of buttons from row to row.
    const now = around.includes(item.element) ? item.element : !inner && itemsAround(element)[0]?.element;
    if (now && isAnotherRecord(item, now)) return now;
  }
  return null;
}

// Gives an element an id for as long as it lives, and shows the same record. refs.py turns a document's key and such an
// id into a ref.

/* global changedItem, itemsAround */
/* exported documentKey, elementId, placeOf, stateOfRef */

// Each document numbers its elements from 1, so an id means something only together with this.
const documentKey = crypto.getRandomValues(new Uint32Array(3)).join("-");

const MAX_IDS_EACH = 8;

/** @type {WeakMap<Element, { id: number, items: Item[] }[]>} What each element has stood for, the latest first. */
const elementIds = new WeakMap();
/** @type {Map<number, WeakRef<Element>>} */
const elementsById = new Map();
const collected = new FinalizationRegistry((/** @type {number} */ id) => elementsById.delete(id));
let lastElementId = 0;

/** @param {Element} element */
function elementId(element) {
  const [ids, items] = [elementIds.get(element) ?? [], itemsAround(element)];
  const saysTheSame = (/** @type {Item} */ item, /** @type {number} */ level) =>
    String(item.texts) === String(items[level]?.texts);
  if (!ids.length || (!ids[0].items.every(saysTheSame) && changedItem(element, ids[0].items))) {
    ids.unshift({ id: ++lastElementId, items });
    elementIds.set(element, ids);
    elementsById.set(lastElementId, new WeakRef(element));
    collected.register(element, lastElementId);
    for (const { id } of ids.splice(MAX_IDS_EACH)) elementsById.delete(id);
  }
  ids[0].items = items;
  return ids[0].id;
}

/** @param {Element} element */
const placeOf = (element) => [documentKey, elementId(element)];

/**
 * The element at this place, if the place is in this document and the element is still on the page.
 * @param {string} key
 * @param {number} id
 */
function elementAt(key, id) {
  const element = key === documentKey ? elementsById.get(id)?.deref() : null;
  return element?.isConnected && element.ownerDocument === document ? element : null;
}

/**
 * The code of the selector engine for refs.
 * @param {string} place A key and an id, with an underscore between them.
 */
function elementsAt(place) {
  const [key, id] = place.split("_");
  const element = elementAt(key, Number(id));
  return element ? [element] : [];
}

/**
 * Null if the element has gone. `changed` is the place of the item around it that is another record now.
 * @param {string} key
 * @param {number} id
 */
function stateOfRef(key, id) {
  const element = elementAt(key, id);
  if (!element) return null;
  const items = elementIds.get(element)?.find((each) => each.id === id)?.items ?? [];
  const changed = changedItem(element, items);
  return { is_in_item: items.length > 0, changed: changed && placeOf(changed) };
}

Object.assign(globalThis, { documentKey, placeOf, elementAt, elementsAt, stateOfRef });

// Gives an element an id for as long as it lives. refs.py turns a document's key and such an id into a ref.

/* exported documentKey, elementId, placeOf */

// Each document numbers its elements from 1, so an id means something only together with this.
const documentKey = crypto.getRandomValues(new Uint32Array(3)).join("-");

/** @type {WeakMap<Element, number>} */
const elementIds = new WeakMap();
/** @type {Map<number, WeakRef<Element>>} */
const elementsById = new Map();
const collected = new FinalizationRegistry((/** @type {number} */ id) => elementsById.delete(id));
let lastElementId = 0;

/** @param {Element} element */
function elementId(element) {
  let id = elementIds.get(element);
  if (id === undefined) {
    elementIds.set(element, (id = ++lastElementId));
    elementsById.set(id, new WeakRef(element));
    collected.register(element, id);
  }
  return id;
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

Object.assign(globalThis, { documentKey, placeOf, elementAt, elementsAt });

// The helpers that the rest of the probe uses. The probe is the host's script in every frame of the remote browser.
// It runs in an isolated world, so it shares the DOM with the page, but the page cannot see its variables.

/* global isTextField, allRoots */
/* exported probe, report, listen, targetOf, textOf, idOf, focusedElement, textFields */

// The host calls the methods of this global. The scripts after this one add them.
/** @type {Probe} */
const probe = /** @type {Probe} */ ({});
Object.assign(globalThis, { probe });

/**
 * Sends an event to the host.
 * @param {ReportType} type
 * @param {Record<string, unknown>} details
 */
function report(type, details = {}) {
  globalThis.handoverReport?.(JSON.stringify({ type, ...details }));
}

/** @type {[string, EventListener][]} */
const listeners = [];

/**
 * Listens on the window in the capture phase, so that the page's elements cannot stop the event first.
 * @template {keyof PageEventMap} Type
 * @param {Type} type
 * @param {(event: PageEventMap[Type]) => void} listener
 */
function listen(type, listener) {
  listeners.push([type, /** @type {EventListener} */ (listener)]);
  addEventListener(type, /** @type {EventListener} */ (listener), true);
}

// document.open() removes a window's listeners, and frames that are written that way often hold card fields.
// So add the listeners again whenever the document's children change. Adding one twice has no effect.
new MutationObserver(() => {
  for (const [type, listener] of listeners) addEventListener(type, listener, true);
}).observe(document, { childList: true });

/**
 * An event's real target. For an element in a shadow tree, `event.target` would be the tree's host.
 * @param {Event} event
 */
const targetOf = (event) => event.composedPath()[0];

/** @param {TextField} field */
const textOf = (field) => field.value ?? field.textContent;

/** @type {WeakMap<TextField, string>} */
const fieldIds = new WeakMap();

/**
 * A field's id is random, so that the ids from different frames do not collide.
 * @param {TextField} field
 */
function idOf(field) {
  if (!fieldIds.has(field)) fieldIds.set(field, Math.random().toString(36).slice(2));
  return /** @type {string} */ (fieldIds.get(field));
}

/** The element that has the focus, even inside a shadow tree. */
function focusedElement() {
  let element = document.activeElement;
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  return /** @type {FocusedElement | null} */ (element);
}

function textFields() {
  const all = [...allRoots()].flatMap((root) => [...root.querySelectorAll("input, textarea, [contenteditable]")]);
  return all.filter(isTextField);
}

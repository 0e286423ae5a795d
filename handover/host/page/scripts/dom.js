// The probe runs in every frame, in a world of its own that the page cannot see.

const probe = (globalThis.probe = {});

function report(type, details = {}) {
  globalThis.handoverReport?.(JSON.stringify({ type, ...details }));
}

// document.open() drops a window's listeners, and frames written that way often hold card fields.
const listeners = [];
function on(type, listener) {
  listeners.push([type, listener]);
  addEventListener(type, listener, true);
}
new MutationObserver(() => {
  for (const [type, listener] of listeners) addEventListener(type, listener, true);
}).observe(document, { childList: true });

const targetOf = (event) => event.composedPath()[0];
const valueOf = (field) => field.value ?? field.textContent;

const ids = new WeakMap();
function idOf(field) {
  if (!ids.has(field)) ids.set(field, Math.random().toString(36).slice(2));
  return ids.get(field);
}

function focused() {
  let element = document.activeElement;
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  return element;
}

function* roots(root = document) {
  yield root;
  for (const element of root.querySelectorAll("*")) if (element.shadowRoot) yield* roots(element.shadowRoot);
}

function textFields() {
  const all = [...roots()].flatMap((root) => [...root.querySelectorAll("input, textarea, [contenteditable]")]);
  return all.filter(isTextField);
}

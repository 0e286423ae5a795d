// A light copy of what the page shows, and how the page has come to differ from it. This runs in the tools' world,
// where secrets are masked, so the copy holds none. Nothing here writes to the page.

/* global isSeen */
/* exported copyOf, copies, polled, onRoot, showsNow, refresh, readableIn, within, elementAbove, ANY_FIELD, LIVE */
/* exported LARGE, isOutOfDate, differs */

const ANY_FIELD = "input, textarea, select";
const TICKS = "input[type=checkbox], input[type=radio]";
const LIVE = "[role=alert], [role=status], [role=log], [aria-live]:not([aria-live=off]), output";
const STATES = ["aria-checked", "aria-current", "aria-disabled", "aria-expanded", "aria-invalid", "aria-label"];
STATES.push("aria-pressed", "aria-selected", "aria-sort", "aria-valuenow", "alt", "disabled", "readonly");
// Many widgets show their state only by a class, such as `checked`, `is-active` or `tab--selected`.
const STATE_CLASS = /(?<=^|\s|\bis-|--)(checked|selected|active)(?=\s|$)/g;
const NEVER_SHOWN = /^(script|style|template|head|link|meta|noscript|br|wbr|path)$/;
const STRICTLY = { visibilityProperty: true, opacityProperty: true };

/** @type {WeakMap<Node, Copy>} */
const copies = new WeakMap();
/** @type {Set<Copy>} What can change with no mutation: a field, whatever is or was hidden, and a custom element. */
const polled = new Set();
/** @type {((root: ShadowRoot) => void)[]} */
const onRoot = [];

/**
 * The element that shows this node, through slots and shadow roots.
 * @param {Node} node
 */
function elementAbove(node) {
  const above = /** @type {Element} */ (node).assignedSlot ?? node.parentNode;
  return above instanceof ShadowRoot ? above.host : above instanceof Element ? above : null;
}

/**
 * Whether an element shows, given that the one around it does.
 * @param {Element} element
 */
function showsNow(element) {
  if (!element.checkVisibility(STRICTLY)) {
    // Sites draw their own checkbox or file input over a real one that is transparent.
    if (element.matches(ANY_FIELD)) return element.checkVisibility({ visibilityProperty: true });
    return element.isConnected && getComputedStyle(element).display === "contents";
  }
  const { left, right, top: upper, bottom, width, height } = element.getBoundingClientRect();
  const isFlat = width < 1 || height < 1;
  if (!isFlat && right > 0 && left < innerWidth && bottom + scrollY > 0 && upper !== innerHeight) return true;
  if (element.matches(`html, body, ${ANY_FIELD}, ${LIVE}`)) return true;
  const { overflow, position } = getComputedStyle(element);
  // A panel that is folded up, or a drawer that is pushed off the screen. What is only scrolled away still counts.
  return isFlat ? overflow === "visible" : position !== "fixed" && !(position === "absolute" && right + scrollX <= 0);
}

/** @param {Element} element */
function nodesShownIn(element) {
  if (element instanceof HTMLSelectElement || element instanceof HTMLTextAreaElement) return [];
  if (element.shadowRoot) for (const listener of onRoot) listener(element.shadowRoot);
  const slotted = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  if (slotted.length) return slotted;
  const nodes = [];
  for (let node = (element.shadowRoot ?? element).firstChild; node; node = node.nextSibling) nodes.push(node);
  return element.matches("details:not([open])") ? nodes.filter((node) => node instanceof Element) : nodes;
}

/** @param {Element} element */
function stateOf(element) {
  let state = "";
  for (const key of element.getAttributeNames()) {
    // Tooltip libraries give a label to whatever the pointer passes, but it names only a control or a picture.
    if (key === "aria-label" && !element.matches("a, button, input, select, textarea, svg, [role]")) continue;
    // A form that checks a field as it is left adds aria-invalid="false", which is what it was before.
    if (STATES.includes(key) && element.getAttribute(key) !== "false") state += `${key}=${element.getAttribute(key)};`;
  }
  if (element instanceof HTMLInputElement) state += `${element.type};${element.indeterminate}`;
  if (element instanceof HTMLSelectElement) state += element.textContent;
  return state;
}

/**
 * @param {Element} element
 * @returns {string}
 */
function valueIn(element) {
  // A site that draws its own checkbox may show only the label.
  if (element instanceof HTMLLabelElement && element.control?.matches(TICKS) && !element.control.checkVisibility()) {
    return valueIn(element.control);
  }
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map(({ label }) => label).join();
  if (element instanceof HTMLInputElement && element.matches(TICKS)) return String(element.checked);
  return element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement ? element.value : "";
}

/**
 * Brings one element's copy up to date. It keeps the copies of the children that it still has, and makes the others.
 * @param {Copy} copy
 */
function fillIn(copy) {
  const { element } = copy;
  let text = "";
  copy.children = [];
  [copy.shows, copy.isSeen] = [showsNow(element), true];
  for (const node of copy.shows ? nodesShownIn(element) : []) {
    if (node instanceof Text && node.data.trim()) {
      text += node.nodeValue;
      copy.isSeen &&= isSeen(node);
    }
    if (!(node instanceof Element)) continue;
    text += " ";
    if (NEVER_SHOWN.test(node.localName)) continue;
    const old = copies.get(node);
    copy.children.push(old?.above === copy && !old.isDropped ? old : copyOf(node, copy));
  }
  copy.text = text.replace(/\s+/g, " ").trim();
  copy.state = copy.shows ? stateOf(element) : "";
  copy.classes = [...new Set(element.getAttribute("class")?.match(STATE_CLASS))].sort().join(" ");
  copy.value = copy.shows ? valueIn(element) : "";
  const mayGetARoot = element.localName.includes("-") && !element.shadowRoot;
  if (!copy.shows || mayGetARoot || copy.value || element.matches(ANY_FIELD)) polled.add(copy);
}

/**
 * @param {Element} element
 * @param {Copy | null} above
 * @returns {Copy}
 */
function copyOf(element, above) {
  const depth = above ? above.depth + 1 : 0;
  const blank = { shows: false, text: "", isSeen: true, state: "", classes: "", value: "" };
  const copy = { element, above, depth, ...blank, children: [] };
  copies.set(element, copy);
  fillIn(copy);
  return copy;
}

/**
 * This copy and those in it that show, in the page's order, up to a number.
 * @param {Copy} copy
 */
function within(copy, most = Infinity) {
  const [found, waiting] = [/** @type {Copy[]} */ ([]), [copy]];
  for (let next; found.length < most && (next = waiting.pop());) {
    if (next.shows) found.push(next);
    for (let index = next.children.length; index--;) waiting.push(next.children[index]);
  }
  return found;
}

/**
 * What a person can read in it.
 * @param {Copy} copy
 */
const readableIn = (copy, most = 200) =>
  within(copy, most)
    .flatMap((each) => (each.isSeen && each.text) || [])
    .join(" ");

/**
 * All that a copy says, for comparing it with another.
 * @param {Copy} copy
 * @returns {string}
 */
const readingOf = (copy) =>
  copy.text + copy.state + copy.classes + copy.value + copy.children.map(readingOf).join("\n").trim();

/**
 * A quick test for the copies that are polled.
 * @param {Copy} copy
 */
function isOutOfDate({ element, shows, value }) {
  return showsNow(element) !== shows || (shows && (valueIn(element) !== value || Boolean(element.shadowRoot)));
}

/** @param {Copy} copy */
function drop(copy) {
  copy.isDropped = true;
  polled.delete(copy);
  copy.children.forEach(drop);
}

/**
 * Looks at one element again, and notes how it differs.
 * @param {Copy} copy
 * @param {Differences} found
 */
function refresh(copy, found) {
  while (copy.shows && copy.above && !showsNow(copy.element) && !showsNow(copy.above.element)) copy = copy.above;
  if (copy.isDropped || !copy.element.isConnected) return;
  const old = { ...copy };
  fillIn(copy);
  const [now, before] = [new Set(copy.children), new Set(old.children)];
  const removed = old.children.filter((child) => !now.has(child));
  removed.forEach(drop);
  if (old.shows !== copy.shows) {
    polled.add(copy);
    if (copy.shows) found.added.push(copy);
    else found.removed.push(old);
    return;
  }
  const added = copy.children.filter((child) => !before.has(child));
  const isSorted = !added.length && !removed.length && copy.children.some((child, at) => child !== old.children[at]);
  if (isSorted || differs(old, copy)) found.altered.push({ copy, old, isSorted });
  pairUp(removed, added, copy, found);
}

/**
 * @param {Copy} old
 * @param {Copy} copy
 */
const differs = (old, copy) =>
  old.text !== copy.text || old.state !== copy.state || old.value !== copy.value || old.classes !== copy.classes;

const LARGE = 40; // elements. Anything smaller that is drawn anew with another text is told whole.

/**
 * Many pages throw elements away and make them again. Only what then reads otherwise is new.
 * @param {Copy[]} removed
 * @param {Copy[]} added
 * @param {Copy} above
 * @param {Differences} found
 */
function pairUp(removed, added, above, found) {
  [removed, added] = [removed.filter(({ shows }) => shows), added.filter(({ shows }) => shows)];
  if (!removed.length || !added.length) {
    found.added = found.added.concat(added);
    found.removed = found.removed.concat(removed);
    return;
  }
  const [oldReadings, newReadings] = [removed.map(readingOf), added.map(readingOf)];
  const unpaired = Map.groupBy(removed, (_, at) => oldReadings[at]);
  const fresh = added.filter((_, at) => !unpaired.get(newReadings[at])?.shift());
  const [isFresh, left] = [new Set(fresh), new Set([...unpaired.values()].flat())];
  if (!fresh.length && !left.size && oldReadings.join() !== newReadings.join()) {
    found.altered.push({ copy: above, old: above, isSorted: true });
    return;
  }
  found.redrawn = found.redrawn.concat(added.filter((copy) => !isFresh.has(copy)));
  for (const copy of fresh) {
    const old = within(copy, LARGE).length === LARGE && [...left].slice(0, 3).find((each) => isMuchLike(each, copy));
    if (old && left.delete(old)) {
      if (differs(old, copy)) found.altered.push({ copy, old, isSorted: false });
      pairUp(old.children, copy.children, copy, found);
    } else found.added.push(copy);
  }
  found.removed = found.removed.concat([...left]);
}

/**
 * @param {Copy} old
 * @param {Copy} copy
 */
function isMuchLike(old, copy) {
  if (old.element.localName !== copy.element.localName) return false;
  const [before, now] = [old, copy].map((each) => new Set(within(each).map(({ text }) => text)));
  return [...now].filter((text) => before.has(text)).length > now.size * 0.7;
}

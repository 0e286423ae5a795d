// Watches a document from one call to the next: which elements were touched, what changes by itself, and the messages
// that come and go. findings.js then looks only where this points.

/* global copyOf, copies, polled, onRoot, showsNow, refresh, isOutOfDate, elementAbove, ANY_FIELD, LIVE */
/* global messageAround, isMessage, isSeen, countClosedRoots, IN_PROGRESS, noteTick, isTicker, forgetTicks */
/* global notePointer, forgetPointer, handoverMessage */
/* exported watched, startWatching, stopWatching, differences, forgetCall */

const MOST_TOUCHED = 5000; // With more, every element is looked at.
// A style can hide an element with no mutation. So many elements are checked for that, around those that were touched.
const NEARBY = 400;
const MOST_GLIMPSED = 20;
const EVENTS = "click keydown pointerover pointerdown focusin input paste invalid slotchange";

const watched = {
  /** @type {Copy | null} */
  page: null,
  /** Whether an action is under way. What changes at other times is the page's own doing. */
  isActing: false,
  /** When the last call on this document ended. */
  actedAt: -Infinity,
  /** How many reports the host has taken. */
  reports: 0,
  /** @type {Set<Node>} */
  touched: new Set(),
  /** @type {Set<Node>} Those whose style may have changed, and so that of the elements near them. */
  restyled: new Set(),
  /** @type {Map<Element, string[]>} The messages that were written, with each text that they have shown. */
  glimpsed: new Map(),
  /** @type {Map<Element, string>} The fields that got input, with the value that it gave them. */
  edited: new Map(),
  /** @type {Set<HTMLInputElement>} */
  invalid: new Set(),
  wasClicked: false,
  /** @type {Element | null} The element that a key has moved the focus to. */
  focus: null,
  wasKeyPressed: false,
  /** @type {(() => void) | null} */
  onMutation: null,
};
let closedRootsSeen = 0;
let watching = new AbortController();
/** @type {WeakSet<Node>} */
let watchedRoots = new WeakSet();

const mutations = new MutationObserver(noteMutations);

/** @param {MutationRecord[]} records */
function noteMutations(records) {
  /** @type {Set<Node>} */
  const rewritten = new Set();
  /** @type {Set<Node>} */
  const arrivals = new Set();
  for (const { type, target, addedNodes } of records) {
    if (watched.touched.size > MOST_TOUCHED) break;
    const node = target instanceof ShadowRoot ? target.host : target instanceof Text ? elementAbove(target) : target;
    if (!node) continue;
    watched.touched.add(node);
    (type === "attributes" ? watched.restyled : rewritten).add(node);
    for (const added of addedNodes.length ? addedNodes : type === "childList" ? [] : [node]) arrivals.add(added);
  }
  rewritten.forEach(noteTick);
  for (const node of [...arrivals].slice(0, MOST_GLIMPSED)) glimpseNear(node, rewritten);
  if (records.length) watched.onMutation?.();
}

/**
 * @param {Node} node
 * @param {Set<Node>} rewritten
 */
function glimpseNear(node, rewritten) {
  if (!node.isConnected) return;
  const isNew = rewritten.has(node) || rewritten.has(elementAbove(node) ?? node);
  const around = messageAround(node);
  // Where messages are stacked in one live region, only the one that has come is news.
  if (around && isNew) glimpse(node instanceof Element && around.matches(LIVE) && !rewritten.has(node) ? node : around);
  else if (around && !copies.get(around)?.shows) glimpse(around);
  else if (isNew && node instanceof Element && node.childElementCount < 5 && (node.textContent ?? "").length < 300) {
    const inside = [...node.querySelectorAll("*")].find(isMessage);
    if (inside || getComputedStyle(node).position === "fixed") glimpse(inside ?? node);
  }
}

/**
 * Notes a message's text as soon as it shows, since it may be gone before the call ends.
 * @param {Element} element
 */
function glimpse(element, frames = 30) {
  if (!watched.page || !element.isConnected) return;
  const text = visibleWords(element);
  if (!text && frames) requestAnimationFrame(() => glimpse(element, frames - 1));
  const texts = watched.glimpsed.get(element) ?? [];
  if (!text || texts.includes(text) || watched.glimpsed.size >= MOST_GLIMPSED) return;
  watched.glimpsed.set(element, [...texts.slice(-2), text]);
  // The document itself may be gone by then, so the host is told at once.
  if (!IN_PROGRESS.test(text) && !isTicker(element)) handoverMessage(JSON.stringify([watched.reports, text]));
}

/**
 * @param {Node} node
 * @returns {string}
 */
function visibleWords(node) {
  if (node instanceof Text) return (node.data.trim() && isSeen(node) && node.nodeValue) || "";
  if (!(node instanceof Element) || !showsNow(node) || node.matches("button, select, textarea")) return "";
  const nodes = node instanceof HTMLSlotElement ? node.assignedNodes() : (node.shadowRoot ?? node).childNodes;
  return [...nodes].map(visibleWords).join(" ").replace(/\s+/g, " ").trim();
}

/** @param {Event} event */
function noteEvent(event) {
  const target = event.composedPath()[0];
  if (!(target instanceof Element)) return;
  const field = /** @type {HTMLInputElement} */ (target);
  if (watched.restyled.size < MOST_TOUCHED) watched.restyled.add(target);
  if (event.type.startsWith("pointer")) notePointer(event.type, target);
  if (event.type === "click") watched.wasClicked = true;
  if (event.type === "keydown") watched.wasKeyPressed = true;
  if (event.type === "focusin" && watched.wasKeyPressed) watched.focus = target;
  if (event.type === "invalid") watched.invalid.add(field);
  if (event.type === "slotchange") watched.touched.add(target);
  if (/^(input|paste)$/.test(event.type) && (event.isTrusted || !watched.edited.has(field))) {
    watched.edited.set(field, target.matches(ANY_FIELD) ? field.value : "");
  }
}

/** @param {Document | ShadowRoot} root */
function watchRoot(root) {
  if (watchedRoots.has(root)) return;
  watchedRoots.add(root);
  mutations.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
  for (const type of EVENTS.split(" ")) {
    (root === document ? window : root).addEventListener(type, noteEvent, { capture: true, signal: watching.signal });
  }
}
onRoot.push(watchRoot);

function forgetCall() {
  for (const each of [watched.glimpsed, watched.edited, watched.invalid]) each.clear();
  [watched.wasClicked, watched.wasKeyPressed, watched.focus] = [false, false, null];
  forgetPointer();
}

function stopWatching() {
  mutations.disconnect();
  watching.abort();
  [watching, watchedRoots, watched.page] = [new AbortController(), new WeakSet(), null];
  forgetTicks();
  for (const each of [polled, watched.touched, watched.restyled]) each.clear();
  forgetCall();
}

function startWatching() {
  stopWatching();
  watchRoot(document);
  closedRootsSeen = countClosedRoots();
  watched.page = copyOf(document.documentElement, null);
  return watched.page;
}

/**
 * The copy of this node, or else of the nearest element around it that has one.
 * @param {Node | null} node
 */
function copyAround(node) {
  for (; node; node = elementAbove(node)) {
    const copy = copies.get(node);
    if (copy && !copy.isDropped) return copy;
  }
  return null;
}

/**
 * Those that no longer show, or have a new shadow root, among a number of the elements under these, level by level.
 * @param {Copy[]} starts
 * @param {number} most
 */
function hiddenUnder(starts, most) {
  const reached = new Set(starts);
  /** @type {Copy[]} */
  const hidden = [];
  for (const copy of reached) {
    const hasNewRoot = copy.element.shadowRoot && !watchedRoots.has(copy.element.shadowRoot);
    if (copy.shows && (hasNewRoot || !showsNow(copy.element))) hidden.push(copy);
    else for (const child of copy.children.slice(0, Math.max(0, most - reached.size))) reached.add(child);
  }
  return hidden;
}

/**
 * Brings the copy up to date, and adds to `found` how it differed. `everywhere` leaves no element unchecked.
 * @param {Differences} found
 */
function differences(found, everywhere = false) {
  noteMutations(mutations.takeRecords());
  const page = /** @type {Copy} */ (watched.page);
  const suspects = new Set([...polled].filter(isOutOfDate));
  /** @param {Copy} copy */
  function suspectAll(copy) {
    suspects.add(copy);
    copy.children.forEach(suspectAll);
  }
  // Nothing says where a closed shadow root is that the host has revealed since.
  if (watched.touched.size > MOST_TOUCHED || countClosedRoots() > closedRootsSeen) suspectAll(page);
  closedRootsSeen = countClosedRoots();
  for (const node of watched.touched) {
    const copy = node.isConnected && copyAround(node);
    if (copy) suspects.add(copy);
    // The children of a shadow root's host are shown by its slots.
    for (const slot of /** @type {Element} */ (node).shadowRoot?.querySelectorAll("slot") ?? []) {
      suspects.add(copyAround(slot) ?? page);
    }
  }
  const near = [...watched.restyled].flatMap((node) => copyAround(node) ?? []).map((copy) => copy.above ?? copy);
  for (const each of [watched.touched, watched.restyled]) each.clear();
  for (const copy of [...suspects].sort((a, b) => a.depth - b.depth)) refresh(copy, found);
  const starts = near.filter((copy) => !copy.isDropped);
  const hidden = everywhere ? hiddenUnder([page], Infinity) : hiddenUnder([...starts, page], NEARBY);
  for (const copy of hidden) refresh(copy, found);
  // A style that hides one row of a long list may hide any other.
  for (const list of new Set(hidden.map((copy) => copy.above))) {
    for (const copy of list?.children.filter(isOutOfDate) ?? []) refresh(copy, found);
  }
}

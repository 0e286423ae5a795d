// Finds the copies that a page makes of a secret: in its text, in attributes, and in other fields. It says how each of
// those places is to be shown to the agent. This runs in the probe and in the tools' world, and secrets.py tells both.
//
// To hide whatever equals a secret would tell the agent when it has guessed one. So a secret that the agent has itself
// given to the page is no longer looked for, and the places that held it before then stay hidden by being "frozen".

/* global SECRET_MARK, isSecret, isTextField */
/* exported MASK, known, onSecrets, hideIn, shownText, shownAttribute, shownValue, rawValue, hiddenPlaces, remembered */
/* exported allRoots, noteEdit, hasKnownASecret, forgetPage */

const MASK = "[hidden]";
// A password such as "secret" is also the name of its field, which is no copy of it.
const NAMING_ATTRIBUTES = /^(id|class|name|type|for|role|autocomplete)$/;

/** @type {KnownSecrets} */
const known = { patterns: [], is_guarded: false, is_stored: false };
/** @type {(() => void)[]} */
const onSecrets = [];
/** @type {RegExp | null} */
let anySecret = null;
let hasKnownASecret = false;

/** @type {Map<unknown, Map<unknown, any>>} */
const memory = new Map();

/**
 * Works something out once for as long as the page cannot have changed, which is until this script returns.
 * @template T
 * @param {unknown} subject
 * @param {unknown} question
 * @param {() => T} answer
 * @returns {T}
 */
function remembered(subject, question, answer) {
  if (!memory.size) queueMicrotask(() => memory.clear());
  let answers = memory.get(subject);
  if (!answers) memory.set(subject, (answers = new Map()));
  let found = answers.get(question);
  if (found === undefined) answers.set(question, (found = answer()));
  return found;
}

/** For a script that has changed the page, or that runs in the middle of the page's own. */
const forgetPage = () => memory.clear();

// The tools' world replaces these getters after this file has run.
const [inputValue, textAreaValue] = [HTMLInputElement, HTMLTextAreaElement].map(
  ({ prototype }) => /** @type {() => string} */ (Object.getOwnPropertyDescriptor(prototype, "value")?.get),
);

/**
 * The value of an input or a textarea. Any other element has none.
 * @param {EventTarget} field
 */
function rawValue(field) {
  if (field instanceof HTMLInputElement) return inputValue.call(field);
  return field instanceof HTMLTextAreaElement ? textAreaValue.call(field) : "";
}

/** @param {string} text */
const hideIn = (text) => (anySecret ? text.replace(anySecret, MASK) : text);

/**
 * The document and every shadow root in it that is open, or that the host has revealed.
 * @param {Document | ShadowRoot} root
 * @returns {Generator<Document | ShadowRoot>}
 */
function* allRoots(root = document) {
  yield root;
  for (const element of root.querySelectorAll("*")) if (element.shadowRoot) yield* allRoots(element.shadowRoot);
}

/**
 * @param {Node} root
 * @returns {Generator<Text | Element>}
 */
function* nodesIn(root) {
  const nodes = document.createTreeWalker(root, NodeFilter.SHOW_TEXT | NodeFilter.SHOW_ELEMENT);
  while (nodes.nextNode()) yield /** @type {Text | Element} */ (nodes.currentNode);
}

// 1. How a place is shown

/** @type {WeakMap<Node, Map<string, { raw: string, shown: string }>>} By attribute, or by "" for a text or a value. */
const frozen = new WeakMap();

/**
 * How this place was shown when it was frozen, if it has not changed since.
 * @param {Node} node
 * @param {string} key
 * @param {string} raw
 */
function asFrozen(node, key, raw) {
  const place = frozen.get(node)?.get(key);
  return place?.raw === raw ? place.shown : undefined;
}

/**
 * The text nodes that each have a part of a secret, as when a page draws a box for each character.
 * @param {Node} root
 * @param {RegExp} pattern
 */
function partsIn(root, pattern) {
  const pieces = [];
  let all = "";
  for (const node of nodesIn(root)) {
    if (!(node instanceof Text)) continue;
    const text = node.data === " " ? "" : node.data.replace(/^\s*\n\s*|\s*\n\s*$/g, "");
    if (text) pieces.push({ node, start: all.length, end: all.length + text.length });
    all += text;
  }
  /** @type {Set<Text>} */
  const parts = new Set();
  for (const { index, 0: match } of all.matchAll(pattern)) {
    const touched = pieces.filter(({ start, end }) => start < index + match.length && end > index);
    if (touched.length > 1) for (const { node } of touched) parts.add(node);
  }
  return parts;
}

/** @param {Text} node */
function shownText(node) {
  const [raw, pattern] = [node.data, anySecret];
  // An editable region has no value. What was typed in it is in its text nodes.
  if (raw && node.parentElement?.closest(`[${SECRET_MARK}]`)) return MASK;
  const before = asFrozen(node, "", raw);
  if (before !== undefined || !pattern) return before ?? raw;
  const root = node.getRootNode();
  return remembered(root, "parts", () => partsIn(root, pattern)).has(node) ? MASK : hideIn(raw);
}

/**
 * @param {Element} element
 * @param {string} name
 * @param {string} raw
 */
function shownAttribute(element, name, raw) {
  if (raw && name === "value" && isSecret(element)) return MASK;
  if (!hasKnownASecret) return raw;
  const before = asFrozen(element, name, raw);
  if (before !== undefined || !anySecret) return before ?? raw;
  const isNaming = NAMING_ATTRIBUTES.test(name);
  return raw.replace(anySecret, (match) => (isNaming && /^[a-z]+$/i.test(match) ? match : MASK));
}

/** @param {Element} field */
function shownValue(field) {
  const raw = rawValue(field);
  return raw && isSecret(field) ? MASK : (asFrozen(field, "", raw) ?? hideIn(raw));
}

/**
 * Each text and attribute under this root that is not shown as it is.
 * @param {Node} root
 * @returns {Generator<Text | Attr>}
 */
function* hiddenPlaces(root) {
  for (const node of nodesIn(root)) {
    if (node instanceof Text) {
      if (shownText(node) !== node.data) yield node;
      continue;
    }
    for (const name of node.getAttributeNames()) {
      const attribute = node.getAttributeNode(name);
      if (attribute && shownAttribute(node, name, attribute.value) !== attribute.value) yield attribute;
    }
  }
}

// 2. What is known

/**
 * Makes every place go on showing as it does now, until the page changes it.
 * @param {EventTarget} [except] A field whose value is left out.
 */
function freeze(except) {
  forgetPage();
  for (const root of allRoots()) {
    for (const node of nodesIn(root)) {
      const places = new Map();
      if (node instanceof Text) places.set("", { raw: node.data, shown: shownText(node) });
      else {
        for (const { name, value } of node.attributes) {
          places.set(name, { raw: value, shown: shownAttribute(node, name, value) });
        }
        if (rawValue(node) && node !== except) places.set("", { raw: rawValue(node), shown: shownValue(node) });
      }
      if (places.size) frozen.set(node, places);
    }
  }
}

/** @param {Partial<KnownSecrets>} news */
function setSecrets(news) {
  Object.assign(known, news);
  anySecret = known.patterns.length ? new RegExp(known.patterns.join("|"), "g") : null;
  hasKnownASecret ||= Boolean(anySecret);
  forgetPage();
  for (const listener of onSecrets) listener();
}

// 3. A secret that the agent puts together key by key

/** @type {EventTarget | null} The field that is being edited, if it had nothing hidden in it before. */
let plainField = null;

/** @param {TextField} field */
const wholeText = (field) =>
  rawValue(field) || [...nodesIn(field)].map((node) => ("data" in node ? node.data : "")).join("");

/**
 * Hears `beforeinput` and `input`. Returns the field's text, if the agent has just completed a secret in it.
 * @param {Event} event
 */
function noteEdit(event) {
  const field = event.composedPath()[0];
  if (!anySecret || !known.is_guarded || known.is_stored || !event.isTrusted || !isTextField(field)) return "";
  const text = wholeText(field);
  const holdsOne = hideIn(text) !== text;
  if (event.type === "beforeinput") plainField = holdsOne ? null : field;
  if (event.type === "beforeinput" || plainField !== field || !holdsOne) return "";
  freeze(field);
  for (const node of nodesIn(field)) frozen.delete(node);
  setSecrets({ patterns: known.patterns.filter((pattern) => !new RegExp(pattern).test(text)) });
  return text;
}

Object.assign(globalThis, { setSecrets, freezeSecrets: () => freeze() });

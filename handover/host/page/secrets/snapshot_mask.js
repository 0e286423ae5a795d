// Hides secrets from what Playwright reads: its snapshots, and its selectors for text, roles and labels.
//
// This runs in the isolated world where Playwright does that. That world has its own DOM prototypes, so replacing
// their getters does not affect the page. copies.js says what each of them is to give instead.

/* global hideIn, known, noteEdit, shownAttribute, shownText, shownValue */

/**
 * @template {Node} T
 * @param {T} prototype
 * @param {keyof T} property
 * @param {(node: T, raw: string) => string} shown
 */
function maskGetter(prototype, property, shown) {
  const { get, set } = /** @type {Required<PropertyDescriptor>} */ (
    Object.getOwnPropertyDescriptor(prototype, property)
  );
  Object.defineProperty(prototype, property, {
    set,
    /** @this {T} */
    get() {
      const raw = get.call(this);
      return raw && shown(this, raw);
    },
  });
}

/**
 * @param {Node} node
 * @param {string} raw
 */
function shownContent(node, raw) {
  if (node instanceof Text) return shownText(node);
  // The tools' own answers are passed in an element that is not in the page. See elements.js.
  if (!(node instanceof Element) || !node.isConnected) return raw;
  const texts = document.createTreeWalker(node, NodeFilter.SHOW_TEXT);
  let shown = "";
  while (texts.nextNode()) shown += shownText(/** @type {Text} */ (texts.currentNode));
  return shown;
}

/**
 * For a property that gives an option's attribute, or its text if it has no such attribute.
 * @param {string} name
 */
const shownOfOption = (name) => (/** @type {HTMLOptionElement} */ option, /** @type {string} */ raw) => {
  const attribute = option.getAttribute(name);
  if (attribute) return attribute;
  const texts = [...option.childNodes].filter((node) => node instanceof Text);
  return texts.some((node) => shownText(node) !== node.data) ? shownContent(option, raw).trim() : raw;
};

maskGetter(HTMLInputElement.prototype, "value", shownValue);
maskGetter(HTMLTextAreaElement.prototype, "value", shownValue);
maskGetter(Node.prototype, "nodeValue", shownContent);
maskGetter(Node.prototype, "textContent", shownContent);
maskGetter(Element.prototype, "ariaLabel", (element, raw) => shownAttribute(element, "aria-label", raw));
maskGetter(HTMLOptionElement.prototype, "label", shownOfOption("label"));
maskGetter(HTMLOptionElement.prototype, "value", shownOfOption("value"));

const { getAttribute: rawAttribute } = Element.prototype;
/** @param {string} attribute */
Element.prototype.getAttribute = function (attribute) {
  const raw = rawAttribute.call(this, attribute);
  return raw && shownAttribute(this, String(attribute).toLowerCase(), raw);
};

// A style such as `content: attr(value)` makes an attribute a part of an element's name.
const rawStyle = getComputedStyle;
/** @type {typeof getComputedStyle} */
globalThis.getComputedStyle = (element, pseudo) => {
  const style = rawStyle(element, pseudo);
  if (!pseudo || !known.patterns.length || hideIn(style.content) === style.content) return style;
  const masked = { display: style.display, visibility: style.visibility, content: hideIn(style.content) };
  return /** @type {CSSStyleDeclaration} */ (masked);
};

for (const type of ["beforeinput", "input"]) addEventListener(type, noteEdit, true);

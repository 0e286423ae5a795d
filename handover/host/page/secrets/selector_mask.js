// Hides secrets from CSS and XPath selectors. The browser matches those itself, so no getter of snapshot_mask.js is
// asked, and `[value^="a"]` would read a password one letter at a time.

/* global hasKnownASecret, hiddenPlaces, remembered, shownAttribute, shownText */

// 1. CSS. A test of an attribute is never true of an element in which that attribute is hidden.

const NOTHING = ":not(*)";
// As the browser spells them. One that is only a part of a string is taken too, so that no quoting can hide a real one.
const ATTRIBUTE_TEST = /\[(?:\*?\|)?((?:[^\s"'=~|^$*[\]\\]|\\[\da-f]+ |\\.)+)[~|^$*]?=|[#.]/g;
const { querySelectorAll: findInFragment } = DocumentFragment.prototype;
const { querySelectorAll: findInDocument } = Document.prototype;

/**
 * A selector without the escapes, comments and spaces that it may have been written with.
 * @param {string} selector
 */
function spelledPlainly(selector) {
  findInFragment.call(document.createDocumentFragment(), selector); // This throws if it is not a selector.
  const sheet = new CSSStyleSheet();
  sheet.insertRule(`${NOTHING} {}`);
  const rule = /** @type {CSSStyleRule} */ (sheet.cssRules[0]);
  rule.selectorText = selector;
  return rule.selectorText;
}

/**
 * A selector for this element alone, in its own tree.
 * @param {Element} element
 * @returns {string}
 */
function pathTo(element) {
  const place = `:nth-child(${[...(element.parentNode?.children ?? [element])].indexOf(element) + 1})`;
  return element.parentElement ? `${pathTo(element.parentElement)} > ${place}` : `:not(* > *)${place}`;
}

/**
 * What to put before a test of this attribute.
 * @param {Node} root
 * @param {string} name As it is written in a selector.
 */
function exceptWhereHidden(root, name) {
  if (!(root instanceof Document || root instanceof DocumentFragment)) return "";
  const having = (root instanceof Document ? findInDocument : findInFragment).call(root, `[*|${name}]`);
  const hidden = [...having].filter((element) =>
    [...element.attributes].some(
      (each) =>
        CSS.escape(each.localName).toLowerCase() === name.toLowerCase() &&
        shownAttribute(element, each.name, each.value) !== each.value,
    ),
  );
  return hidden.length ? `:not(${hidden.map(pathTo).join(", ")})` : "";
}

/**
 * @param {Node} root
 * @param {string} selector
 */
function withoutHiddenAttributes(root, selector) {
  const plain = spelledPlainly(selector);
  if (/:host(-context)?\(/.test(plain)) return NOTHING; // These test the elements of another tree.
  return plain.replace(ATTRIBUTE_TEST, (test, attribute) => {
    const name = attribute ?? (test === "#" ? "id" : "class");
    // Until a secret has been typed, only a secret field's own value can be hidden.
    if (!hasKnownASecret && name.toLowerCase() !== "value") return test;
    return remembered(root, `[${name}]`, () => exceptWhereHidden(root, name)) + test;
  });
}

for (const [prototype, method] of /** @type {[any, string][]} */ ([
  [Element.prototype, "matches"],
  [Element.prototype, "querySelectorAll"],
  [Document.prototype, "querySelectorAll"],
  [DocumentFragment.prototype, "querySelectorAll"],
])) {
  prototype[method] = new Proxy(prototype[method], {
    apply(original, node, [selector]) {
      if (!/[=#.]/.test(selector)) return original.call(node, selector);
      const root = node.getRootNode();
      const masked = remembered(root, `css ${selector}`, () => withoutHiddenAttributes(root, selector));
      return original.call(node, masked);
    },
  });
}

// 2. XPath, which can compare any text with any other. It is given a copy of the tree that has no secret in it.

/**
 * @param {Node} original
 * @param {Document} inert A document in which nothing loads or runs.
 * @param {Map<Node, Node>} twins This gets each node's copy, and each copy's node.
 */
function maskedCopy(original, inert, twins) {
  /** @type {Node} */
  let copy = inert;
  if (original instanceof Text) copy = inert.createTextNode(shownText(original));
  else if (original instanceof Comment) copy = inert.createComment("");
  else if (original instanceof ShadowRoot) copy = inert.createDocumentFragment();
  else if (!(original instanceof Document)) copy = inert.importNode(original);
  if (original instanceof Element && copy instanceof Element) {
    for (const attribute of copy.attributes) {
      const shown = shownAttribute(original, attribute.name, attribute.value);
      if (shown !== attribute.value) attribute.value = shown;
    }
  }
  twins.set(original, copy).set(copy, original);
  for (const child of original.childNodes) copy.appendChild(maskedCopy(child, inert, twins));
  return copy;
}

Document.prototype.evaluate = new Proxy(Document.prototype.evaluate, {
  apply(original, self, [path, context, ...rest]) {
    const root = context.getRootNode();
    const hidesNothing = () => !hasKnownASecret && [root, document].every((each) => hiddenPlaces(each).next().done);
    if (remembered(root, "hides nothing", hidesNothing)) return original.call(self, path, context, ...rest);
    const { inert, twins } = remembered(root, "copy", () => {
      const copy = { inert: /** @type {Document} */ (document.cloneNode()), twins: new Map() };
      maskedCopy(root, copy.inert, copy.twins);
      return copy;
    });
    const found = original.call(inert, path, twins.get(context), ...rest);
    // Playwright asks for nothing else, and passes over whatever is not an element.
    return {
      iterateNext() {
        const node = found.iterateNext();
        return twins.get(node) ?? node;
      },
    };
  },
});

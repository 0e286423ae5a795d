// What fields and buttons are called: by their labels, which are for people, and by their names in the markup.

/* global wordsOf, says, oncePerLook, ancestorsOf */
/* exported labelsOf, labelOf, markupWords, isCalled, textIn, isRequired */

const FIELDS = "input:not([type=hidden], [type=checkbox], [type=radio]), select, textarea";
const NO_CAPTION = "a[href], button, select, textarea, script, style, h1, h2, h3, [role=button], [role=alert]";
const LONGEST_CAPTION = 120;
const FURTHEST_CAPTION = 4; // in elements around the field

/**
 * A form's own properties may be hidden by fields of those names.
 * @param {Element} element
 * @param {string[]} names
 */
const attributesOf = (element, ...names) => names.map((name) => Element.prototype.getAttribute.call(element, name));

/**
 * The text of a node, but for that of its links and buttons.
 * @param {Node} node
 * @returns {string}
 */
function captionIn(node) {
  if (node instanceof Text) return node.data;
  if (!(node instanceof HTMLElement) || node.matches(NO_CAPTION) || !node.checkVisibility()) return "";
  return [...node.childNodes].map(captionIn).join(" ");
}

/** @param {Node} node */
const holdsAField = (node) =>
  node instanceof Element &&
  [node, ...node.querySelectorAll(FIELDS)].some((it) => it.matches(FIELDS) && it.checkVisibility());

/**
 * What stands for a label where there is none: the nearest text before the field, or else one that floats in its box.
 * @param {HTMLElement} field
 */
function captionOf(field) {
  for (const around of [field, ...ancestorsOf(field)].slice(0, FURTHEST_CAPTION)) {
    const siblings = [...(around.parentNode?.childNodes ?? [])];
    const isAlone = !siblings.some((node) => node !== around && holdsAField(node));
    const [before, after] = [siblings.slice(0, siblings.indexOf(around)), siblings.slice(siblings.indexOf(around) + 1)];
    const near = [...before.slice(before.findLastIndex(holdsAField) + 1).reverse(), ...(isAlone ? after : [])];
    for (const node of near) {
      if (node instanceof HTMLLabelElement && node.control && !node.control.checkVisibility()) continue;
      const text = captionIn(node).replace(/\s+/g, " ");
      if (/\p{L}/u.test(text)) return text.length > LONGEST_CAPTION ? "" : text;
    }
    if (!isAlone) break;
  }
  return "";
}

/** Each text that a person may know a field by, as it is written. */
const labelsOf = oncePerLook((/** @type {FormField} */ field) => {
  const root = /** @type {Document | ShadowRoot} */ (field.getRootNode());
  const referred = (field.getAttribute("aria-labelledby") ?? "").split(" ").map((id) => root.getElementById(id));
  const elements = [...(field.labels ?? []), ...referred].map((each) => each && (captionIn(each) || each.textContent));
  const hosts = root instanceof ShadowRoot ? attributesOf(root.host, "label") : [];
  const given = [...elements, ...hosts, ...attributesOf(field, "aria-label", "placeholder")];
  const texts = given.some((text) => /\p{L}/u.test(text ?? "")) ? given : [captionOf(field), field.title];
  return /** @type {string[]} */ (texts.filter((text) => text?.trim()));
});

/** @param {HTMLElement & { value?: string }} button */
function buttonText(button) {
  const root = button.getRootNode();
  const slotted = root instanceof ShadowRoot && button.querySelector("slot") ? root.host.textContent : "";
  const own = button instanceof HTMLInputElement ? button.alt || button.value : button.innerText || slotted;
  const others = [own, button.ariaLabel, button.title, button.querySelector("img")?.alt];
  return others.find((text) => /\p{L}/u.test(text ?? ""));
}

/** The words that a person reads on a field or a button. */
const labelOf = oncePerLook((/** @type {HTMLElement} */ element) => {
  const isField = element.matches(FIELDS) && !element.matches("[type=submit], [type=button], [type=image]");
  return isField ? wordsOf(...labelsOf(/** @type {FormField} */ (element))) : wordsOf(buttonText(element));
});

/** The words that its programmer chose. */
const markupWords = oncePerLook((/** @type {Element} */ element) => {
  if (element instanceof HTMLFormElement) {
    const [action, ...names] = attributesOf(element, "action", "name", "id", "class", "aria-label");
    return wordsOf(URL.parse(action ?? "", "https://host")?.pathname, ...names);
  }
  const isField = element.matches(FIELDS) && !element.matches("[type=submit], [type=button], [type=image]");
  const more = isField ? ["formcontrolname"] : ["class", "data-testid"];
  const picture = (element.querySelector("img") ?? element).getAttribute("src")?.split("/").at(-1)?.slice(0, 100);
  return wordsOf(...attributesOf(element, "name", "id", ...more), picture);
});

/**
 * @param {HTMLElement} element
 * @param {string[]} categories
 */
const isCalled = (element, ...categories) =>
  categories.some((category) => says(category, labelOf(element)) || says(category, markupWords(element)));

const textIn = oncePerLook((/** @type {HTMLElement} */ element) => {
  const parts = [element, ...(element.shadowRoot?.children ?? [])].filter((each) => each instanceof HTMLElement);
  return wordsOf(...parts.map((each) => (each.checkVisibility() ? String(each.innerText).slice(0, 2000) : "")));
});

/** @param {FormField} field */
const isRequired = (field) =>
  field.required || field.ariaRequired === "true" || labelsOf(field).some((text) => /\*\s*:?\s*$/.test(text));

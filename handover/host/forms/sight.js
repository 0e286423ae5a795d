// What a person would see of the page, and in which order. page.py joins the scripts of this folder.

/* global allRoots, wordsOf */
/* exported beginLook, oncePerLook, everywhere, isBefore, ancestorsOf, isInside, formOf */
/* exported isInSight, isCovered, isShutOff, pageWords */

// Anything fainter, or smaller in pixels, is not meant to be seen.
const LEAST_OPACITY = 0.1;
const LEAST_SIZE = 4;
const MOST_TEXT = 20_000;

/** @type {Map<Function, Map<unknown, unknown>>} */
const answers = new Map();

const beginLook = () => answers.clear();

/**
 * The page cannot change in the middle of a look, so an answer holds until the next one begins.
 * @template {(about?: any) => any} Question
 * @param {Question} question
 * @returns {Question}
 */
function oncePerLook(question) {
  return /** @type {Question} */ (
    (about) => {
      const known = answers.get(question) ?? new Map();
      answers.set(question, known);
      if (!known.has(about)) known.set(about, question(about));
      return known.get(about);
    }
  );
}

/** The number of each element, in reading order. A shadow tree stands where its host does. */
const positions = oncePerLook(() => {
  /** @type {Map<Element, number>} */
  const found = new Map();
  /** @param {Document | ShadowRoot} root */
  const add = (root) => {
    for (const element of root.querySelectorAll("*")) {
      found.set(element, found.size);
      if (element.shadowRoot) add(element.shadowRoot);
    }
  };
  add(document);
  return found;
});

/**
 * @param {Element} one
 * @param {Element} other
 */
const isBefore = (one, other) => (positions().get(one) ?? 0) < (positions().get(other) ?? 0);

const roots = oncePerLook(() => [...allRoots()]);

const everywhere = oncePerLook((/** @type {string} */ selector) => {
  const found = roots().flatMap((root) => /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]));
  return roots().length > 1 ? found.sort((one, other) => (isBefore(one, other) ? -1 : 1)) : found;
});

/** @type {(element: Element) => HTMLElement[]} The nearest first, and on through shadow trees. */
const ancestorsOf = oncePerLook((/** @type {Element} */ element) => {
  const parent = element.parentNode instanceof ShadowRoot ? element.parentNode.host : element.parentElement;
  return parent ? [/** @type {HTMLElement} */ (parent), ...ancestorsOf(parent)] : [];
});

/**
 * @param {Element} element
 * @param {Element} around
 */
const isInside = (element, around) => ancestorsOf(element).includes(/** @type {HTMLElement} */ (around));

/** @param {Element} element */
const formOf = (element) =>
  /** @type {HTMLInputElement} */ (element).form ??
  ancestorsOf(element).find((each) => each instanceof HTMLFormElement) ??
  null;

/**
 * Whether this element, which is or holds a box, draws nothing of it.
 * @param {Element} element
 * @param {DOMRect} box
 * @param {boolean} mayCut An element does not cut off what is positioned against something further out.
 */
function blanksOut(element, box, mayCut) {
  const { opacity, filter, clip, clipPath, position, overflowX, overflowY } = getComputedStyle(element);
  if (Number(opacity) < LEAST_OPACITY || /opacity\(0(\.0\d*)?\)/.test(filter)) return true;
  if (/^rect\((-?[01]px,? ?){4}\)$/.test(clip) && /absolute|fixed/.test(position)) return true;
  if (/^(inset\(([5-9]\d|100)%|circle\(0(px|%)?[ )]|polygon\((0(px|%)?[ ,]*)+\))/.test(clipPath)) return true;
  if (!mayCut || element.matches("html, body")) return false;
  const own = element.getBoundingClientRect();
  /** @type {(overflow: string, size: number, overlap: number) => boolean} */
  const cuts = (overflow, size, overlap) =>
    overflow !== "visible" && (/auto|scroll/.test(overflow) ? size : overlap) < LEAST_SIZE;
  return (
    cuts(overflowX, own.width, Math.min(own.right, box.right) - Math.max(own.left, box.left)) ||
    cuts(overflowY, own.height, Math.min(own.bottom, box.bottom) - Math.max(own.top, box.top))
  );
}

/** Sites keep fields out of sight for password managers, and as traps for robots. */
const isInSight = oncePerLook((/** @type {Element} */ element) => {
  if (!element.checkVisibility({ visibilityProperty: true })) return false;
  const box = element.getBoundingClientRect();
  const [left, right] = [box.left + scrollX, box.right + scrollX];
  if (Math.min(box.width, box.height) < LEAST_SIZE || box.bottom + scrollY <= 0) return false;
  if (right <= 0 || left > 2 * Math.max(innerWidth, 1000)) return false;
  let escapes = "";
  return ![element, ...ancestorsOf(element)].some((each) => {
    const { position, display } = getComputedStyle(each);
    if (position !== "static" && escapes === "absolute") escapes = "";
    const isBlank = blanksOut(each, box, !escapes && each !== element && !/^(inline|contents)$/.test(display));
    if (/absolute|fixed/.test(position) && escapes !== "fixed") escapes = position;
    return isBlank;
  });
});

/**
 * Whether something other than its label is drawn over it. Outside the window nothing tells.
 * @param {HTMLElement} element
 */
function isCovered(element) {
  const { left, top: upper, width, height } = element.getBoundingClientRect();
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  return [0.2, 0.5, 0.8].every((share) => {
    const over = root.elementFromPoint(left + width * share, upper + height / 2);
    return over && over !== element && !over.closest("label");
  });
}

/**
 * Whether it is kept from assistive software. A trap is, and so is the whole page behind a banner.
 * @param {Element} element
 */
const isShutOff = (element) =>
  [element, ...ancestorsOf(element)].some((each) => each.matches("[aria-hidden=true], [inert]"));

const pageWords = oncePerLook(() => {
  const blocks = roots().flatMap((root) => (root instanceof Document ? [root.body] : [...root.children]));
  const shown = blocks.map((each) => (each instanceof HTMLElement && each.checkVisibility() ? each.innerText : ""));
  return wordsOf(shown.join(" ").slice(0, MOST_TEXT));
});

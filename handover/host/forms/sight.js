// What a person would see of the page. page.py joins the scripts of this folder.

/* global allRoots, wordsOf */
/* exported isInSight, everywhere, labelOf, formOf, pageWords */

/** @param {HTMLElement & { value?: string }} button */
const labelOf = (button) => wordsOf(button.innerText || button.ariaLabel || button.value);

/**
 * Sites keep fields out of sight for password managers, and as traps for robots.
 * @param {Element} element
 */
function isInSight(element) {
  const { width, height, right, bottom } = element.getBoundingClientRect();
  const isOnThePage = width > 2 && height > 2 && right + scrollX > 0 && bottom + scrollY > 0;
  const isDrawn = element.checkVisibility({ visibilityProperty: true, opacityProperty: true });
  return isOnThePage && isDrawn && !element.closest("[aria-hidden=true]");
}

/** @param {string} selector */
const everywhere = (selector) =>
  [...allRoots()].flatMap((root) => /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]));

/**
 * The form around a field, even from inside a shadow tree.
 * @param {Element} element
 * @returns {HTMLFormElement | null}
 */
function formOf(element) {
  const root = element.getRootNode();
  const own = /** @type {HTMLInputElement} */ (element).form ?? element.closest("form");
  return own ?? (root instanceof ShadowRoot ? formOf(root.host) : null);
}

function pageWords() {
  const blocks = [...allRoots()].flatMap((root) => (root instanceof Document ? [root.body] : [...root.children]));
  const shown = blocks.map((each) => (each instanceof HTMLElement && each.checkVisibility() ? each.innerText : ""));
  return wordsOf(...shown);
}

// Helpers that find and build elements with a known type.

/**
 * Finds an element that the templates always render, and throws if they no longer do.
 * @template {Element} T
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T}
 */
export function find(parent, selector, type) {
  const found = parent.querySelector(selector);
  if (found instanceof type) return found;
  throw new Error(`No ${type.name} matches "${selector}".`);
}

/**
 * Finds the elements of one type that match a selector. There may be none.
 * @template {Element} T
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T[]}
 */
export function findAll(parent, selector, type) {
  return [...parent.querySelectorAll(selector)].flatMap((found) => (found instanceof type ? [found] : []));
}

/**
 * Builds an element. Strings become text nodes and never markup, so text from a remote page is safe to pass.
 * Falsy children are left out, which lets a caller write `condition && child`.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string | false | undefined)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties = {}, ...children) {
  const built = Object.assign(document.createElement(tag), properties);
  for (const child of children) if (child) built.append(child);
  return built;
}

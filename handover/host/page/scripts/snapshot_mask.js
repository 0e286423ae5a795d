// Hides secret fields from Playwright's snapshots.
//
// This runs in the isolated world where Playwright takes them. That world has its own DOM prototypes, so replacing
// their getters does not affect the page. A snapshot then reads the mask, both as a secret field's value and where
// that value is part of another element's accessible name.

/* global SECRET_MARK, isSecret */
/* exported MASK */

const MASK = "[hidden]";

/**
 * @template {Node} T
 * @param {T} prototype
 * @param {keyof T} property
 * @param {(node: T) => unknown} shouldMask
 */
function maskGetter(prototype, property, shouldMask) {
  const { get, set } = /** @type {Required<PropertyDescriptor>} */ (
    Object.getOwnPropertyDescriptor(prototype, property)
  );
  Object.defineProperty(prototype, property, {
    set,
    /** @this {T} */
    get() {
      const value = get.call(this);
      return value && shouldMask(this) ? MASK : value;
    },
  });
}

maskGetter(HTMLInputElement.prototype, "value", isSecret);
maskGetter(HTMLTextAreaElement.prototype, "value", isSecret);

/**
 * An editable region has no value property. What was typed in it is in its text nodes.
 * @param {Node} node
 */
const inSecretRegion = (node) => node.nodeType === Node.TEXT_NODE && node.parentElement?.closest(`[${SECRET_MARK}]`);
maskGetter(Node.prototype, "nodeValue", inSecretRegion);
maskGetter(Node.prototype, "textContent", inSecretRegion);

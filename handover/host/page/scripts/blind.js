// Runs in Playwright's isolated world, whose prototypes the page does not share. A snapshot taken
// there cannot read a secret field: not as its value, and not as part of another element's name.

const MASK = "[hidden]";

function disguise(prototype, property, hides) {
  const { get, set } = Object.getOwnPropertyDescriptor(prototype, property);
  Object.defineProperty(prototype, property, {
    set,
    get() {
      const value = get.call(this);
      return value && hides(this) ? MASK : value;
    },
  });
}

disguise(HTMLInputElement.prototype, "value", isSecret);
disguise(HTMLTextAreaElement.prototype, "value", isSecret);

// An editable region keeps its value in text nodes.
const inSecretRegion = (node) => node.nodeType === Node.TEXT_NODE && node.parentElement?.closest(`[${SECRET_MARK}]`);
disguise(Node.prototype, "nodeValue", inSecretRegion);
disguise(Node.prototype, "textContent", inSecretRegion);

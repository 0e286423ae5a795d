// Makes closed shadow roots look open, in this isolated world alone. closed_roots.py finds them.

/* exported onClosedRoot */

/** @type {WeakRef<ShadowRoot>[]} */
let closedRoots = [];
/** @type {((root: ShadowRoot) => void)[]} */
const onClosedRoot = [];
let slotsAreRevealed = false;

// A browser also hides which slot of a closed root shows a node. Playwright would take such a node for invisible.
function revealSlots() {
  slotsAreRevealed = true;
  for (const prototype of [Element.prototype, Text.prototype]) {
    const { get } = /** @type {Required<PropertyDescriptor>} */ (
      Object.getOwnPropertyDescriptor(prototype, "assignedSlot")
    );
    Object.defineProperty(prototype, "assignedSlot", {
      /** @this {Node} */
      get() {
        const root = this.parentElement?.shadowRoot;
        if (root?.mode !== "closed") return get.call(this);
        return [...root.querySelectorAll("slot")].find((slot) => slot.assignedNodes().includes(this)) ?? null;
      },
    });
  }
}

Object.assign(globalThis, {
  /**
   * Returns whether the root is new here.
   * @param {ShadowRoot} root
   */
  addClosedRoot(root) {
    if (root.host.shadowRoot) return false;
    if (!slotsAreRevealed) revealSlots();
    Object.defineProperty(root.host, "shadowRoot", { value: root });
    closedRoots.push(new WeakRef(root));
    for (const listener of onClosedRoot) listener(root);
    return true;
  },

  countClosedRoots() {
    closedRoots = closedRoots.filter((root) => root.deref());
    return closedRoots.filter((root) => root.deref()?.isConnected).length;
  },
});

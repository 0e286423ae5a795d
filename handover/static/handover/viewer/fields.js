// On a touch screen: open the right keyboard for the field that was tapped, and zoom to it.

const REACH = 6; // page pixels around a field that still count as a tap on it
const SETTLE_MS = 150;

export class Fields {
  #fields = [];
  #timer = 0;
  #following = false; // The person is working by touch, so the keyboard follows the page's focus.
  #shown = "";
  #tappedAt = -Infinity;

  constructor({ keyboard, viewport, send, expand }) {
    Object.assign(this, { keyboard, viewport, send, expand });
  }

  // The keyboard has to open during the tap itself, so the fields' places are fetched beforehand.
  refresh() {
    if (this.#timer || !navigator.maxTouchPoints) return;
    this.#timer = setTimeout(() => {
      this.#timer = 0;
      this.send({ type: "fields" });
    }, SETTLE_MS);
  }

  tapped({ x, y }) {
    const field = this.#fields.findLast(
      (f) => x >= f.x - REACH && x <= f.x + f.width + REACH && y >= f.y - REACH && y <= f.y + f.height + REACH,
    );
    this.#following = true;
    this.#tappedAt = performance.now();
    if (field) this.open(field);
    this.refresh();
  }

  open(field = this.#fields.find((each) => each.focused)) {
    this.#following = true;
    this.expand();
    this.keyboard.openFor(field);
    this.#shown = field?.id ?? "";
    if (field) this.viewport.show(field);
  }

  stopFollowing() {
    this.#following = false;
  }

  update(fields) {
    this.#fields = fields;
    const focused = fields.find((field) => field.focused);
    // An answer that was already on its way says nothing about the last tap.
    if (performance.now() - this.#tappedAt < SETTLE_MS) return this.refresh();
    if (!this.#following || (focused?.id ?? "") === this.#shown) return;
    if (focused) return this.open(focused);
    this.#shown = "";
    this.keyboard.input.blur();
    this.viewport.reset();
  }
}

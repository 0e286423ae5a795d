// The toolbar above the picture: the navigation buttons, the remote page's true origin, its address, and its tabs.

/** @import { NavigationSignal, PageInfo, Send, Tab } from "../messages.js" */
import { element, find, findAll } from "../dom.js";

const MAX_URL_LENGTH = 16_000; // The server refuses a message with an address much longer than this.

export class Toolbar {
  #send;
  #form;
  #origin;
  #input;
  #tabs;
  #navigationButtons;
  /** @type {PageInfo | null} */
  #page = null;
  #hasControl = false;
  #renderedTabs = "";

  /**
   * @param {HTMLElement} root
   * @param {{ send: Send, onDone: () => void }} options `onDone` is called when an address has been entered.
   */
  constructor(root, { send, onDone }) {
    this.#send = send;
    this.#form = find(root, ".address", HTMLFormElement);
    this.#origin = find(root, ".origin", HTMLElement);
    this.#input = find(this.#form, "input", HTMLInputElement);
    this.#tabs = find(root, ".tabs", HTMLElement);
    this.#navigationButtons = findAll(root, "[data-signal]", HTMLButtonElement);
    for (const button of this.#navigationButtons) {
      const type = /** @type {NavigationSignal} */ (button.dataset.signal);
      button.addEventListener("click", () => send({ type }));
    }
    this.#form.addEventListener("click", () => this.#input.focus());
    this.#input.addEventListener("focus", () => this.#setEditing(this.#hasControl));
    this.#input.addEventListener("blur", () => this.#setEditing(false));
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      if (this.#input.value.trim()) send({ type: "go", url: this.#input.value.slice(0, MAX_URL_LENGTH) });
      this.#input.blur();
      onDone();
    });
  }

  /** @param {boolean} hasControl */
  setHasControl(hasControl) {
    this.#hasControl = hasControl;
    this.#input.readOnly = !hasControl;
    for (const button of this.#navigationButtons) button.disabled = !hasControl;
    this.show(this.#page);
  }

  /** @param {PageInfo | null} page */
  show(page) {
    this.#page = page;
    const { origin = "", url = "", tabs = [], loading = false } = page ?? {};
    this.#origin.textContent = origin;
    this.#form.classList.toggle("loading", loading);
    // The origin has an element of its own, so the input shows only the rest of the address until it is edited.
    if (!this.#form.classList.contains("editing")) {
      this.#input.value = url.startsWith(origin) ? url.slice(origin.length) : "";
    }
    // Rebuild the tabs only when they change, because a rebuild would lose the focus or a click that has begun.
    const wanted = JSON.stringify([tabs, this.#hasControl]);
    if (wanted === this.#renderedTabs) return;
    this.#renderedTabs = wanted;
    this.#tabs.hidden = tabs.length < 2;
    this.#tabs.replaceChildren(...tabs.map((tab) => this.#buildTab(tab)));
  }

  /** @param {boolean} editing */
  #setEditing(editing) {
    this.#form.classList.toggle("editing", editing);
    if (!editing) return this.show(this.#page);
    this.#input.value = this.#page?.url ?? "";
    this.#input.select();
  }

  /** @param {Tab} tab */
  #buildTab({ id, title, origin, active }) {
    const name = title || origin || "New tab";
    const disabled = !this.#hasControl;
    const select = () => this.#send({ type: "select_tab", tab: id });
    const close = () => this.#send({ type: "close_tab", tab: id });
    return element(
      "div",
      { className: "tab" },
      element("button", { title: origin, ariaCurrent: active ? "true" : null, disabled, onclick: select }, name),
      element("button", { ariaLabel: `Close tab: ${name}`, disabled, onclick: close }, "×"),
    );
  }
}

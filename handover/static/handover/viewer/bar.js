// The bar above the picture: the page's true origin, its address, and the tabs.

import { element } from "./elements.js";

export class Bar {
  #page = null;
  #holding = false;
  #tabsShown = "";

  constructor(root, { send, done }) {
    Object.assign(this, { root, send });
    this.form = root.querySelector(".address");
    this.input = this.form.querySelector("input");
    this.tabs = root.querySelector(".tabs");
    for (const button of root.querySelectorAll("[data-signal]")) {
      button.addEventListener("click", () => send({ type: button.dataset.signal }));
    }
    this.form.addEventListener("click", () => this.input.focus());
    this.input.addEventListener("focus", () => this.#edit(this.#holding));
    this.input.addEventListener("blur", () => this.#edit(false));
    this.form.addEventListener("submit", (event) => {
      event.preventDefault();
      if (this.input.value.trim()) send({ type: "go", url: this.input.value.slice(0, 16_000) });
      this.input.blur();
      done();
    });
  }

  setHolding(holding) {
    this.#holding = holding;
    this.input.readOnly = !holding;
    for (const button of this.root.querySelectorAll("[data-signal]")) button.disabled = !holding;
    this.show(this.#page);
  }

  show(page) {
    this.#page = page;
    const { origin = "", url = "", tabs = [], loading = false } = page ?? {};
    this.root.querySelector(".origin").textContent = origin;
    this.form.classList.toggle("loading", loading);
    if (!this.form.classList.contains("editing"))
      this.input.value = url.startsWith(origin) ? url.slice(origin.length) : "";
    const wanted = JSON.stringify([tabs, this.#holding]);
    if (wanted === this.#tabsShown) return;
    this.#tabsShown = wanted;
    this.tabs.hidden = tabs.length < 2;
    this.tabs.replaceChildren(...tabs.map((tab) => this.#tab(tab)));
  }

  #edit(editing) {
    this.form.classList.toggle("editing", editing);
    if (!editing) return this.show(this.#page);
    this.input.value = this.#page?.url ?? "";
    this.input.select();
  }

  #tab({ id, title, origin, active }) {
    const name = title || origin || "New tab";
    const button = (type, properties, text) =>
      element("button", { ...properties, disabled: !this.#holding, onclick: () => this.send({ type, tab: id }) }, text);
    return element(
      "div",
      { className: "tab" },
      button("select_tab", { title: origin, ariaCurrent: active ? "true" : null }, name),
      button("close_tab", { ariaLabel: `Close tab: ${name}` }, "×"),
    );
  }
}

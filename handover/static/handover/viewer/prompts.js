// What a page asks outside its picture: dialogs, HTTP authentication, files, and (headless) menus and pickers.

import { post } from "../post.js";
import { element } from "./elements.js";

const HEADINGS = {
  alert: "says",
  confirm: "asks",
  prompt: "asks",
  beforeunload: "asks whether to leave",
  authentication: "asks you to sign in",
  file: "asks for a file from this device",
};

const labelled = (text, control) => element("label", {}, text, control);

export class Prompts {
  #shown = "";

  constructor(container, { space, send, done }) {
    Object.assign(this, { container, space, send, done });
    container.addEventListener("keydown", (event) => {
      if (event.key === "Escape") container.querySelector("[data-dismiss]")?.click();
    });
  }

  show(prompt, drivable, holding) {
    const wanted = prompt ? `${prompt.id} ${drivable}` : "";
    if (wanted === this.#shown) return;
    const hadFocus = this.container.contains(document.activeElement);
    this.#shown = wanted;
    this.container.hidden = !prompt;
    this.container.replaceChildren(...(prompt ? [this.#form(prompt, drivable)] : []));
    if (!prompt && hadFocus) this.done();
    if (!prompt || !holding) return;
    this.container.querySelector("input, select, .primary")?.focus();
    // The click that opened the page's chooser still counts as a gesture here, so the device's own can open.
    if (prompt.kind === "file" && navigator.userActivation?.isActive) this.container.querySelector("input").click();
  }

  #form(prompt, drivable) {
    const reply = (answer) => this.send({ type: "reply", prompt: prompt.id, ...answer });
    const heading = `${prompt.origin || "This page"} ${HEADINGS[prompt.kind] ?? "asks you to choose"}`;
    const message = prompt.kind === "beforeunload" ? "Changes that you made may not be saved." : prompt.message;
    const accept = { beforeunload: "Leave", authentication: "Sign in" }[prompt.kind] ?? "OK";
    const dismiss = element("button", { type: "button", onclick: () => reply({ accept: false }) }, "Dismiss");
    dismiss.dataset.dismiss = "";
    dismiss.hidden = prompt.kind === "alert";
    const form = element(
      "form",
      { role: "dialog", ariaLabel: heading },
      element(
        "fieldset",
        { disabled: !drivable },
        element("strong", {}, heading),
        message && element("p", { className: "text" }, message),
        ...this.#controls(prompt, reply),
        element(
          "div",
          { className: "buttons" },
          dismiss,
          prompt.kind !== "file" && element("button", { className: "primary" }, accept),
        ),
      ),
    );
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      reply({ accept: true, ...Object.fromEntries(new FormData(form)) });
    });
    return form;
  }

  #controls(prompt, reply) {
    const value = { name: "text", ariaLabel: "Your answer" };
    switch (prompt.kind) {
      case "alert":
      case "confirm":
      case "beforeunload":
        return [];
      case "authentication":
        return [
          labelled("User name", element("input", { name: "username", autocomplete: "off", autocapitalize: "off" })),
          labelled("Password", element("input", { name: "password", type: "password", autocomplete: "new-password" })),
        ];
      case "file": {
        const onchange = ({ target }) => this.#upload(target, reply);
        return [element("input", { type: "file", ariaLabel: "File", multiple: prompt.multiple, onchange })];
      }
      case "select":
        return [list(prompt, value)];
      case "prompt":
        return [element("input", { ...value, value: prompt.default })];
      default:
        return [
          element("input", {
            ...value,
            type: prompt.kind,
            min: prompt.min,
            max: prompt.max,
            step: "any",
            value: prompt.default,
          }),
        ];
    }
  }

  async #upload(input, reply) {
    const files = [];
    input.disabled = true;
    for (const file of [...input.files].slice(0, 50)) {
      const form = new FormData();
      form.append("file", file);
      const response = await post(`/spaces/${this.space}/files`, form);
      if (!response) return Object.assign(input, { disabled: false, value: "" });
      files.push((await response.json()).id);
    }
    reply({ accept: true, files });
  }
}

function list({ options, default: chosen }, properties) {
  const select = element("select", { ...properties, size: Math.min(Math.max(options.length + 2, 3), 8) });
  for (const { value, label, group, disabled } of options) {
    if (group && select.lastElementChild?.label !== group) select.append(element("optgroup", { label: group }));
    (group ? select.lastElementChild : select).append(
      element("option", { value, disabled, selected: value === chosen }, label),
    );
  }
  select.addEventListener("click", ({ target }) => target.matches("option:enabled") && select.form.requestSubmit());
  select.addEventListener(
    "keydown",
    (event) => event.key === "Enter" && (event.preventDefault(), select.form.requestSubmit()),
  );
  return select;
}

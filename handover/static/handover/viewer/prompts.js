// Shows a form for what the remote page asks outside its picture: JavaScript dialogs, HTTP authentication,
// permissions and file choosers. A headless browser also draws no <select> menus or date pickers, so those get a
// form too.

/** @import { Answer, Prompt, Send } from "../messages.js" */
import { element } from "../dom.js";
import { upload } from "./files.js";

/** @typedef {(answer: Answer) => void} Reply */

/** @type {Partial<Record<string, string>>} */
const HEADINGS = {
  alert: "says",
  confirm: "asks",
  prompt: "asks",
  beforeunload: "asks whether to leave",
  authentication: "asks you to sign in",
  file: "asks for a file from this device",
  permission: "asks for a permission",
  trust: "is new to your team",
  exposed: "is open to the agent",
};
/** @type {Partial<Record<string, string>>} */
const ACCEPT_LABELS = {
  beforeunload: "Leave",
  authentication: "Sign in",
  permission: "Allow",
  trust: "Trust this site",
  exposed: "Seal it",
};
/** @type {Partial<Record<string, string>>} */
const REFUSAL_LABELS = { permission: "Block", trust: "Not this site", exposed: "Not now" };
const EXPOSED =
  "The agent has run code here, and could see what you type in this field. " +
  "Sealing opens the page again in a fresh browser that it cannot reach. What is entered here does not go along.";
// A control's name is its key in the reply.
const ANSWER_CONTROL = { name: "text", ariaLabel: "Your answer" };

export class Prompts {
  #container;
  #space;
  #send;
  #onDone;
  #rendered = "";

  /**
   * @param {HTMLElement} container
   * @param {{ space: string, send: Send, onDone: () => void }} options `onDone` is called when a form that had the
   *   focus goes away.
   */
  constructor(container, { space, send, onDone }) {
    this.#container = container;
    this.#space = space;
    this.#send = send;
    this.#onDone = onDone;
    container.addEventListener("keydown", (event) => {
      if (event.key === "Escape") this.#first("[data-dismiss]")?.click();
    });
  }

  /**
   * @param {Prompt | null | undefined} prompt
   * @param {{ enabled: boolean, takeFocus: boolean }} options
   */
  show(prompt, { enabled, takeFocus }) {
    // Rebuild the form only when it changes, because a rebuild would lose what has been typed in it.
    const wanted = prompt ? `${prompt.id} ${enabled}` : "";
    if (wanted === this.#rendered) return;
    const hadFocus = this.#container.contains(document.activeElement);
    this.#rendered = wanted;
    this.#container.hidden = !prompt;
    this.#container.replaceChildren(...(prompt ? [this.#buildForm(prompt, enabled)] : []));
    if (!prompt && hadFocus) this.#onDone();
    // These may come at any moment, and the next key that was meant for the page must not say yes to one.
    if (!prompt || !takeFocus || prompt.kind in REFUSAL_LABELS) return;
    this.#first("input, select, .primary")?.focus();
    // A browser opens its file chooser only just after a click. The click that opened the remote page's chooser was
    // made in this page, so it usually still counts.
    if (prompt.kind === "file" && navigator.userActivation?.isActive) this.#first("input")?.click();
  }

  /**
   * @param {string} selector
   * @returns {HTMLElement | null}
   */
  #first(selector) {
    return this.#container.querySelector(selector);
  }

  /**
   * @param {Prompt} prompt
   * @param {boolean} enabled
   */
  #buildForm(prompt, enabled) {
    /** @type {Reply} */
    const reply = (answer) => {
      this.#send({ type: "reply", prompt: prompt.id, ...answer });
      // The form stays until the server has answered, and a quick typist's next keys belong to the page.
      const focused = document.activeElement;
      if (!(focused instanceof HTMLElement && this.#container.contains(focused))) return;
      focused.blur();
      this.#onDone();
    };
    const asks = prompt.folder ? "asks for a folder from this device" : (HEADINGS[prompt.kind] ?? "asks you to choose");
    const heading = `${prompt.origin || "This page"} ${asks}`;
    const message = messageOf(prompt);
    const accept = element("button", { className: "primary" }, ACCEPT_LABELS[prompt.kind] ?? "OK");
    const refusal = REFUSAL_LABELS[prompt.kind] ?? "Dismiss";
    const dismiss = element("button", { type: "button", onclick: () => reply({ accept: false }) }, refusal);
    dismiss.dataset.dismiss = "";
    dismiss.hidden = prompt.kind === "alert";
    const form = element(
      "form",
      { role: "dialog", ariaLabel: heading },
      element(
        "fieldset",
        { disabled: !enabled },
        element("strong", {}, heading),
        message && element("p", { className: "text" }, message),
        ...this.#buildControls(prompt, reply),
        // Choosing a file answers the prompt, so that form has no button to accept.
        element("div", { className: "buttons" }, dismiss, prompt.kind !== "file" && accept),
      ),
    );
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      const fields = new FormData(form);
      reply({ accept: true, ...Object.fromEntries(fields), remember: fields.has("remember") });
    });
    return form;
  }

  /**
   * @param {Prompt} prompt
   * @param {Reply} reply
   * @returns {HTMLElement[]}
   */
  #buildControls(prompt, reply) {
    switch (prompt.kind) {
      case "alert":
      case "confirm":
      case "beforeunload":
      case "permission":
      case "trust":
        return [];
      case "exposed": {
        const onclick = () => reply({ accept: true, text: "anyway" });
        return [element("button", { type: "button", className: "link", onclick }, "Type here anyway")];
      }
      case "authentication": {
        const username = element("input", { name: "username", autocomplete: "off", autocapitalize: "off" });
        // "new-password" keeps the browser from filling in the person's password for Handover itself.
        const password = element("input", { name: "password", type: "password", autocomplete: "new-password" });
        const fields = [element("label", {}, "User name", username), element("label", {}, "Password", password)];
        const remember = element("input", { name: "remember", type: "checkbox" });
        const offer = element(
          "label",
          { className: "keep" },
          remember,
          "Keep these in the saved login, for later runs",
        );
        return prompt.can_remember ? [...fields, offer] : fields;
      }
      case "file": {
        const input = element("input", { type: "file", ariaLabel: "File", multiple: prompt.multiple });
        input.webkitdirectory = Boolean(prompt.folder);
        input.onchange = () => this.#upload(input, reply);
        return [input];
      }
      case "select":
        return [buildListBox(prompt)];
      case "prompt":
        return [element("input", { ...ANSWER_CONTROL, value: prompt.default })];
      default: {
        // Any other kind is the type of an input with a picker, such as "date" or "color".
        const { kind: type, min, max, default: value } = prompt;
        return [element("input", { ...ANSWER_CONTROL, type, min, max, step: "any", value })];
      }
    }
  }

  /**
   * Uploads the chosen files to the space, and then answers the prompt with their ids.
   * @param {HTMLInputElement} input
   * @param {Reply} reply
   */
  async #upload(input, reply) {
    const chosen = [...(input.files ?? [])];
    input.disabled = true;
    const files = await upload(this.#space, chosen);
    if (files) reply({ accept: true, files, paths: chosen.map((file) => file.webkitRelativePath) });
    else Object.assign(input, { disabled: false, value: "" });
  }
}

/** @param {Prompt} prompt */
function messageOf({ kind, origin, message }) {
  if (kind === "beforeunload") return "Changes that you made may not be saved.";
  if (kind === "exposed") return EXPOSED;
  if (kind !== "trust") return message;
  return [
    "The agent chose this page. Check its address letter by letter before you give it a password or code.",
    origin.includes("xn--") && "Its name has letters from another alphabet, which may imitate a site that you know.",
    origin.startsWith("http:") && "It does not use https.",
  ]
    .filter(Boolean)
    .join(" ");
}

/**
 * Builds an always-open list of a remote <select>'s options. A click on an option, or Enter, submits its form.
 * @param {Prompt} prompt
 */
function buildListBox({ options = [], default: chosen }) {
  const select = element("select", { ...ANSWER_CONTROL, size: Math.min(Math.max(options.length + 2, 3), 8) });
  for (const { value, label, group, disabled } of options) {
    /** @type {HTMLElement} */
    let parent = select;
    if (group) {
      const last = /** @type {HTMLOptGroupElement | HTMLOptionElement | null} */ (select.lastElementChild);
      parent = last?.label === group ? last : select.appendChild(element("optgroup", { label: group }));
    }
    parent.append(element("option", { value, disabled, selected: value === chosen }, label));
  }
  select.addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.matches("option:enabled")) select.form?.requestSubmit();
  });
  select.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    select.form?.requestSubmit();
  });
  return select;
}

// The words that lie over the picture whenever a person cannot work in it, and say why.

/** @import { ControlState, PageInfo } from "../messages.js" */
/** @import { Closing } from "../socket.js" */
import { element } from "../dom.js";
import { explain } from "../live.js";

// The states of the connection, and what the person is told in each. Input is sent only while it is live.
const CONNECTION_TEXTS = {
  connecting: "Connecting…",
  live: "",
  stale: "The connection is slow, so this picture may be old. Input is paused.",
  reconnecting: "Reconnecting… This picture may be old. Input is paused.",
};
const WAITING_TEXT = "Waiting for the agent's last action to finish. You can work here in a moment.";
const FULL_TEXT = "The server is full. A sealed browser opens as soon as another sign-in ends or a space is closed.";

/** @typedef {keyof typeof CONNECTION_TEXTS} Connection */
/**
 * @typedef {object} ViewerState
 * @property {Connection} connection
 * @property {Closing | null} closing
 * @property {ControlState} control
 * @property {PageInfo | null} page
 * @property {boolean} hasControl
 */

export class Cover {
  #root;
  #reloadButton = element("button", { className: "primary" }, "Reload the page");

  /**
   * @param {HTMLElement} root
   * @param {() => void} reload
   */
  constructor(root, reload) {
    this.#root = root;
    this.#reloadButton.onclick = reload;
  }

  /** @param {ViewerState} state */
  show(state) {
    this.#root.replaceChildren(element("span", {}, ...this.#reason(state)));
    this.#root.hidden = !this.#root.textContent;
  }

  /**
   * @param {ViewerState} state
   * @returns {(string | HTMLElement)[]}
   */
  #reason({ connection, closing, control, page, hasControl }) {
    if (closing?.refused) return explain(closing);
    if (control.hidden_by) return [`${control.hidden_by} is working in this page. Only they can see it.`];
    if (closing) return [`${closing.reason} `, CONNECTION_TEXTS.reconnecting];
    if (page?.waits_for_room) return [FULL_TEXT];
    if (page?.changing_browser) return [page.seal ? "Closing the sealed browser…" : "Opening a sealed browser…"];
    if (page?.needs_reload && hasControl) return [`${page.problem} `, this.#reloadButton];
    if (page?.needs_reload && connection === "live") return [`${page.problem} Take control to reload it.`];
    return [page?.waiting && connection !== "reconnecting" ? WAITING_TEXT : CONNECTION_TEXTS[connection]];
  }
}

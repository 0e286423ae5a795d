// The live view of one space. It owns the websocket, and connects it to the modules that paint the picture and
// that read the person's input. Its markup is templates/viewer.html.

/** @import { ControlState, FromViewer, PageInfo, Send, ToViewer } from "../messages.js" */
/** @import { Closing } from "../socket.js" */
import { element, find } from "../dom.js";
import { explain } from "../live.js";
import { ReconnectingSocket } from "../socket.js";
import { Toolbar } from "./bar.js";
import { ClipboardBridge } from "./clipboard.js";
import { FieldTracker } from "./fields.js";
import { forwardDrops } from "./files.js";
import { Keyboard } from "./keyboard.js";
import { forwardMouse } from "./mouse.js";
import { Painter } from "./painter.js";
import { Prompts } from "./prompts.js";
import { forwardTouch } from "./touch.js";
import { Viewport } from "./viewport.js";

// The server sends a tick every second, so after this much silence the picture may be out of date.
const STALE_MS = 3000;
const FLUSH_TIMEOUT_MS = 5000;
const NOTICE_MS = 8000;

// The states of the connection, and what the person is told in each. Input is sent only while it is live.
const CONNECTION_TEXTS = {
  connecting: "Connecting…",
  live: "",
  stale: "The connection is slow, so this picture may be old. Input is paused.",
  reconnecting: "Reconnecting… This picture may be old. Input is paused.",
};
const WAITING_TEXT = "Waiting for the agent's last action to finish. You can work here in a moment.";
/** @typedef {keyof typeof CONNECTION_TEXTS} Connection */

/**
 * The person's own browser shows a PDF, where they can zoom and search it.
 * @param {string | undefined} file The file's id.
 */
const viewPdf = (file) => void window.open(`/files/${file}/view`, "_blank", "noopener");

export class Viewer {
  #root;
  #canvas;
  #isDesktop;
  #viewport;
  #painter;
  #keyboard;
  #clipboard;
  #fields;
  #toolbar;
  #prompts;
  /** @type {ReconnectingSocket<ToViewer | ArrayBuffer, FromViewer>} */
  #socket;
  /** @type {Connection} */
  #connection = "connecting";
  /** @type {ControlState} */
  #control = { type: "state", input: "no", hidden_by: null };
  /** @type {PageInfo | null} */
  #page = null;
  /**
   * How the server last closed the connection, if it gave a reason and has said nothing since.
   * @type {Closing | null}
   */
  #closing = null;
  /** @type {(() => void)[]} */
  #pendingFlushes = [];
  #reloadButton = element("button", { className: "primary" }, "Reload the page");
  #staleTimer = 0;
  #noticeTimer = 0;
  #closed = new AbortController();

  /**
   * @param {HTMLElement} parent
   * @param {string} space The space's id.
   * @param {string | null} kind The space's kind.
   */
  constructor(parent, space, kind) {
    this.space = space;
    parent.replaceChildren(find(document, "#viewer", HTMLTemplateElement).content.cloneNode(true));
    const root = (this.#root = find(parent, ".viewer", HTMLElement));
    const frame = find(root, ".frame", HTMLElement);
    const canvas = (this.#canvas = find(root, "canvas", HTMLCanvasElement));
    const keyInput = find(root, ".keys", HTMLInputElement);
    // A desktop has other windows than the browser's, so what the page reports of its fields and cursor is ignored.
    this.#isDesktop = root.classList.toggle("desktop", kind === "desktop");

    const canSendInput = () => this.#canSendInput();
    const onDone = () => this.startTyping();
    /** @type {Send} */
    const send = (message) => this.#socket.send(message);
    /** @type {Send} */
    const sendInput = (message) => {
      if (canSendInput()) send(message);
    };

    const viewport = (this.#viewport = new Viewport(frame, canvas));
    this.#painter = new Painter(canvas, {
      onPainted: (seq, hasNewPixels) => this.#handlePainted(seq, hasNewPixels),
      onResize: () => viewport.layout(),
      onError: () => this.#socket.restart(), // A new connection starts with a whole picture.
    });
    const keyboard = new Keyboard(keyInput, { send: sendInput, canSendInput, onLeave: () => this.#focusButton() });
    this.#keyboard = keyboard;
    this.#clipboard = new ClipboardBridge(keyInput, { send: sendInput, notify: this.#showNotice.bind(this) });
    this.#fields = new FieldTracker({ keyboard, viewport, send, expand: () => this.expand(true) });
    this.#toolbar = new Toolbar(root, { send: sendInput, onDone });
    this.#prompts = new Prompts(find(root, ".prompt", HTMLElement), { space, send: sendInput, onDone });
    const pointerOptions = { canvas, viewport, send: sendInput, canSendInput };
    forwardMouse({ ...pointerOptions, keyboard, hasControl: () => this.#hasControl() });
    forwardDrops({ ...pointerOptions, space, hasControl: () => this.#hasControl() });
    forwardTouch({ ...pointerOptions, frame, onTap: (point) => this.#fields.handleTap(point) });
    this.#button("[data-expand]").addEventListener("click", () => this.expand(!root.popover));
    this.#button("[data-keyboard]").addEventListener("click", () => this.#fields.openKeyboard());

    const { signal } = this.#closed;
    // The server sends no pictures to a tab that is in the background.
    const sendVisibility = () => send({ type: "visible", visible: !document.hidden });
    document.addEventListener("visibilitychange", sendVisibility, { signal });
    visualViewport?.addEventListener("resize", () => this.#fitVisibleArea(), { signal });
    visualViewport?.addEventListener("scroll", () => this.#fitVisibleArea(), { signal });
    this.#socket = new ReconnectingSocket(`/ws/spaces/${space}`, {
      maxSilenceMs: 10_000,
      onOpen: sendVisibility,
      onMessage: (message) => this.#handleMessage(message),
      onClose: (closing) => this.#handleDisconnect(closing),
    });
    viewport.layout();
  }

  close() {
    this.#closed.abort();
    this.#socket.stop();
    this.#viewport.close();
    clearTimeout(this.#staleTimer);
    clearTimeout(this.#noticeTimer);
    this.#resolveFlushes();
    this.#root.remove();
  }

  /**
   * Directs the keyboard to the remote page. A phone's keyboard would cover the picture, so there this only expands
   * the viewer, and the keyboard opens when a field is tapped.
   */
  startTyping() {
    if (matchMedia("(pointer: coarse)").matches) this.expand(true);
    else this.#keyboard.focus();
  }

  /**
   * Resolves when the remote page has received all the input so far, or when there is no point in waiting longer.
   * @returns {Promise<void> | null}
   */
  flushInput() {
    if (!this.#canSendInput()) return null;
    this.#keyboard.blur(); // This makes an input method commit the text that it is still composing.
    this.#socket.send({ type: "sync" });
    return new Promise((resolve) => {
      this.#pendingFlushes.push(resolve);
      setTimeout(resolve, FLUSH_TIMEOUT_MS);
    });
  }

  /** @param {boolean} expanded Whether the viewer fills the window, which it does as a popover. */
  expand(expanded) {
    if (expanded === Boolean(this.#root.popover)) return;
    this.#root.popover = expanded ? "manual" : null;
    if (expanded) this.#root.showPopover();
    else this.#fields.stopFollowingFocus();
    const button = this.#button("[data-expand]");
    button.ariaLabel = button.title = expanded ? "Collapse" : "Expand";
    const { href } = find(button, "use", SVGUseElement);
    href.baseVal = href.baseVal.replace(/#.*/, expanded ? "#collapse" : "#expand");
    this.#fitVisibleArea();
    this.#viewport.reset();
  }

  // This is also true for a person who does not have control yet, but whose first click or key would take it.
  #canSendInput() {
    return this.#connection === "live" && this.#control.input !== "no" && !this.#page?.waiting;
  }

  #hasControl() {
    return this.#canSendInput() && this.#control.input === "yes";
  }

  /** @param {ToViewer | ArrayBuffer} message */
  #handleMessage(message) {
    this.#closing = null;
    clearTimeout(this.#staleTimer);
    this.#staleTimer = setTimeout(() => this.#setConnection("stale"), STALE_MS);
    if (this.#connection === "stale") this.#setConnection("live");
    if (message instanceof ArrayBuffer) return this.#painter.receive(message);
    switch (message.type) {
      case "tick":
        // The server uses the echo to recognise, and drop, input that was delayed on its way.
        return this.#socket.send({ type: "tock", tick: message.tick });
      case "state":
        if (message.hidden_by && !this.#control.hidden_by) {
          this.#painter.clear();
          this.#page = null;
          this.#toolbar.show(null);
        }
        this.#control = message;
        return this.#render();
      case "page":
        if (message.problem && message.problem !== this.#page?.problem && !message.needs_reload) {
          this.#showNotice(message.problem);
        }
        this.#page = message;
        this.#toolbar.show(message);
        return this.#render();
      case "cursor":
        this.#canvas.style.cursor = this.#isDesktop ? "" : message.shape;
        return;
      case "selection":
        this.#clipboard.selection = message.text;
        return;
      case "clipboard":
        return this.#clipboard.offer(message.text);
      case "focus":
        return this.#fields.refresh();
      case "fields":
        this.#root.dataset.fields = "known";
        return this.#fields.update(this.#isDesktop ? [] : message.fields);
      case "notice":
        return this.#showNotice(message.text, message.pdf ? { View: () => viewPdf(message.pdf) } : {});
      case "synced":
        return this.#resolveFlushes();
    }
  }

  /**
   * @param {number} seq
   * @param {boolean} hasNewPixels
   */
  #handlePainted(seq, hasNewPixels) {
    this.#socket.send({ type: "ack", seq });
    if (!hasNewPixels) return;
    // A new connection is live only once its first picture shows, so that nobody clicks on an old one.
    if (this.#connection === "connecting" || this.#connection === "reconnecting") this.#setConnection("live");
    if (this.#canSendInput()) this.#fields.refresh();
  }

  /** @param {Closing} closing */
  #handleDisconnect(closing) {
    this.#closing = closing.reason ? closing : null;
    if (closing.refused) this.#painter.clear();
    clearTimeout(this.#staleTimer);
    this.#painter.discardPending();
    this.#resolveFlushes();
    this.#setConnection("reconnecting");
  }

  /** @param {Connection} connection */
  #setConnection(connection) {
    if (connection === "stale" && this.#connection !== "live") return;
    this.#connection = connection;
    this.#render();
  }

  #render() {
    const { input } = this.#control;
    const canSendInput = this.#canSendInput();
    const cover = find(this.#root, ".cover", HTMLElement);
    cover.replaceChildren(element("span", {}, ...this.#whyCovered()));
    cover.hidden = !cover.textContent;
    this.#root.dataset.input = canSendInput ? input : "no";
    this.#root.classList.toggle("drivable", canSendInput);
    if (canSendInput) this.#fields.refresh();
    else this.#canvas.style.cursor = "";
    this.#button("[data-keyboard]").disabled = !canSendInput;
    this.#keyboard.setTabbable(input !== "no");
    this.#toolbar.setHasControl(input === "yes");
    this.#prompts.show(this.#page?.prompt, { enabled: input !== "no", takeFocus: this.#hasControl() });
  }

  /** @returns {(string | HTMLElement)[]} */
  #whyCovered() {
    if (this.#closing?.refused) return explain(this.#closing);
    if (this.#control.hidden_by) return [`${this.#control.hidden_by} is working in this page. Only they can see it.`];
    if (this.#closing) return [`${this.#closing.reason} `, CONNECTION_TEXTS.reconnecting];
    if (this.#page?.needs_reload && this.#hasControl()) {
      this.#reloadButton.onclick = () => this.#socket.send({ type: "reload" });
      return [`${this.#page.problem} `, this.#reloadButton];
    }
    if (this.#page?.needs_reload && this.#connection === "live")
      return [`${this.#page.problem} Take control to reload it.`];
    return [
      this.#page?.waiting && this.#connection !== "reconnecting" ? WAITING_TEXT : CONNECTION_TEXTS[this.#connection],
    ];
  }

  /** @param {string} selector */
  #button(selector) {
    return find(this.#root, selector, HTMLButtonElement);
  }

  /** Moves the focus out of the remote page: to Done if that button is there, and otherwise to Expand. */
  #focusButton() {
    this.#button(this.#root.querySelector("[data-answer=done]") ? "[data-answer=done]" : "[data-expand]").focus();
  }

  /**
   * @param {string} text
   * @param {Record<string, () => void>} actions What each button does, by its label.
   */
  #showNotice(text, actions = {}) {
    const notice = find(this.#root, ".notice", HTMLElement);
    const hide = () => (notice.hidden = true);
    const buttons = Object.entries(actions).map(([label, action]) => {
      const onclick = () => {
        action();
        hide();
      };
      return element("button", { onclick }, label);
    });
    notice.replaceChildren(text, ...buttons);
    notice.hidden = false;
    clearTimeout(this.#noticeTimer);
    this.#noticeTimer = setTimeout(hide, NOTICE_MS);
  }

  // Android makes the page shorter for its keyboard, but Safari on iOS lays the keyboard over the page. Tell the
  // stylesheet which part is still visible, so that an expanded viewer stays above the keyboard.
  #fitVisibleArea() {
    if (!visualViewport) return;
    this.#root.style.setProperty("--visible-top", `${visualViewport.offsetTop}px`);
    this.#root.style.setProperty("--visible-height", `${visualViewport.height * visualViewport.scale}px`);
  }

  #resolveFlushes() {
    for (const resolve of this.#pendingFlushes.splice(0)) resolve();
  }
}

// The live view of one space. It owns the websocket, and connects it to the modules that paint the picture and
// that read the person's input. Its markup is templates/spaces/viewer.html.

/** @import { ControlState, FromViewer, PageInfo, Send, ToViewer } from "../messages.js" */
/** @import { Closing } from "../socket.js" */
/** @import { Connection } from "./cover.js" */
import { find } from "../dom.js";
import { changeSteadily } from "../forms/slips.js";
import { ReconnectingSocket } from "../socket.js";
import { Toolbar } from "./bar.js";
import { ClipboardBridge } from "./input/clipboard.js";
import { Cover } from "./cover.js";
import { FieldTracker } from "./input/fields.js";
import { forwardDrops } from "./files.js";
import { Keyboard } from "./input/keyboard.js";
import { ScreenReporter } from "./layout.js";
import { Lending } from "./lending.js";
import { forwardMouse } from "./input/mouse.js";
import { Notices } from "./notices.js";
import { Painter } from "./painter.js";
import { offerPaste } from "./input/paste.js";
import { Prompts } from "./prompts.js";
import { Speaker } from "./sound.js";
import { forwardTouch } from "./input/touch.js";
import { Viewport } from "./viewport.js";

// The server sends a tick every second, so after this much silence the picture may be out of date.
const STALE_MS = 3000;
const FLUSH_TIMEOUT_MS = 5000;
// With less height than this, as when a keyboard is up, an expanded viewer shows only what it must.
const SHORT_PIXELS = 560;

/**
 * The person's own browser shows a PDF, where they can zoom and search it.
 * @param {string | undefined} file The file's id.
 */
const viewPdf = (file) => void window.open(`/files/${file}/view`, "_blank", "noopener");

/**
 * This changes with each new page, even in an application that never loads another document.
 * @param {PageInfo | null} page
 */
const placeOf = (page) => `${page?.document} ${page?.url.split(/[?#]/)[0]}`;

export class Viewer {
  #root;
  #canvas;
  #kind;
  #viewport;
  #painter;
  #keyboard;
  #clipboard;
  #fields;
  #toolbar;
  #prompts;
  #lending;
  #cover;
  #notices;
  #screen;
  #speaker;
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
  #staleTimer = 0;
  #closed = new AbortController();

  /**
   * @param {HTMLElement} parent
   * @param {string} space The space's id.
   * @param {string | null} kind The space's kind.
   * @param {{ path?: string, onRefused?: () => void }} [socket] A guest has a socket of their own.
   */
  constructor(parent, space, kind, { path = `/ws/spaces/${space}`, onRefused } = {}) {
    this.space = space;
    parent.replaceChildren(find(document, "#viewer", HTMLTemplateElement).content.cloneNode(true));
    const root = (this.#root = find(parent, ".viewer", HTMLElement));
    const frame = find(root, ".frame", HTMLElement);
    const canvas = (this.#canvas = find(root, "canvas", HTMLCanvasElement));
    const keyInput = find(root, ".keys", HTMLInputElement);
    this.#kind = kind;
    root.classList.toggle("desktop", this.#isDesktop);

    const canSendInput = () => this.#canSendInput();
    const onDone = () => this.startTyping();
    /** @type {Send} */
    const send = (message) => this.#socket.send(message);
    /** @type {Send} */
    const sendInput = (message) => {
      if (canSendInput()) send(message);
    };

    const { signal } = this.#closed;
    const notices = (this.#notices = new Notices(root, () => sendInput({ type: "still_here" })));
    const notify = notices.show.bind(notices);
    const viewport = (this.#viewport = new Viewport(frame, canvas));
    this.#painter = new Painter(canvas, {
      onPainted: (seq, hasNewPixels) => this.#handlePainted(seq, hasNewPixels),
      onResize: () => changeSteadily(() => this.#forgetFields()),
      onError: () => this.#socket.restart(), // A new connection starts with a whole picture.
    });
    const keyboard = new Keyboard(keyInput, { send: sendInput, canSendInput, onLeave: () => this.#focusButton() });
    this.#keyboard = keyboard;
    this.#clipboard = new ClipboardBridge(keyInput, { send: sendInput, notify });
    offerPaste(root, { clipboard: this.#clipboard, notify, onDone });
    this.#speaker = new Speaker(this.#button("[data-sound]"), send);
    this.#screen = new ScreenReporter({ frame, button: this.#button("[data-desktop-size]"), send, signal });
    // These buttons leave the focus in the page, so that a phone's keyboard stays up.
    find(root, ".tools", HTMLElement).addEventListener("mousedown", (event) => event.preventDefault());
    this.#fields = new FieldTracker({ keyboard, viewport, send, expand: () => this.expand(true) });
    this.#toolbar = new Toolbar(root, { send: sendInput, onDone });
    this.#prompts = new Prompts(find(root, ".prompt", HTMLElement), { space, send: sendInput, onDone });
    this.#lending = new Lending(find(root, ".lending", HTMLElement), sendInput);
    this.#cover = new Cover(find(root, ".cover", HTMLElement), () => send({ type: "reload" }));
    const pointerOptions = { canvas, viewport, send: sendInput, canSendInput };
    forwardMouse({ ...pointerOptions, keyboard, hasControl: () => this.#hasControl() });
    forwardDrops({ ...pointerOptions, space, hasControl: () => this.#hasControl() });
    forwardTouch({ ...pointerOptions, frame, onTap: (point) => this.#fields.handleTap(point) });
    this.#button("[data-expand]").addEventListener("click", () => this.expand(!root.popover));
    this.#button("[data-keyboard]").addEventListener("click", () => this.#fields.openKeyboard());

    // The server sends no pictures to a tab that is in the background.
    const sendVisibility = () => send({ type: "visible", visible: !document.hidden });
    document.addEventListener("visibilitychange", sendVisibility, { signal });
    visualViewport?.addEventListener("resize", () => this.#fitVisibleArea(), { signal });
    visualViewport?.addEventListener("scroll", () => this.#fitVisibleArea(), { signal });
    this.#socket = new ReconnectingSocket(path, {
      maxSilenceMs: 10_000,
      onOpen: () => {
        sendVisibility();
        this.#speaker.announce();
      },
      onMessage: (message) => this.#handleMessage(message),
      onClose: (closing) => (closing.refused && onRefused ? onRefused() : this.#handleDisconnect(closing)),
    });
    viewport.layout();
  }

  close() {
    this.#closed.abort();
    this.#socket.stop();
    this.#viewport.close();
    clearTimeout(this.#staleTimer);
    this.#speaker.stop();
    this.#resolveFlushes();
    this.#root.remove();
  }

  /**
   * Directs the keyboard to the remote page. A phone's keyboard would cover the picture, so there this only expands
   * the viewer, and the keyboard opens when a field is tapped.
   */
  startTyping() {
    const byTouch = matchMedia("(pointer: coarse)").matches;
    if (byTouch || this.#screen.isNarrow) changeSteadily(() => this.expand(true));
    if (!byTouch) this.#keyboard.focus();
  }

  get hasFocus() {
    return this.#root.contains(document.activeElement);
  }

  /**
   * Takes a character, or the paste shortcut, that was pressed while the focus was on nothing.
   * @param {KeyboardEvent} event
   */
  takeKey(event) {
    const types = event.ctrlKey || event.metaKey ? event.key === "v" : /^(\S|Dead|Process)$/u.test(event.key);
    if (types && this.#canSendInput()) this.#keyboard.takeOver(event);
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

  // A desktop has other windows than the browser's, so what the page reports of its fields and cursor is ignored.
  get #isDesktop() {
    return this.#kind === "desktop" && !this.#page?.seal;
  }

  // This is also true for a person who does not have control yet, but whose first click or key would take it.
  #canSendInput() {
    return this.#connection === "live" && this.#control.input !== "no" && !this.#isHeldUp;
  }

  get #isHeldUp() {
    return Boolean(this.#page?.waiting || this.#page?.changing_browser);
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
        return this.#setControl(message);
      case "page":
        if (message.problem && message.problem !== this.#page?.problem && !message.needs_reload) {
          this.#notices.show(message.problem);
        }
        this.#viewport.setPageLayout(message.layout);
        if (placeOf(message) !== placeOf(this.#page)) this.#forgetFields();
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
        return this.#notices.show(message.text, message.pdf ? { View: () => viewPdf(message.pdf) } : {});
      case "sound":
        return this.#speaker.play(message.samples);
      case "synced":
        return this.#resolveFlushes();
    }
  }

  #forgetFields() {
    delete this.#root.dataset.fields;
    this.#fields.forget();
  }

  /** @param {ControlState} control */
  #setControl(control) {
    const gained = control.input === "yes" && this.#control.input !== "yes";
    this.#control = control;
    this.#notices.askIfStillHere(control.released_in ?? null);
    if (control.input !== "yes") this.#speaker.stop();
    if (gained) this.startTyping();
    this.#render();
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
    const state = { connection: this.#connection, closing: this.#closing, control: this.#control, page: this.#page };
    this.#cover.show({ ...state, hasControl: this.#hasControl() });
    this.#root.classList.toggle("desktop", this.#isDesktop);
    this.#showSeal();
    this.#lending.show(input === "yes" ? this.#page?.lending : null);
    this.#root.dataset.input = canSendInput ? input : "no";
    this.#root.classList.toggle("drivable", canSendInput);
    if (canSendInput) this.#fields.refresh();
    else this.#canvas.style.cursor = "";
    for (const tool of ["[data-keyboard]", "[data-paste]"]) this.#button(tool).disabled = !canSendInput;
    this.#button("[data-desktop-size]").disabled = !this.#hasControl();
    this.#button("[data-sound]").disabled = !this.#hasControl() || !this.#page?.has_sound;
    this.#root.classList.toggle("narrow", this.#screen.isNarrow);
    this.#screen.setHasControl(this.#hasControl());
    this.#keyboard.setTabbable(input !== "no");
    this.#toolbar.setHasControl(input === "yes");
    this.#prompts.show(this.#page?.prompt, { enabled: input !== "no", takeFocus: this.#hasControl() });
  }

  // Only the browser that gets the keys can say that it is sealed. The rest of the page may be ahead of it, or behind.
  #showSeal() {
    const [banner, seal] = [find(this.#root, ".seal", HTMLElement), this.#page?.seal];
    if (banner.hidden === Boolean(seal)) {
      changeSteadily(() => {
        banner.hidden = !seal;
        if (seal) this.#root.scrollIntoView({ block: "nearest" }); // The banner has pushed Done down.
      });
    }
    const named = seal?.origins.length
      ? `Secrets typed for ${seal.origins.join(" and ")}`
      : "No secret has been typed yet.";
    find(banner, "[data-secret-origins]", HTMLElement).textContent = named;
  }

  /** @param {string} selector */
  #button(selector) {
    return find(this.#root, selector, HTMLButtonElement);
  }

  /** Moves the focus out of the remote page: to Done if that button is there, and otherwise to Expand. */
  #focusButton() {
    this.#button(this.#root.querySelector("[data-answer=done]") ? "[data-answer=done]" : "[data-expand]").focus();
  }

  // Android makes the page shorter for its keyboard, but Safari on iOS lays the keyboard over the page. Tell the
  // stylesheet which part is still visible, so that an expanded viewer stays above the keyboard.
  #fitVisibleArea() {
    if (!visualViewport) return;
    this.#root.style.setProperty("--visible-top", `${visualViewport.offsetTop}px`);
    const height = visualViewport.height * visualViewport.scale;
    this.#root.style.setProperty("--visible-height", `${height}px`);
    this.#root.classList.toggle("short", Boolean(this.#root.popover) && height < SHORT_PIXELS);
    this.#root.classList.toggle("narrow", this.#screen.isNarrow);
  }

  #resolveFlushes() {
    for (const resolve of this.#pendingFlushes.splice(0)) resolve();
  }
}

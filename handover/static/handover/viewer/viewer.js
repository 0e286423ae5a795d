// The live view of one space.

import { Socket } from "../socket.js";
import { Bar } from "./bar.js";
import { Clipboard } from "./clipboard.js";
import { element } from "./elements.js";
import { Fields } from "./fields.js";
import { Keyboard } from "./keyboard.js";
import { followMouse } from "./mouse.js";
import { Painter } from "./painter.js";
import { Prompts } from "./prompts.js";
import { followTouch } from "./touch.js";
import { Viewport } from "./viewport.js";

const STALE_MS = 3000; // The server ticks once a second.
const SYNC_MS = 5000;
const byTouch = () => matchMedia("(pointer: coarse)").matches;

export class Viewer {
  #state = { input: "no", hidden_by: null };
  #link = "connecting"; // then "live", "stale" or "reconnecting"
  #page = null;
  #synced = [];
  #timers = {};
  #closing = new AbortController();

  constructor(parent, space, kind) {
    this.space = space;
    parent.replaceChildren(document.getElementById("viewer").content.cloneNode(true));
    const root = (this.root = parent.firstElementChild);
    // A desktop has other windows than the page, so what the page says of its fields and pointer does not apply.
    this.desktop = root.classList.toggle("desktop", kind === "desktop");
    const [frame, canvas, keys] = [".frame", "canvas", ".keys"].map((part) => root.querySelector(part));
    const send = (message) => this.socket.send(message);
    const drivable = ({ holding } = {}) =>
      this.#link === "live" && this.#state.input !== "no" && !(holding && this.#state.input !== "yes");
    const input = (message) => drivable() && send(message);
    const done = () => this.begin();

    this.drivable = drivable;
    this.viewport = new Viewport(frame, canvas);
    this.painter = new Painter(canvas, {
      painted: (seq, changed) => this.#painted(seq, changed),
      resized: () => this.viewport.layout(),
      failed: () => this.socket.restart(),
    });
    this.keyboard = new Keyboard(keys, { send: input, drivable, leave: () => this.#leave() });
    this.clipboard = new Clipboard(keys, { send: input, notify: (...notice) => this.#notify(...notice) });
    this.fields = new Fields({
      keyboard: this.keyboard,
      viewport: this.viewport,
      send,
      expand: () => this.expand(true),
    });
    this.bar = new Bar(root, { send: input, done });
    this.prompts = new Prompts(root.querySelector(".prompt"), { space, send: input, done });
    followMouse({ canvas, viewport: this.viewport, keyboard: this.keyboard, send: input, drivable });
    followTouch({
      frame,
      canvas,
      viewport: this.viewport,
      send: input,
      drivable,
      tapped: (at) => this.fields.tapped(at),
    });
    root.querySelector("[data-expand]").addEventListener("click", () => this.expand(!root.popover));
    root.querySelector("[data-keyboard]").addEventListener("click", () => this.fields.open());

    const { signal } = this.#closing;
    const tellVisibility = () => send({ type: "visible", visible: !document.hidden });
    document.addEventListener("visibilitychange", tellVisibility, { signal });
    for (const type of ["resize", "scroll"]) visualViewport.addEventListener(type, () => this.#fitScreen(), { signal });
    this.socket = new Socket(`/ws/spaces/${space}`, {
      silence: 10_000,
      opened: tellVisibility,
      received: (message) => this.#received(message),
      closed: () => this.#closed(),
    });
    this.viewport.layout();
  }

  close() {
    this.#closing.abort();
    this.socket.stop();
    this.viewport.observer.disconnect();
    Object.values(this.#timers).forEach(clearTimeout);
    this.#resolveSyncs();
    this.root.remove();
  }

  // Put the keyboard in the page. A phone's would cover it, so there a tap on a field does that.
  begin() {
    if (byTouch()) this.expand(true);
    else this.keyboard.focus();
  }

  // Resolves once the page has had all the input so far.
  sync() {
    if (!this.drivable()) return null;
    this.keyboard.input.blur(); // This ends a composition that is under way.
    this.socket.send({ type: "sync" });
    return new Promise((resolve) => {
      this.#synced.push(resolve);
      setTimeout(resolve, SYNC_MS);
    });
  }

  expand(expanded) {
    if (expanded === Boolean(this.root.popover)) return;
    this.root.popover = expanded ? "manual" : null;
    if (expanded) this.root.showPopover();
    else this.fields.stopFollowing();
    const button = this.root.querySelector("[data-expand]");
    button.ariaLabel = button.title = expanded ? "Collapse" : "Expand";
    const icon = button.querySelector("use");
    icon.setAttribute("href", icon.getAttribute("href").replace(/#.*/, expanded ? "#collapse" : "#expand"));
    this.#fitScreen();
    this.viewport.reset();
  }

  #received(message) {
    this.#after("stale", STALE_MS, () => this.#setLink("stale"));
    if (this.#link === "stale") this.#setLink("live");
    if (message instanceof ArrayBuffer) return this.painter.receive(message);
    switch (message.type) {
      case "tick":
        return this.socket.send({ type: "tock", tick: message.tick });
      case "state":
        if (message.hidden_by && !this.#state.hidden_by) {
          this.painter.clear();
          this.#page = null;
          this.bar.show(null);
        }
        this.#state = message;
        return this.#render();
      case "page":
        if (message.problem && message.problem !== this.#page?.problem) this.#notify(message.problem);
        this.#page = message;
        this.bar.show(message);
        return this.#render();
      case "cursor":
        return (this.painter.canvas.style.cursor = this.desktop ? "" : message.shape);
      case "selection":
        return (this.clipboard.selection = message.text);
      case "clipboard":
        return this.clipboard.offer(message.text);
      case "focus":
        return this.fields.refresh();
      case "fields":
        this.root.dataset.fields = "known";
        return this.fields.update(this.desktop ? [] : message.fields);
      case "notice":
        return this.#notify(message.text);
      case "synced":
        return this.#resolveSyncs();
    }
  }

  #painted(seq, changed) {
    this.socket.send({ type: "ack", seq });
    if (!changed) return;
    if (this.#link === "connecting" || this.#link === "reconnecting") this.#setLink("live");
    if (this.drivable()) this.fields.refresh();
  }

  #closed() {
    clearTimeout(this.#timers.stale);
    this.painter.abandon();
    this.#resolveSyncs();
    this.#setLink("reconnecting");
  }

  #setLink(link) {
    if (link === "stale" && this.#link !== "live") return;
    this.#link = link;
    this.#render();
  }

  #render() {
    const { input, hidden_by } = this.#state;
    const [drivable, holding] = [this.drivable(), this.drivable({ holding: true })];
    const trouble = {
      connecting: "Connecting…",
      stale: "The connection is slow, so this picture may be old. Input is paused.",
      reconnecting: "Reconnecting… This picture may be old. Input is paused.",
    }[this.#link];
    const cover = this.root.querySelector(".cover");
    cover.textContent = hidden_by ? `${hidden_by} is working in this page. Only they can see it.` : (trouble ?? "");
    cover.hidden = !cover.textContent;
    this.root.dataset.input = drivable ? input : "no";
    if (this.root.classList.toggle("drivable", drivable)) this.fields.refresh();
    else this.painter.canvas.style.cursor = "";
    this.root.querySelector("[data-keyboard]").disabled = !drivable;
    this.keyboard.input.tabIndex = input === "no" ? -1 : 0;
    this.bar.setHolding(input === "yes");
    this.prompts.show(this.#page?.prompt, input !== "no", holding);
  }

  #leave() {
    (this.root.querySelector("[data-answer=done]") ?? this.root.querySelector("[data-expand]")).focus();
  }

  #notify(text, buttons = {}) {
    const notice = this.root.querySelector(".notice");
    const hide = () => (notice.hidden = true);
    const made = Object.entries(buttons).map(([name, act]) =>
      element("button", { onclick: () => (act(), hide()) }, name),
    );
    notice.replaceChildren(text, ...made);
    notice.hidden = false;
    this.#after("notice", 8000, hide);
  }

  // Safari on iOS lays its keyboard over the page, where Android makes the page shorter.
  #fitScreen() {
    this.root.style.setProperty("--visible-top", `${visualViewport.offsetTop}px`);
    this.root.style.setProperty("--visible-height", `${visualViewport.height * visualViewport.scale}px`);
  }

  #resolveSyncs() {
    for (const resolve of this.#synced.splice(0)) resolve();
  }

  #after(name, milliseconds, act) {
    clearTimeout(this.#timers[name]);
    this.#timers[name] = setTimeout(act, milliseconds);
  }
}

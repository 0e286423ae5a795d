// Keys and text. A real, invisible input has the focus, so that dead keys, input methods and soft keyboards
// work as they do anywhere. Characters are sent as characters, so no layout is assumed. Never log a key.

const [ALT, CONTROL, SHIFT] = [1, 2, 8];
const MAC = /Mac|iP/.test(navigator.platform);
const MAC_MOVES = { ArrowLeft: "Home", ArrowRight: "End" };
// Android's keyboards report Backspace only by deleting something, so there is always something.
const PADDING = "\u00a0\u00a0";

// Cmd becomes Ctrl: the browser at the other end takes Ctrl for its shortcuts.
export function modifiersOf(event) {
  return (event.altKey ? ALT : 0) | (event.ctrlKey || event.metaKey ? CONTROL : 0) | (event.shiftKey ? SHIFT : 0);
}

export class Keyboard {
  #sent = ""; // what the input held when it was last read
  #composing = false;
  #soft = false;

  constructor(input, { send, drivable, leave }) {
    Object.assign(this, { input, send, drivable, leave });
    input.addEventListener("keydown", (event) => this.#keydown(event));
    input.addEventListener("keyup", (event) => this.#key(event, false));
    input.addEventListener("input", (event) => this.#changed(event));
    input.addEventListener("compositionstart", () => this.#compose(true));
    input.addEventListener("compositionend", (event) => (this.#compose(false), this.#changed(event)));
    input.addEventListener("focus", () => this.#reset());
    input.addEventListener("blur", () => send({ type: "let_go" }));
  }

  get focused() {
    return document.activeElement === this.input;
  }

  focus() {
    this.input.focus({ preventScroll: true });
  }

  // An input method shows its candidates beside the input, so keep that near the last click.
  focusAt({ clientX, clientY }) {
    const box = this.input.parentElement.getBoundingClientRect();
    const [left, top] = [
      Math.min(clientX - box.left, box.width - 200),
      Math.min(clientY - box.top + 16, box.height - 32),
    ];
    Object.assign(this.input.style, { left: `${Math.max(0, left)}px`, top: `${Math.max(0, top)}px` });
    this.#soft = false;
    this.input.type = "text"; // Input methods are off in a password field.
    this.focus();
  }

  // Open the soft keyboard that suits a field of the page.
  openFor({ mode = "text", password = false, code = false } = {}) {
    this.#soft = true;
    const wanted = {
      type: password ? "password" : "text",
      inputMode: mode,
      autocomplete: code ? "one-time-code" : "off",
    };
    if (this.focused && Object.entries(wanted).every(([name, value]) => this.input[name] === value)) return;
    Object.assign(this.input, wanted);
    this.#reset();
    this.focus();
  }

  #keydown(event) {
    if (event.isComposing || event.keyCode === 229 || ["Dead", "Process", "Unidentified"].includes(event.key)) return;
    if (event.key === "Escape" && event.shiftKey) {
      event.preventDefault();
      this.leave();
      return;
    }
    if (!this.drivable()) return;
    const { key, modifiers } = translate(event);
    const shortcut = modifiers & CONTROL ? key.toLowerCase() : "";
    // These become this browser's own clipboard events, which need no permission.
    if (shortcut === "v" || (key === "Insert" && event.shiftKey)) return;
    if (shortcut !== "c" && shortcut !== "x") event.preventDefault();
    this.#key(event, true);
    // macOS sends no keyup for a key that was pressed with Cmd.
    if (event.metaKey && event.key !== "Meta") this.#key(event, false);
  }

  #key(event, down) {
    if (event.key !== "AltGraph") this.send({ type: "key", down, code: event.code, ...translate(event) });
  }

  #compose(composing) {
    this.#composing = composing;
    this.input.classList.toggle("composing", composing && !this.#soft);
  }

  // Send the difference between what the input held and what it holds now.
  #changed(event) {
    // Android's keyboards compose every word, so there each letter goes at once and is corrected later.
    if (this.#composing && !this.#soft) return;
    const [before, after] = [[...this.#sent], [...this.input.value]];
    let same = 0;
    while (same < before.length && before[same] === after[same]) same++;
    const deleting = event.inputType?.startsWith("delete");
    const removed = before.length - (deleting ? same : Math.max(same, PADDING.length));
    for (let i = 0; i < removed; i++) {
      for (const down of [true, false]) this.send({ type: "key", down, key: "Backspace", code: "Backspace" });
    }
    const text = after.slice(same).join("");
    if (text) this.send({ type: "text", text });
    this.#sent = this.input.value;
    if (!this.#composing) this.#reset();
  }

  #reset() {
    this.input.value = this.#sent = PADDING;
    this.input.setSelectionRange(PADDING.length, PADDING.length);
  }
}

function translate(event) {
  const modifiers = modifiersOf(event);
  const key = event.key === "Meta" ? "Control" : event.key;
  if ([...key].length === 1) {
    // AltGr arrives as Ctrl+Alt on Windows, and Option types characters on a Mac. Neither is a shortcut.
    const altGr = event.getModifierState("AltGraph") || (event.altKey && (event.ctrlKey || (MAC && !event.metaKey)));
    if (altGr) return { key, modifiers: modifiers & SHIFT };
    // Ctrl+С on a Cyrillic layout is Ctrl+C.
    const latin = modifiers & CONTROL && key > "\x7f" && event.code.match(/^Key(.)$/);
    return { key: latin ? latin[1].toLowerCase() : key, modifiers };
  }
  if (event.metaKey && MAC_MOVES[key]) return { key: MAC_MOVES[key], modifiers: modifiers & SHIFT };
  if (MAC && modifiers & ALT && key !== "Alt") return { key, modifiers: (modifiers & SHIFT) | CONTROL };
  return { key, modifiers };
}

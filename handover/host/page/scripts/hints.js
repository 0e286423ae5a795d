// What a viewer needs beside the picture: the pointer's shape, the fields, the selection and open menus.

const MAX_SELECTION = 100_000;
const MAX_FIELDS = 200;
const MAX_OPTIONS = 5000;

function describe(field) {
  const { x, y, width, height } = field.getBoundingClientRect();
  const byType = { number: "decimal", tel: "tel", email: "email", url: "url", search: "search" }[field.type];
  const digits = /^(\[0-9\]|\\d)[*+{]/.test(field.pattern ?? "");
  const code = /one-time-code/.test(field.autocomplete ?? "");
  const mode = field.inputMode || byType || (digits || code ? "numeric" : "text");
  return { id: idOf(field), x, y, width, height, mode, code, password: field.type === "password" };
}

const takesKeys = (field) =>
  isTextField(field) && !field.disabled && !field.readOnly && !/^(date|time|month|week)/.test(field.type ?? "");

probe.fields = () =>
  textFields()
    .filter((field) => takesKeys(field) && field.checkVisibility({ visibilityProperty: true }))
    .map((field) => ({ ...describe(field), focused: document.hasFocus() && field === focused() }))
    .filter(({ x, y, width, height }) => x + width > 0 && y + height > 0 && x < innerWidth && y < innerHeight)
    .slice(0, MAX_FIELDS);

on("visibilitychange", () => document.hidden || report("shown"));
on("focusin", () => report("focus"));
on("focusout", () => report("focus"));

let cursor = "";
function cursorAt(event) {
  const element = targetOf(event);
  if (!(element instanceof Element)) return "default";
  const style = getComputedStyle(element).cursor.split(",").at(-1).trim();
  if (style !== "auto") return style;
  if (isTextField(element)) return "text";
  const range = document.createRange();
  for (const node of element.childNodes) {
    if (node.nodeType !== Node.TEXT_NODE) continue;
    range.selectNode(node);
    for (const { left, right, top, bottom } of range.getClientRects()) {
      if (event.x >= left && event.x <= right && event.y >= top && event.y <= bottom) return "text";
    }
  }
  return "default";
}
on("pointerover", () => (cursor = ""));
on("pointermove", (event) => {
  const shape = cursorAt(event);
  if (shape !== cursor) report("cursor", { shape: (cursor = shape) });
});

let selection = "";
function selectedText() {
  const field = focused();
  if (field?.type === "password") return "";
  if (typeof field?.selectionStart === "number") return field.value.slice(field.selectionStart, field.selectionEnd);
  return String(getSelection() ?? "");
}
function noteSelection() {
  const text = selectedText().slice(0, MAX_SELECTION);
  if (text !== selection) report("selection", { text: (selection = text) });
}
on("selectionchange", noteSelection);
on("select", noteSelection);

// A page's own "Copy" button.
navigator.clipboard?.addEventListener("clipboardchange", () => report("clipboard"));
for (const type of ["copy", "cut"]) on(type, () => report("copied", { text: selectedText().slice(0, MAX_SELECTION) }));

// A link with a download attribute starts no navigation that the host could see.
globalThis.navigation?.addEventListener("navigate", (event) => event.downloadRequest === null || report("download"));

// Tells the host how to enter the text, unless the page's own paste handler took it.
probe.paste = (text) => {
  const field = focused();
  if (!document.hasFocus() || !field || field.contentWindow) return null;
  const before = new Map(textFields().map((each) => [each, valueOf(each)]));
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  const event = new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true, composed: true });
  if (field.dispatchEvent(event)) return field.maxLength === 1 ? "keys" : "insert";
  return new Promise((resolve) =>
    setTimeout(() => {
      for (const [each, value] of before) if (valueOf(each) !== value) noteTyping(each);
      resolve("done");
    }, 30),
  );
};

// The browser's own menu leads to its settings and its files. A page's menu still opens.
on("contextmenu", (event) => event.preventDefault());

let menu = null;
function noteMenu() {
  const open = document.querySelector("select:open, input:open") ?? (focused()?.matches(":open") ? focused() : null);
  const native = open?.matches("select, input") && getComputedStyle(open).appearance !== "base-select";
  if (!native || open === menu) return;
  menu = open;
  const options = [...(open.options ?? [])].slice(0, MAX_OPTIONS).filter((option) => !option.hidden);
  report("menu", {
    kind: open.options ? "select" : open.type,
    message: (open.ariaLabel || open.labels?.[0]?.firstChild?.textContent || "").trim().slice(0, 200),
    default: open.options ? String(open.selectedIndex) : open.value,
    min: open.min,
    max: open.max,
    options: options.map((option) => ({
      value: String(option.index),
      label: option.label.slice(0, 200),
      group: option.closest("optgroup")?.label.slice(0, 200),
      disabled: option.matches(":disabled"),
    })),
  });
  const watch = setInterval(() => {
    if (open.matches(":open")) return;
    clearInterval(watch);
    menu = null;
    report("menu_closed");
  }, 50);
  probe.pick = (value) => {
    const property = open.options ? "selectedIndex" : "value";
    if (String(open[property]) === value) return;
    open[property] = value;
    for (const type of ["input", "change"])
      open.dispatchEvent(new Event(type, { bubbles: true, composed: type === "input" }));
  };
}
for (const type of ["mousedown", "click", "keydown", "keyup"]) {
  on(type, (event) => {
    if (type.startsWith("key") && !targetOf(event).matches?.("select, input[type]:not([type=text], [type=password])"))
      return;
    for (const delay of [0, 100]) setTimeout(noteMenu, delay);
  });
}

on("pointerup", () => setTimeout(() => report("pointer")));

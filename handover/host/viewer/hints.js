// Reports what a viewer needs and cannot get from the picture: the text fields, the cursor's shape, the selection,
// and open menus. It also reports a few events that the DevTools protocol does not tell the host about.

/* global isTextField, recordTyping, isKept */
/* global probe, report, listen, targetOf, textOf, idOf, focusedElement, textFields */

const MAX_SELECTION = 100_000;
const MAX_FIELDS = 200;
const MAX_OPTIONS = 5000;

// 1. Text fields. A phone's viewer needs them to open the right keyboard for a tap.

/** @type {Partial<Record<string, string>>} */
const INPUT_MODE_BY_TYPE = { number: "decimal", tel: "tel", email: "email", url: "url", search: "search" };

/** @param {TextField} field */
function describeField(field) {
  const { x, y, width, height } = field.getBoundingClientRect();
  const digitsOnly = /^(\[0-9\]|\\d)[*+{]/.test(field.pattern ?? "");
  const code = /one-time-code/.test(field.autocomplete ?? "");
  const mode = field.inputMode || INPUT_MODE_BY_TYPE[field.type ?? ""] || (digitsOnly || code ? "numeric" : "text");
  const labelBox = field.labels?.[0]?.getBoundingClientRect();
  // Where its label starts, counted from the field's own corner.
  const label = labelBox?.width ? { x: labelBox.x - x, y: labelBox.y - y } : null;
  return { id: idOf(field), x, y, width, height, label, mode, code, password: field.type === "password" };
}

/**
 * Date and time fields are left out, because on a phone they are filled in with a picker.
 * @param {TextField} field
 */
const needsKeyboard = (field) =>
  isTextField(field) && !field.disabled && !field.readOnly && !/^(date|time|month|week)/.test(field.type ?? "");

probe.fields = () =>
  textFields()
    .filter((field) => needsKeyboard(field) && field.checkVisibility({ visibilityProperty: true }))
    .map((field) => ({ ...describeField(field), focused: document.hasFocus() && field === focusedElement() }))
    .filter(({ x, y, width, height }) => x + width > 0 && y + height > 0 && x < innerWidth && y < innerHeight)
    .slice(0, MAX_FIELDS);

// After the page has been laid out for another screen, the field that the person chose may be out of sight.
probe.revealFocus = () => {
  const field = focusedElement();
  if (field && document.hasFocus() && isTextField(field)) field.scrollIntoView({ block: "center", inline: "nearest" });
};

listen("focusin", () => report("focus"));
listen("focusout", () => report("focus"));

// 2. The cursor's shape.

let reportedCursor = "";

/** @param {PointerEvent} event */
function cursorAt(event) {
  const element = targetOf(event);
  if (!(element instanceof Element)) return "default";
  // The value may list images, but it always ends with a keyword.
  const style = /** @type {string} */ (getComputedStyle(element).cursor.split(",").at(-1)).trim();
  if (style !== "auto") return style;
  // For "auto", a browser shows the text cursor over a field or over text, and the arrow everywhere else.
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

// The pointer may have come from another frame, which reported a different shape, so the next move reports again.
listen("pointerover", () => (reportedCursor = ""));
listen("pointermove", (event) => {
  const shape = cursorAt(event);
  if (shape === reportedCursor) return;
  reportedCursor = shape;
  report("cursor", { shape });
});

// 3. The selection and the clipboard.

let reportedSelection = "";

function selectedText() {
  const field = focusedElement();
  if (field?.type === "password" || isKept(field)) return "";
  if (typeof field?.selectionStart !== "number") return String(getSelection() ?? "");
  return textOf(field).slice(field.selectionStart, field.selectionEnd ?? undefined);
}

function reportSelection() {
  const text = selectedText().slice(0, MAX_SELECTION);
  if (text === reportedSelection) return;
  reportedSelection = text;
  report("selection", { text });
}

listen("selectionchange", reportSelection);
listen("select", reportSelection);

const reportCopied = () => report("copied", { text: selectedText().slice(0, MAX_SELECTION) });
listen("copy", reportCopied);
listen("cut", reportCopied);
// A page's own "Copy" button may write to the clipboard without a copy event.
navigator.clipboard?.addEventListener("clipboardchange", () => report("clipboard"));

// Offers a person's text to the page's own paste handler, without using the remote browser's clipboard.
// The result tells the host what is left to do:
//   null      The focus is not in this frame.
//   "insert"  Insert the text.
//   "keys"    Type the text key by key, because the field is one box of a code and the focus has to move on.
//   "done"    Nothing, because the page's handler took the text.
probe.paste = (text) => {
  const field = focusedElement();
  if (!document.hasFocus() || !field || field.contentWindow) return null;
  const valuesBefore = new Map(textFields().map((each) => [each, textOf(each)]));
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  const event = new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true, composed: true });
  if (field.dispatchEvent(event)) return field.maxLength === 1 ? "keys" : "insert";
  // A handler that fills in fields causes no trusted input event. Give it a moment, and then record what it changed.
  return new Promise((resolve) =>
    setTimeout(() => {
      for (const [each, value] of valuesBefore) if (textOf(each) !== value) recordTyping(each);
      resolve("done");
    }, 30),
  );
};

// 4. Menus. A headless browser does not draw a <select>'s menu or an input's picker, so the viewer shows its own.

// The browser's context menu leads to its settings and its files, so it must not open. A page's own menu still does.
listen("contextmenu", (event) => event.preventDefault());

/** @type {MenuElement | null} */
let reportedMenu = null;

function reportOpenMenu() {
  const menu = /** @type {MenuElement | null} */ (
    document.querySelector("select:open, input:open") ?? (focusedElement()?.matches(":open") ? focusedElement() : null)
  );
  // With "appearance: base-select", the menu is part of the page, so it is already in the picture.
  const isNative = menu?.matches("select, input") && getComputedStyle(menu).appearance !== "base-select";
  if (!menu || !isNative || menu === reportedMenu) return;
  reportedMenu = menu;
  const options = [...(menu.options ?? [])].slice(0, MAX_OPTIONS).filter((option) => !option.hidden);
  report("menu", {
    kind: menu.options ? "select" : menu.type,
    message: (menu.ariaLabel || menu.labels?.[0]?.firstChild?.textContent || "").trim().slice(0, 200),
    default: menu.options ? String(menu.selectedIndex) : menu.value,
    min: menu.min,
    max: menu.max,
    options: options.map((option) => ({
      value: String(option.index),
      label: option.label.slice(0, 200),
      group: option.closest("optgroup")?.label.slice(0, 200),
      disabled: option.matches(":disabled"),
    })),
  });
  // No event says that a menu has closed, so poll for that.
  const poll = setInterval(() => {
    if (menu.matches(":open")) return;
    clearInterval(poll);
    reportedMenu = null;
    report("menu_closed");
  }, 50);
  // The host calls this with the person's choice: an option's index for a select, and the value for an input.
  probe.pick = (value) => {
    const property = menu.options ? "selectedIndex" : "value";
    if (String(menu[property]) === value) return;
    Object.assign(menu, { [property]: value });
    menu.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
    menu.dispatchEvent(new Event("change", { bubbles: true }));
  };
}

// No event says that a menu has opened either. Look after each click or key that could open one, and once more a
// little later in case it was slow to open.
function lookForMenuSoon() {
  for (const delay of [0, 100]) setTimeout(reportOpenMenu, delay);
}

/** @param {KeyboardEvent} event */
function lookForMenuAfterKey(event) {
  const target = /** @type {Partial<Element>} */ (targetOf(event));
  if (target.matches?.("select, input[type]:not([type=text], [type=password])")) lookForMenuSoon();
}

listen("mousedown", lookForMenuSoon);
listen("click", lookForMenuSoon);
listen("keydown", lookForMenuAfterKey);
listen("keyup", lookForMenuAfterKey);

// 5. Events that the host cannot see by itself.

// On a desktop, a person can switch tabs in the browser's own window.
listen("visibilitychange", () => {
  if (!document.hidden) report("shown");
});

// A link with a download attribute starts no navigation that the host could see.
globalThis.navigation?.addEventListener("navigate", (event) => {
  if (event.downloadRequest !== null) report("download");
});

// The host holds back keys until the page has handled the click before them. The timer runs after the page's handlers.
listen("pointerup", () => setTimeout(() => report("pointer")));

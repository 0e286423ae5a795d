// What the tools ask about an element, and do to it, that Playwright has no call for. tools/elements.py calls these.

/* global MASK, SECRET_MARK, isTextField, isSecret, exactText, rangeOf, rawOffset, rawValue */
/* global placeOf, seenText */

// These keep their text in a model of their own, and change what is typed: they indent it and close its brackets.
const CODE_EDITORS = ".monaco-editor, .cm-editor, .CodeMirror:not(.cm-editor), .ace_editor";
const TEXT_EDITORS =
  ".ProseMirror, .ql-editor, .public-DraftEditor-content, .ck-editor__editable, trix-editor, " +
  "[data-lexical-editor], [data-slate-editor]";
const EDITABLE =
  ".native-edit-context, textarea:not([readonly]), input:not([type=hidden]), " +
  "[contenteditable]:not([contenteditable=false])";
const CHOICE_WIDGETS = "[role=combobox], [role=listbox], [aria-haspopup=listbox]";
const RADIOS = "input[type=radio], [role=radio], [role=menuitemradio]";
const CHECKBOXES = "input[type=checkbox], [role=checkbox], [role=switch], [role=menuitemcheckbox]";
const PLAIN_TYPES = /^(text|textarea|email|password|search|tel|url)$/;
const MAX_NAMED = 20;

/** @param {string | null | undefined} text */
const oneLine = (text) => (text ?? "").replace(/\s+/g, " ").trim();

/** @param {Element} element */
function isShown(element) {
  const { width, height } = element.getBoundingClientRect();
  return width > 0 && height > 0 && element.checkVisibility({ visibilityProperty: true });
}

/** @param {Element} element */
const parentOf = (element) => element.parentElement ?? /** @type {ShadowRoot | null} */ (element.parentNode)?.host;

/**
 * A label, or something in one, stands for its field.
 * @param {Element} element
 */
const controlOf = (element) =>
  (!element.matches(`${EDITABLE}, select, button, [role]`) && element.closest("label")?.control) || element;

/**
 * The editor that this element is part of, or is a plain wrapper around.
 * @param {Element} element
 */
function editorOf(element) {
  if (element.matches("input")) return null; // such as the search box of an editor
  const around = element.closest(CODE_EDITORS) ?? element.closest(TEXT_EDITORS);
  if (around || isTextField(element)) return around;
  const inside = [...element.querySelectorAll(`${CODE_EDITORS}, ${TEXT_EDITORS}`)].filter(isShown);
  return inside.length === 1 ? inside[0] : null;
}

/**
 * The element that has the focus while somebody types in this one.
 * @param {Element} element
 */
function keyboardTargetOf(element) {
  const editor = editorOf(element);
  if (!editor) return /** @type {HTMLElement} */ (controlOf(element));
  const inputs = editor.matches(CODE_EDITORS) ? [...editor.querySelectorAll(EDITABLE)] : [];
  const ofItsText = inputs.find((input) => !input.matches("input") && !input.closest(".find-widget"));
  return /** @type {HTMLElement} */ (ofItsText ?? editor);
}

/** @param {Element} field */
function kindOf(field) {
  if (field instanceof HTMLSelectElement) return "select";
  if (field.matches(CHECKBOXES)) return "checkbox";
  if (field.matches(RADIOS)) return "radio";
  if (field.matches("input[type=range], input[type=color]")) return "text";
  if (isTextField(field) && !field.matches(CHOICE_WIDGETS) && !editorOf(field)) return "text";
  if (field.matches("[role=radiogroup], fieldset") && field.querySelector(RADIOS)) return "radiogroup";
  if (editorOf(field)) return "editor";
  return field.closest(CHOICE_WIDGETS) || field.querySelector(CHOICE_WIDGETS) ? "combobox" : "other";
}

/** @param {Element} option */
function namesOf(option) {
  const { labels, label, value } = /** @type {Partial<HTMLInputElement & HTMLOptionElement>} */ (option);
  const shown = option.ariaLabel || label || labels?.[0]?.textContent || exactText(option);
  const names = [shown, value, option.getAttribute("data-value"), exactText(option).split("\n")[0]];
  return names.map((each) => (typeof each === "string" ? oneLine(each) : ""));
}

/**
 * The option with this label or value, in this letter case or else in any.
 * @param {Element[]} options
 * @param {string} wanted
 */
function optionNamed(options, wanted) {
  const named = options.map((option) => ({ option, names: namesOf(option).filter(Boolean) }));
  const exact = oneLine(wanted);
  const found =
    named.find(({ names }) => names.includes(exact)) ??
    named.find(({ names }) => names.some((each) => each.toLowerCase() === exact.toLowerCase()));
  return found?.option ?? null;
}

/**
 * The options of a select or of a radio's group, or those that a combobox is showing now.
 * @param {Element} element
 * @returns {Element[]}
 */
function optionsOf(element) {
  const field = controlOf(element);
  const root = /** @type {Document | ShadowRoot} */ (field.getRootNode());
  if (field instanceof HTMLSelectElement) return [...field.options];
  if (field instanceof HTMLInputElement && field.type === "radio" && field.name) {
    return [...root.querySelectorAll("input")].filter((each) => each.name === field.name && each.form === field.form);
  }
  if (/^radio/.test(kindOf(field))) {
    return [...(field.closest("[role=radiogroup], fieldset")?.querySelectorAll(RADIOS) ?? [field])];
  }
  const widget = field.closest(CHOICE_WIDGETS) ?? field.querySelector(CHOICE_WIDGETS) ?? field;
  const ids = `${widget.getAttribute("aria-controls") ?? ""} ${widget.getAttribute("aria-owns") ?? ""}`.split(" ");
  const lists = [widget, ...ids.flatMap((id) => root.getElementById(id) ?? [])];
  const inLists = (/** @type {string} */ selector) => lists.flatMap((list) => [...list.querySelectorAll(selector)]);
  let own = inLists("[role=option], [role=menuitem], [role=treeitem], [role=gridcell]");
  // Some lists, such as Fomantic UI's, give their items no role.
  if (!own.length) own = inLists("[role=listbox] :is(a, li, button, [data-value])");
  // Many widgets do not say which list is theirs. It is then the one that has just opened.
  if (own.length || lists.length > 1) return own.filter(isShown);
  const anywhere = [root, document].flatMap((each) => [...each.querySelectorAll("[role=option]")]);
  return anywhere.filter((option) => isShown(option) && !shownBeforeOpening.has(option));
}

/** @type {WeakSet<Element>} The options of other lists, which were showing before a combobox was opened. */
let shownBeforeOpening = new WeakSet();

/**
 * What a click on the middle of this element would hit in its place: the whole dialog or banner.
 * @param {Element} element
 */
function coverOf(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  let cover = root.elementFromPoint(x + width / 2, y + height / 2);
  if (!cover || element.contains(cover)) return null;
  const dialogs = document.querySelectorAll("dialog[open], [role=dialog], [role=alertdialog]");
  const modal = [...dialogs].findLast((each) => isShown(each) && each.matches(":modal, [aria-modal=true]"));
  if (modal && !modal.contains(element)) return modal;
  if (cover.contains(element)) return null;
  const { host } = /** @type {Partial<ShadowRoot>} */ (root);
  for (let outer = parentOf(cover); outer && outer !== host && !outer.contains(element); outer = parentOf(outer)) {
    cover = outer;
  }
  return cover;
}

/**
 * Sends a clipboard event that does not touch the browser's clipboard. Returns whether the page took it over.
 * @param {Element} element
 * @param {"copy" | "paste"} type
 * @param {DataTransfer} clipboardData
 */
const handles = (element, type, clipboardData) =>
  !element.dispatchEvent(new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true }));

/** @type {Record<string, (element: Element, ...args: any[]) => unknown>} */
const elementFunctions = {
  describe(element) {
    const field = controlOf(element);
    const editor = editorOf(field);
    const input = /** @type {TextField} */ (keyboardTargetOf(field));
    const kind = kindOf(field);
    const { labels } = /** @type {Partial<HTMLInputElement>} */ (field);
    const isLocked = editor ? input.contentEditable === "false" || input.ariaReadOnly === "true" : false;
    return {
      kind,
      shown: [editor ?? field, element, ...(/checkbox|radio/.test(kind) ? (labels ?? []) : [])].some(isShown),
      disabled: field.matches(":disabled") || Boolean(field.closest("[aria-disabled=true]")),
      read_only: Boolean(input.readOnly) || isLocked,
      takes_text: kind === "text" || kind === "editor" || isTextField(field),
      secret: isSecret(input) || Boolean(input.closest(`[${SECRET_MARK}]`)),
      // Part of a rich text, such as one paragraph, can be replaced without the rest.
      is_part: Boolean(editor?.matches(TEXT_EDITORS) && editor !== field && editor.contains(field)),
      // These editors draw only the lines that are in view.
      draws_in_part: Boolean(
        element.closest(".monaco-editor") ?? element.closest(".cm-editor")?.querySelector(".cm-gap"),
      ),
      // Monaco asks the browser for its clipboard before it puts in what was pasted, and a key meanwhile cancels that.
      pastes_late: Boolean(editor?.matches(".monaco-editor")),
    };
  },

  place: placeOf,

  scrollIntoFramesView(element) {
    if (window !== window.top) element.scrollIntoView({ block: "nearest", inline: "nearest" });
    return true;
  },

  cover(element) {
    const cover = coverOf(element);
    if (!cover) return null;
    const buttons = [...cover.querySelectorAll("button, [role=button], input[type=button], input[type=submit], a")];
    return {
      tag: cover.localName + (cover.id ? `#${cover.id}` : cover.classList[0] ? `.${cover.classList[0]}` : ""),
      role: cover.role ?? (cover.localName === "dialog" ? "dialog" : ""),
      label: oneLine(cover.ariaLabel || cover.querySelector("h1, h2, h3, h4, [role=heading]")?.textContent),
      place: placeOf(cover),
      buttons: buttons.filter(isShown).slice(0, MAX_NAMED).map(placeOf),
    };
  },

  text(element, read = exactText) {
    if (element.closest(`[${SECRET_MARK}]`)) return exactText(element) && MASK;
    const code = element.closest(CODE_EDITORS);
    const isWhole = code && (element === code || element === keyboardTargetOf(element));
    return read((isWhole && code.querySelector(".cm-content, .view-lines")) || element);
  },
  seenText: (element) => elementFunctions.text(element, seenText),

  // Choosing from a list

  option: (element, wanted) => optionNamed(optionsOf(element), wanted),
  optionIndex(element, wanted) {
    const options = optionsOf(element);
    const option = optionNamed(options, wanted);
    return option && options.indexOf(option);
  },
  optionNames: (element) =>
    optionsOf(element)
      .slice(0, MAX_NAMED)
      .map((option) => namesOf(option)[0]),

  /** Returns whether the list is open already. */
  prepareToOpen(element) {
    const widget = element.closest(CHOICE_WIDGETS) ?? element.querySelector(CHOICE_WIDGETS);
    const isOpen = widget?.ariaExpanded === "true" || widget?.role === "listbox";
    shownBeforeOpening = new WeakSet(isOpen ? [] : [...document.querySelectorAll("[role=option]")].filter(isShown));
    return isOpen;
  },

  /** Whether an open list has put the focus in a box that searches it. */
  searchIsFocused(element) {
    const focused = /** @type {Document | ShadowRoot} */ (element.getRootNode()).activeElement;
    const searches = focused && (element.contains(focused) || focused.matches("[aria-autocomplete], [type=search]"));
    return Boolean(searches && isTextField(focused) && !focused.readOnly);
  },

  // Text

  /** Gives it the keyboard. A cursor or selection that it has already is kept. Otherwise the cursor is at the end. */
  focus(element) {
    const input = keyboardTargetOf(element);
    if (/** @type {Document | ShadowRoot} */ (input.getRootNode()).activeElement === input) return true;
    input.focus();
    if (input instanceof HTMLInputElement || (input instanceof HTMLTextAreaElement && !editorOf(input))) {
      if (input.selectionStart === 0 && !input.selectionEnd) input.setSelectionRange(2 ** 31, 2 ** 31);
    } else if (input.isContentEditable && !input.closest(CODE_EDITORS)) {
      getSelection()?.selectAllChildren(input.contains(element) ? element : input);
      getSelection()?.collapseToEnd();
    }
    return true;
  },

  /** Selects all of a field that takes any text as it is. Returns false for any other, or if it refuses the focus. */
  selectPlainField(element) {
    const field = /** @type {HTMLInputElement} */ (controlOf(element));
    if (!field.matches("input, textarea") || !PLAIN_TYPES.test(field.type)) return false;
    field.select();
    field.focus();
    return /** @type {Document | ShadowRoot} */ (field.getRootNode()).activeElement === field;
  },

  selectContents(element) {
    getSelection()?.selectAllChildren(element);
    return true;
  },

  /** Returns whether the page took the text. If not, it is still to be inserted. */
  paste(element, text) {
    const input = keyboardTargetOf(element);
    const clipboard = new DataTransfer();
    clipboard.setData("text/plain", text);
    if (input.matches(".ProseMirror")) {
      // ProseMirror drops the empty lines of plain text. It keeps them, and the spaces, in what it has copied itself.
      const lines = text.split("\n").map((/** @type {string} */ line) => {
        return Object.assign(document.createElement("p"), { textContent: line });
      });
      lines[0].dataset.pmSlice = "1 1 []";
      clipboard.setData("text/html", lines.map((/** @type {Element} */ line) => line.outerHTML).join(""));
    }
    return handles(input, "paste", clipboard);
  },

  /** What an editor would put on the clipboard for its selection. */
  copy(element) {
    const input = keyboardTargetOf(element);
    const clipboard = new DataTransfer();
    return handles(input, "copy", clipboard) ? clipboard.getData("text/plain") : null;
  },

  /** Returns false if the text is not there. For Monaco, it returns where to click for the two ends. */
  selectText(element, wanted) {
    const [input, editor] = [keyboardTargetOf(element), editorOf(element)];
    if (!editor && (input instanceof HTMLInputElement || input instanceof HTMLTextAreaElement)) {
      const at = input.value.indexOf(wanted);
      const [start, end] = [at, at + wanted.length].map((offset) => rawOffset(input.value, rawValue(input), offset));
      if (at < 0 || start === null || end === null || input.selectionStart === null) return false;
      input.focus();
      input.setSelectionRange(start, end);
      return true;
    }
    const lines = editor?.querySelector(".cm-content, .view-lines");
    const range = rangeOf(lines ?? element, wanted);
    if (!range) return false;
    if (editor?.matches(".monaco-editor")) {
      const [corner, boxes] = [editor.getBoundingClientRect(), [...range.getClientRects()]];
      const [first, last] = [boxes[0], boxes[boxes.length - 1]];
      return [
        { x: first.left + 1 - corner.x, y: first.top + first.height / 2 - corner.y },
        { x: last.right - 1 - corner.x, y: last.top + last.height / 2 - corner.y },
      ];
    }
    range.startContainer.parentElement?.scrollIntoView({ block: "nearest" });
    /** @type {HTMLElement | null | undefined} */ (range.startContainer.parentElement?.closest(EDITABLE))?.focus();
    getSelection()?.setBaseAndExtent(range.startContainer, range.startOffset, range.endContainer, range.endOffset);
    return true;
  },

  editor: editorOf,

  /** A checkbox or radio, or its label if the page has hidden the box itself. */
  clickable(element) {
    const label = /** @type {Partial<HTMLInputElement>} */ (element).labels?.[0];
    const { width } = element.getBoundingClientRect();
    return label && isShown(label) && (width < 4 || !isShown(element)) ? label : element;
  },
};

Object.assign(globalThis, {
  /**
   * The selector engine's code. An engine can only return elements, so any other value is the text of a new one.
   * @param {Element} element
   * @param {string} call A function's name and arguments, as percent-encoded JSON.
   */
  callOnElement(element, call) {
    const { functionName, args, wantsElement } = JSON.parse(decodeURIComponent(call));
    const value = elementFunctions[functionName](element, ...args);
    if (wantsElement) return value ? [value] : [];
    return [Object.assign(document.createElement("output"), { textContent: JSON.stringify(value) })];
  },
});

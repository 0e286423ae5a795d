// What the tools ask about an element, and do to it, that Playwright has no call for. tools/elements.py calls these.
// The scripts in acting/ add more of them.

/* global MASK, SECRET_MARK, allRoots, isTextField, isSecret, isSeen, exactText, placeOf, seenText, spotsOn */
/* exported addElementFunctions, outwardsFrom, elementUnder, isDisabled */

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
 * An element and all that is drawn around it, through slots and shadow roots.
 * @param {Element | null | undefined} element
 */
function outwardsFrom(element) {
  const chain = [];
  for (let each = element; each; each = each.assignedSlot ?? parentOf(each)) chain.push(each);
  return chain;
}

/**
 * What the pointer would be on at this point, even inside a shadow tree.
 * @param {{ x: number, y: number }} point
 */
function elementUnder({ x, y }) {
  let hit = document.elementFromPoint(x, y);
  for (let inner; (inner = hit?.shadowRoot?.elementFromPoint(x, y)) && inner !== hit;) hit = inner;
  return hit;
}

/** @param {Element} field */
const isDisabled = (field) =>
  outwardsFrom(field).some((each) => each.ariaDisabled === "true") || field.matches(":disabled");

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

/**
 * What a click on the middle of this element would hit in its place: the whole dialog or banner.
 * @param {Element} element
 */
function coverOf(element) {
  const [middle] = spotsOn(element);
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  let cover = middle && root.elementFromPoint(middle.x, middle.y);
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

/** @type {Record<string, (element: Element, ...args: any[]) => unknown>} */
const elementFunctions = {
  describe(element) {
    const field = controlOf(element);
    const editor = editorOf(field);
    const input = /** @type {TextField} */ (keyboardTargetOf(field));
    const kind = kindOf(field);
    const { labels } = /** @type {Partial<HTMLInputElement>} */ (field);
    const isLocked = editor ? input.contentEditable === "false" || input.ariaReadOnly === "true" : false;
    // A page may draw these in its own way, and leave the real one no size.
    const isRedrawn = /checkbox|radio|combobox/.test(kind) && field instanceof HTMLInputElement;
    const around = field.checkVisibility({ visibilityProperty: true }) && parentOf(field);
    return {
      kind,
      type: field instanceof HTMLInputElement || field instanceof HTMLSelectElement ? field.type : "",
      shown: [editor ?? field, element, ...(isRedrawn ? [...(labels ?? []), around || field] : [])].some(isShown),
      disabled: isDisabled(field),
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

  exists: () => true,
  ifSeen: (element) => (isSeen(element) ? element : null),
  control: controlOf,

  cover(element) {
    const { labels } = /** @type {Partial<HTMLInputElement>} */ (element);
    const cover = coverOf([...(labels ?? [])].find((label) => isShown(label) && !isShown(element)) ?? element);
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
};

/** @param {typeof elementFunctions} functions */
const addElementFunctions = (functions) => Object.assign(elementFunctions, functions);

Object.assign(globalThis, {
  /**
   * For shortcuts.py.
   * @param {Element | null} element
   * @param {string} functionName
   * @param {unknown[]} args
   */
  answerAbout: (element, functionName, args) =>
    element && { value: elementFunctions[functionName](element, ...args) ?? null },

  /**
   * A selector's one match, where Playwright would find the same. Its selectors also cross into shadow roots.
   * @param {string} selector
   */
  onlyMatchOf(selector) {
    if (!CSS.supports(`selector(${selector})`) || /:scope|&/.test(selector)) return null;
    const [first, second] = document.querySelectorAll(selector);
    return first && !second && [...allRoots()].length === 1 ? first : null;
  },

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

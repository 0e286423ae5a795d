// Focuses, selects and pastes in fields and editors. typing.py calls these.

/* global CODE_EDITORS, EDITABLE, addElementFunctions, controlOf, editorOf, keyboardTargetOf, rangeOf */
/* global rawOffset, rawValue, watchField */

const PLAIN_TYPES = /^(text|textarea|email|password|search|tel|url)$/;

/**
 * Sends a clipboard event that does not touch the browser's clipboard. Returns whether the page took it over.
 * @param {Element} element
 * @param {"copy" | "paste"} type
 * @param {DataTransfer} clipboardData
 */
const handles = (element, type, clipboardData) =>
  !element.dispatchEvent(new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true }));

addElementFunctions({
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

  /** Gives it the keyboard, so that keys add to its text. A cursor that the agent or an input mask has placed stays. */
  focusAfterText(element) {
    const input = /** @type {HTMLInputElement} */ (keyboardTargetOf(element));
    const hadFocus = input.matches(":focus");
    input.focus();
    const isUnplaced = !input.selectionEnd || (!hadFocus && input.selectionStart === input.selectionEnd);
    const isMask = /__|^[^\p{L}\p{N}]*$/u.test(input.value ?? input.textContent);
    // Not every type of input has setSelectionRange.
    if (input.matches(":focus") && isUnplaced && !isMask && !(input.isContentEditable && hadFocus)) {
      getSelection()?.modify("move", "forward", "documentboundary");
    }
    return true;
  },

  /**
   * Watches a field, and selects all of it if it takes any text as it is. Returns whether it was "empty" or
   * "filled", and null for any other field, or if it refuses the focus.
   */
  selectPlainField(element, token) {
    const before = watchField(element, token);
    const field = /** @type {HTMLInputElement} */ (controlOf(element));
    if (!field.matches("input, textarea") || !PLAIN_TYPES.test(field.type)) return null;
    field.select();
    field.focus();
    if (/** @type {Document | ShadowRoot} */ (field.getRootNode()).activeElement !== field) return null;
    return before ? "filled" : "empty";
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
});

// An element's exact text, and where a piece of text is in it. This runs in the tools' world, where secrets are masked.

/* global MASK, asSeen, verdictOfElement, textAsSeen, columnsSkippedBy, numberOf, withStrikesJoined */
/* exported exactText, seenText, rangeOf, rawOffset */

/**
 * The nodes that show inside an element, through shadow roots and slots.
 * @param {Element} element
 * @returns {Node[]}
 */
function shownChildren(element) {
  const slotted = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  if (slotted.length) return slotted;
  const children = [];
  for (let child = (element.shadowRoot ?? element).firstChild; child; child = child.nextSibling) children.push(child);
  if (children.length < 2 || !element.classList.contains("view-lines")) return children;
  // Monaco places its lines by position, in any order.
  const topOf = (/** @type {Node} */ line) => /** @type {HTMLElement} */ (line).offsetTop;
  return children.sort((a, b) => topOf(a) - topOf(b));
}

/**
 * Lines end where the page ends them, and a table's cells are parted by tabs. Unlike innerText, this has fields' values
 * and shadow roots, and an editor's empty line counts once.
 * @param {Element} root
 * @param {(text: string, source: Text | Element) => string} shown What to write for a text, or for a field's value.
 */
function exactText(root, shown = (text) => text) {
  let text = "";
  let gap = ""; // What goes before the next text, if there is any.
  let rowStart = -1;
  let number = ""; // A list's item has this before its first text.

  /** @param {string} more */
  function write(more) {
    text += gap + number + more;
    gap = number = "";
  }

  /** @param {Text} node */
  function visitText(node) {
    const style = getComputedStyle(node.parentElement ?? /** @type {ShadowRoot} */ (node.parentNode).host);
    if (style.visibility !== "visible") return;
    let value = shown(node.nodeValue ?? "", node);
    if (/^(preserve|break-spaces)$/.test(style.whiteSpaceCollapse)) {
      if (value) write(value);
      return;
    }
    value = value.replace(style.whiteSpaceCollapse === "collapse" ? /[ \t\r\n]+/g : /[ \t]+/g, " ");
    if (value.startsWith(" ") && text) gap ||= " ";
    if (value === " " || !value) return;
    write(value.replace(/^ | $/g, ""));
    if (value.endsWith(" ")) gap = " ";
  }

  function endLine() {
    if (gap !== "\n" && !gap.includes("\t")) gap = text && !text.endsWith("\n") ? "\n" : "";
  }

  /** @param {Node} node */
  function visit(node) {
    if (node instanceof Text) visitText(node);
    if (!(node instanceof Element)) return;
    const { display } = getComputedStyle(node);
    if (display === "none" || (display !== "contents" && !node.checkVisibility()) || node.matches("noscript")) return;
    if (node instanceof HTMLBRElement) {
      text += gap.replace(" ", "");
      gap = "\n";
      return;
    }
    const isBlock = !/^(inline|contents|table-cell|ruby)/.test(display);
    const tabs = display === "table-cell" ? Number(!!node.previousElementSibling) + columnsSkippedBy(node) : 0;
    if (tabs && node !== root) {
      // A row that begins with empty cells still begins on a new line.
      gap = (gap.includes("\t") || text.length === rowStart ? gap.replace(" ", "") : "") + "\t".repeat(tabs);
    } else if (isBlock) endLine();
    if (display === "table-row") rowStart = text.length;
    if (display === "list-item" && node !== root) number = numberOf(node);
    if (node instanceof HTMLInputElement) write(/^(checkbox|radio)$/.test(node.type) ? "" : shown(node.value, node));
    else if (node instanceof HTMLTextAreaElement) write(shown(node.value, node));
    else if (node instanceof HTMLSelectElement) write(shown(chosenIn(node), node));
    else shownChildren(node).forEach(visit);
    if (display === "table-row" && gap.includes("\t")) write("");
    if (display === "list-item") number = "";
    if (isBlock) endLine();
  }

  visit(root);
  // Editors keep spaces from collapsing by writing them as no-break spaces.
  const isEditor = root instanceof HTMLElement && (root.isContentEditable || root.closest(".monaco-editor"));
  return isEditor ? text.replaceAll("\u00a0", " ") : text;
}

/** @param {HTMLSelectElement} select */
const chosenIn = (select) => [...select.selectedOptions].map(({ label }) => label).join(", ");

/**
 * `exactText` without what no person can see. A field that is asked for by itself gives its value all the same.
 * @param {Element} root
 */
const seenText = (root) =>
  withStrikesJoined(
    exactText(root, (text, source) => {
      if (source instanceof Text) return textAsSeen(source, text);
      return source === root ? text : asSeen(text, verdictOfElement(source));
    }),
  );

/**
 * Where a place in a masked text is in the real one. There is none for a place in a secret, or between two.
 * @param {string} shown
 * @param {string} raw
 * @param {number} offset
 */
function rawOffset(shown, raw, offset) {
  if (shown === raw || offset <= shown.indexOf(MASK)) return offset;
  return offset >= shown.lastIndexOf(MASK) + MASK.length ? raw.length - (shown.length - offset) : null;
}

/**
 * The first place where this text shows, however the page spaces it or splits it among elements.
 * @param {Element} root
 * @param {string} wanted
 */
function rangeOf(root, wanted) {
  /** @type {{ node: Text, start: number }[]} */
  const pieces = [];
  let all = "";
  /** @param {Node} node */
  function visit(node) {
    if (node instanceof Element && getComputedStyle(node).display !== "none") shownChildren(node).forEach(visit);
    if (!(node instanceof Text) || node.nodeValue === MASK) return;
    pieces.push({ node, start: all.length });
    all += node.nodeValue;
  }
  visit(root);
  const words = wanted.trim().split(/\s+/);
  const pattern = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("\\s*");
  const match = new RegExp(pattern).exec(all) ?? new RegExp(pattern, "i").exec(all);
  if (!match?.[0]) return null;
  const [from, to] = [match.index, match.index + match[0].length];
  const first = pieces.findLast(({ start }) => start <= from);
  const last = pieces.findLast(({ start }) => start < to);
  if (!first || !last) return null;
  const start = rawOffset(first.node.nodeValue ?? "", first.node.data, from - first.start);
  const end = rawOffset(last.node.nodeValue ?? "", last.node.data, to - last.start);
  if (start === null || end === null) return null;
  const range = document.createRange();
  range.setStart(first.node, start);
  range.setEnd(last.node, end);
  return range;
}

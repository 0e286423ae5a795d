// Reads elements into the tree that lines.py writes out. Wrappers that say nothing leave only their content in it.

/* global SEEN, CUT_OFF, AWAY, asSeen, isSeen, styleOf, drawnParent, verdictOfElement, textAsSeen */
/* global columnsSkippedBy, numberOf, withStrikesJoined, isBlocked */
/* global tidied, hasWords, isSaidIn, roleOf, nameOf, tooltipOf, iconMarks, marksOf, control, label */
/* global aria, documentKey, elementId, shownChildren, chosenIn, looksClickable, setActionsApart */
/* exported nodeFor, wordsOfTree, hasOperable, joined, block, takesRoom */

/** @param {string} words */
const setOf = (words) => new Set(words.split(" "));
const FIELD_ROLES = setOf("textbox searchbox combobox listbox checkbox radio switch slider spinbutton");
const PRESSED_ROLES = setOf("button link tab option menuitem menuitemcheckbox menuitemradio treeitem");
const CELL_ROLES = setOf("cell gridcell columnheader rowheader");
// These have a line of their own if anything is in them. Any other role has one only if it has a name too.
const PLACE_ROLES = setOf(
  "alert alertdialog article banner complementary contentinfo dialog grid heading listitem log main menu " +
    "menubar navigation radiogroup row search status table tablist tabpanel tooltip tree treegrid",
);
const PICTURE_ROLES = setOf("img canvas video iframe progressbar meter");
// What is in one of these is not looked at for things to click.
const WHOLE_ROLES = setOf("button link textbox code");
const NAMED_INSIDE = setOf("fieldset figure");
const FIELD_TAGS = setOf("input textarea select");
const OPAQUE_TAGS = setOf("iframe frame video img");
const UNREAD_TAGS = setOf("script style noscript template");
const MAX_TREE_DEPTH = 60;

/**
 * @typedef {object} TreeNode nodes.py has the same shape.
 * @property {string} role
 * @property {number} id
 * @property {string} [name]
 * @property {string[]} [marks]
 * @property {string} [url]
 * @property {boolean} [is_operable]
 * @property {number} [skipped_columns]
 * @property {number} [group]
 * @property {string[]} [options]
 * @property {(TreeNode | string)[]} [children]
 *
 * @typedef {TreeNode | string | null} Piece Strings run on into each other, until a null ends their line.
 * @typedef {{ depth: number, isInItem: boolean, isInControl: boolean, met: Set<Element> }} Around
 */

/**
 * @param {Element} element
 * @param {string} role
 * @param {Partial<TreeNode>} more
 * @returns {TreeNode}
 */
function nodeFor(element, role, more) {
  if ((more.is_operable || role === "iframe") && isBlocked(element)) more.marks = [...(more.marks ?? []), "blocked"];
  return { role, id: elementId(element), ...more };
}

/** @param {Piece[]} pieces */
function joined(pieces) {
  /** @type {(TreeNode | string)[]} */
  const children = [];
  let run = "";
  for (let at = 0; at <= pieces.length; at++) {
    const piece = pieces[at];
    if (typeof piece === "string") {
      run += piece;
      continue;
    }
    // A bar or a bracket beside a link says nothing.
    const isSeparator = run && (piece || children.length) && /^[|·•,./:;()[\]\s]+$/.test(run);
    if (run && !isSeparator && (run = tidied(run))) children.push(withStrikesJoined(run));
    if (piece) children.push(piece);
    run = "";
  }
  return children;
}

/**
 * @param {(TreeNode | string)[]} children
 * @returns {string}
 */
const wordsOfTree = (children) =>
  children
    .map((child) => (typeof child === "string" ? child : child.name || wordsOfTree(child.children ?? [])))
    .filter(Boolean)
    .join(" ");

/**
 * @param {(TreeNode | string)[]} children
 * @returns {boolean}
 */
const hasOperable = (children) =>
  children.some((child) => typeof child !== "string" && (child.is_operable || hasOperable(child.children ?? [])));

/**
 * @param {Element} element
 * @param {"::before" | "::after"} part
 */
function styledText(element, part) {
  const text = aria.getCSSContent(element, part);
  if (!text || !hasWords(text)) return "";
  const { opacity, fontSize } = getComputedStyle(element, part);
  return opacity === "0" || fontSize === "0px" ? "" : asSeen(text, verdictOfElement(element));
}

/** @param {Element} field An input, a textarea or a select. */
function shownIn(field) {
  if (field instanceof HTMLSelectElement) return chosenIn(field);
  const { files, type, value } = /** @type {HTMLInputElement} */ (field);
  if (files) return Array.from(files, (file) => file.name).join(", ");
  return /^(checkbox|radio|button|submit|reset|image)$/.test(type) ? "" : value;
}

/**
 * @param {Element} element
 * @param {Around} around
 * @param {{ tag: string, isVisible: boolean, attributes: string[] }} facts
 * @returns {Piece[]}
 */
function contentOf(element, around, { tag, isVisible, attributes }) {
  if (FIELD_TAGS.has(tag)) return [shownIn(element)];
  if (OPAQUE_TAGS.has(tag)) return [];
  const isFolded =
    tag === "details" ? !attributes.includes("open") : attributes.includes("hidden") && isSkipped(element);
  const children = shownChildren(element);
  if (attributes.includes("aria-owns")) children.push(...ownedBy(element));
  /** @type {{ element?: Element, pieces: Piece[] }[]} */
  const parts = [];
  for (const child of children) {
    if (child instanceof Text) {
      if (!isVisible || isFolded) continue;
      parts.push({
        pieces: [/\S/.test(child.data) ? textAsSeen(child) : child.data],
      });
    } else if (child instanceof Element) parts.push({ element: child, pieces: piecesOf(child, around) });
  }
  if (!around.isInControl && parts.length > 1) setActionsApart(element, parts, around.isInItem);
  /** @type {Piece[]} */
  const pieces = isVisible ? [styledText(element, "::before")] : [];
  for (const part of parts) for (const piece of part.pieces) pieces.push(piece);
  if (isVisible) pieces.push(styledText(element, "::after"));
  return pieces;
}

/** @param {Element} element */
const isSkipped = (element) => styleOf(element).contentVisibility === "hidden";

/** @param {Element} element */
function ownedBy(element) {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  return (element.getAttribute("aria-owns") ?? "").split(/\s+/).flatMap((id) => root.getElementById(id) ?? []);
}

/**
 * Each question to the DOM costs more than all the rest, so an element's attributes decide which are worth asking.
 * @param {Element} element
 * @param {Around} around
 * @returns {Piece[]}
 */
function piecesOf(element, around) {
  const tag = element.localName;
  if (around.met.has(element) || UNREAD_TAGS.has(tag)) return [];
  around.met.add(element); // One that another element owns is met twice.
  const { display, visibility } = styleOf(element);
  if (display === "none" || (display !== "contents" && !element.checkVisibility())) return [];
  if (tag === "br") return [" "];
  const [isVisible, attributes] = [visibility === "visible", element.getAttributeNames()];
  const isDrawn = isVisible && around.depth < MAX_TREE_DEPTH;
  const role = isDrawn ? roleOf(element, tag, attributes) : "generic";
  const [isControl, isCell] = [FIELD_ROLES.has(role) || PRESSED_ROLES.has(role), CELL_ROLES.has(role)];
  const isClickable = isDrawn && !isControl && !around.isInControl && looksClickable(element, attributes, isCell);
  const isLabelled = isDrawn && attributes.some((each) => each.startsWith("aria-label"));
  const hasLine =
    isClickable || isLabelled || isCell || PLACE_ROLES.has(role) || PICTURE_ROLES.has(role) || NAMED_INSIDE.has(tag);
  const inside = {
    depth: around.depth + Number(hasLine || isControl),
    isInItem: isCell || role === "listitem" || (around.isInItem && role !== "table"),
    isInControl: around.isInControl || WHOLE_ROLES.has(role) || tag === "pre",
    met: around.met,
  };
  const pieces = contentOf(element, inside, { tag, isVisible, attributes });
  if (tag === "li" && isDrawn) putNumber(element, pieces);
  if (isControl) return control(element, role, joined(pieces), marksOf(element, role));
  const field = tag === "label" && isDrawn && /** @type {HTMLLabelElement} */ (element).control;
  if (field) return label(/** @type {HTMLLabelElement} */ (element), field, pieces);
  const node = hasLine && isDrawn ? meaningful(element, role, joined(pieces), isClickable) : null;
  if (node && isCell) node.skipped_columns = columnsSkippedBy(element) || undefined;
  if (node) return [node];
  const isInline = display === "inline" || display === "contents";
  if (!pieces.some(isContent)) return [...(isInline ? pieces : [" "]), ...(attributes.length ? icon(element) : [])];
  if (isInline) return pieces;
  if (display.startsWith("inline")) return [" ", ...pieces, " "];
  return [null, ...block(element, joined(pieces)), null];
}

/**
 * An item that begins with a control would need a line for its number, so it has one only if counting would mislead.
 * @param {Element} item
 * @param {Piece[]} pieces
 */
function putNumber(item, pieces) {
  const [number, first] = [numberOf(item), pieces.find(isContent)];
  if (!number || !first || !isSeen(item)) return;
  if (typeof first !== "string" && first.role === "text") first.children = [number + first.children?.[0]];
  else if (typeof first === "string" || item.matches("[value], [start] > *, [reversed] > *")) pieces.unshift(number);
}

/** @param {Piece} piece */
const isContent = (piece) => (typeof piece === "string" ? /[^\s\p{Co}]/u.test(piece) : piece !== null);

/**
 * Text has the ref of its block, because a page can make any block answer to a click.
 * @param {Element} element
 * @param {(TreeNode | string)[]} children
 */
function block(element, children) {
  if (children.some((child) => typeof child === "string")) {
    return [nodeFor(element, children.length === 1 ? "text" : "generic", { children })];
  }
  // The innermost block with both words and controls may be a row of a list, though it has no role.
  const loose = /** @type {TreeNode[]} */ (children).filter((node) => !node.group);
  if (loose.some((node) => node.is_operable) && loose.some(isPlainText)) {
    for (const node of loose) node.group = elementId(element);
  }
  return children;
}

/**
 * An empty element with a title, such as a mark for "unread", is a picture.
 * @param {Element} element
 */
function icon(element) {
  const name = tidied(element.getAttribute("aria-label") || element.getAttribute("title") || "");
  return name && takesRoom(element) && isSeen(element) ? [nodeFor(element, "img", { name })] : [];
}

/** @param {Element} element */
function takesRoom(element) {
  const { width, height } = element.getBoundingClientRect();
  // An icon font's glyph may float out of an element that has no size itself.
  const isDrawn = (width > 1 && height > 1) || /[^\s\w]/.test(aria.getCSSContent(element, "::before") ?? "");
  return isDrawn && element.checkVisibility({ visibilityProperty: true });
}

/**
 * The node of an element that is no control, if it needs one.
 * @param {Element} element
 * @param {string} role
 * @param {(TreeNode | string)[]} children
 * @param {boolean} isClickable
 * @returns {TreeNode | null}
 */
function meaningful(element, role, children, isClickable) {
  const isCell = CELL_ROLES.has(role);
  const holdsControls = hasOperable(children);
  if (isCell && (!isClickable || holdsControls)) {
    const name = children.length || !element.ariaLabel || !isSeen(element) ? undefined : tidied(element.ariaLabel);
    return nodeFor(element, role, { name, children });
  }
  const isOnlyControls = holdsControls && children.every((child) => typeof child !== "string" && child.is_operable);
  if (isClickable && isOnlyControls && children.length <= 2 && role === "generic" && !element.hasAttribute("draggable"))
    return null;
  const isPlace = isCell || PLACE_ROLES.has(role);
  const isPicture = PICTURE_ROLES.has(role);
  if (!isClickable && !isPicture && !children.length) return null;
  // The name of a row, or of a heading with a link in it, would only repeat what is in it.
  const isNamedByContent = isCell || role === "row" || (role === "heading" && holdsControls);
  const fullName = isNamedByContent ? "" : nameOf(element);
  // Its content has been judged already, piece by piece.
  const verdict = fullName || isClickable || isPicture ? verdictOfElement(element) : SEEN;
  if (!children.length && (verdict === AWAY || !takesRoom(element))) return null;
  let name = verdict > CUT_OFF ? "" : fullName;
  if (isClickable && !name && !hasWords(wordsOfTree(children))) name = tooltipOf(element);
  if (!isClickable && !name && (role === "img" || !(isPlace || isPicture))) return null;
  const value = isPicture && (element.getAttribute("aria-valuenow") ?? element.getAttribute("value"));
  if (value) children = [tidied(value)];
  if (name && !holdsControls && role === "heading" && isSaidIn(name, wordsOfTree(children))) children = [];
  if (name && children.length && isTitle(children[0]) && isSaidIn(name, wordsOfTree([children[0]]))) children.shift();
  if (isClickable && !name && children.length === 1 && isPlainText(children[0]) && role !== "row") {
    [name, children] = [wordsOfTree(children), []];
  }
  const marks = marksOf(element, role);
  if (verdict !== SEEN && (name || !children.length) && !name.startsWith("[unseen:")) marks.push("unseen");
  if (isClickable && !name && !children.length) marks.push(...iconMarks(element));
  const shownRole = isClickable && (role === "listitem" || !(isPlace || isPicture)) ? "clickable" : role;
  return nodeFor(element, shownRole, { name, marks, children, is_operable: isClickable });
}

/**
 * A legend, a caption, or a heading for screen readers, any of which may have given the element around it its name.
 * @param {TreeNode | string} child
 */
const isTitle = (child) =>
  isPlainText(child) || (typeof child !== "string" && child.role === "heading" && child.marks?.includes("unseen"));

/** @param {TreeNode | string} child */
const isPlainText = (child) => typeof child === "string" || (child.role === "text" && !child.is_operable);

/** @param {Element} element */
function treeOf(element) {
  const outer = drawnParent(element);
  const children = joined(
    piecesOf(element, {
      depth: 0,
      isInItem: Boolean(outer?.closest("td, th, li, [role=cell], [role=gridcell]")),
      isInControl: Boolean(outer?.closest("a[href], button, pre, code")),
      met: new Set(),
    }),
  );
  return block(element, children);
}

Object.assign(globalThis, {
  /**
   * One tree for each of these elements, as `Reading` in nodes.py.
   * @param {(Element | null)[]} elements
   */
  readTrees(elements) {
    aria.beginAriaCaches();
    try {
      return { document: documentKey, trees: elements.map((element) => (element?.isConnected ? treeOf(element) : [])) };
    } finally {
      aria.endAriaCaches();
    }
  },
});

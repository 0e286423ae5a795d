// Reads elements into the tree that lines.py writes out. Wrappers that say nothing leave only their content in it.

/* global SEEN, LABEL, CUT_OFF, TRANSPARENT, AWAY, asSeen, styleOf, drawnParent, verdictOfElement, verdictOfText */
/* global tidy, hasWords, isSaidIn, roleOf, nameOf, unseenNameOf, labelOf, iconOf, marksOf */
/* global documentKey, elementId, shownChildren, chosenIn, looksClickable, setActionsApart */
/* exported nodeFor, wordsIn */

/** @param {string} words */
const setOf = (words) => new Set(words.split(" "));
const FIELD_ROLES = setOf("textbox searchbox combobox listbox checkbox radio switch slider spinbutton");
const PRESSED_ROLES = setOf("button link tab option menuitem menuitemcheckbox menuitemradio treeitem");
const CELL_ROLES = setOf("cell gridcell columnheader rowheader");
// These have a line of their own if anything is in them. Any other role has one only if it has a name too.
const PLACE_ROLES = setOf(
  "alert alertdialog article banner complementary contentinfo deletion dialog grid heading listitem log main menu " +
    "menubar navigation radiogroup row search status table tablist tabpanel tooltip tree treegrid",
);
const PICTURE_ROLES = setOf("img canvas video iframe progressbar meter");
const MAX_TREE_DEPTH = 60;
const LONGEST_ICON_NAME = 40;

/**
 * @typedef {object} TreeNode nodes.py has the same shape.
 * @property {string} role
 * @property {number} id
 * @property {string} [name]
 * @property {string[]} [marks]
 * @property {string} [url]
 * @property {boolean} [is_operable]
 * @property {string[]} [options]
 * @property {(TreeNode | string)[]} [children]
 *
 * @typedef {TreeNode | string | null} Piece Strings run on into each other, until a null ends their line.
 * @typedef {{ depth: number, isInItem: boolean, isInControl: boolean, owned: Set<Element> }} Around
 */

/**
 * @param {Element} element
 * @param {string} role
 * @param {Partial<TreeNode>} more
 * @returns {TreeNode}
 */
const nodeFor = (element, role, more) => ({ role, id: elementId(element), ...more });

/** @param {Piece[]} pieces */
function joined(pieces) {
  /** @type {(TreeNode | string)[]} */
  const children = [];
  let run = "";
  for (const piece of [...pieces, null]) {
    if (typeof piece === "string") {
      run += piece;
      continue;
    }
    // A bar or a dot between two links says nothing.
    if (run && (run = tidy(run)) && (pieces.length === 1 || !/^[|·•,/ ]+$/.test(run))) children.push(run);
    if (piece) children.push(piece);
    run = "";
  }
  return children;
}

/**
 * @param {(TreeNode | string)[]} children
 * @returns {string}
 */
const wordsIn = (children) =>
  children
    .map((child) => (typeof child === "string" ? child : child.name || wordsIn(child.children ?? [])))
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

/**
 * @param {Element} element
 * @param {Around} around
 * @returns {Piece[]}
 */
function contentOf(element, around) {
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
    if (element.type === "file")
      return [[.../** @type {HTMLInputElement} */ (element.files ?? [])].map((file) => file.name).join(", ")];
    return /^(checkbox|radio|button|submit|reset|image)$/.test(element.type) ? [] : [element.value];
  }
  if (element instanceof HTMLSelectElement) return [chosenIn(element)];
  if (element.matches("iframe, frame, video, img")) return [];
  const isVisible = styleOf(element).visibility === "visible";
  const showsText = isVisible && !element.matches("details:not([open]), [hidden=until-found]");
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  const owned =
    element
      .getAttribute("aria-owns")
      ?.split(/\s+/)
      .flatMap((id) => root.getElementById(id) ?? []) ?? [];
  /** @type {{ element?: Element, pieces: Piece[] }[]} */
  const parts = [];
  for (const child of [...shownChildren(element), ...owned]) {
    if (child instanceof Element) parts.push({ element: child, pieces: piecesOf(child, around) });
    else if (child instanceof Text && showsText)
      parts.push({ pieces: [asSeen(child.nodeValue ?? "", verdictOfText(child))] });
  }
  if (!around.isInControl) setActionsApart(element, parts, around.isInItem);
  const pieces = parts.flatMap((part) => part.pieces);
  return isVisible ? [styledText(element, "::before"), ...pieces, styledText(element, "::after")] : pieces;
}

/**
 * @param {Element} element
 * @param {Around} around
 * @returns {Piece[]}
 */
function piecesOf(element, around) {
  // An element that another one owns is met twice.
  if (around.owned.has(element) || element.matches("script, style, noscript, template")) return [];
  around.owned.add(element);
  const { display, visibility } = styleOf(element);
  if (display === "none" || (display !== "contents" && !element.checkVisibility())) return [];
  if (element.localName === "br") return [" "];
  const isDrawn = visibility === "visible" && around.depth < MAX_TREE_DEPTH;
  const role = isDrawn ? roleOf(element) : "generic";
  const isControl = FIELD_ROLES.has(role) || PRESSED_ROLES.has(role);
  const isClickable = isDrawn && !isControl && !around.isInControl && looksClickable(element, CELL_ROLES.has(role));
  const pieces = contentOf(element, {
    depth: around.depth + Number(role !== "generic" || isClickable),
    isInItem: CELL_ROLES.has(role) || role === "listitem" || (around.isInItem && role !== "table"),
    isInControl: around.isInControl || /^(button|link|textbox|code)$/.test(role) || element.localName === "pre",
    owned: around.owned,
  });
  if (isControl) return control(element, role, joined(pieces));
  if (element instanceof HTMLLabelElement && element.control && isDrawn) return label(element, element.control, pieces);
  const node = role === "generic" && !isClickable ? null : meaningful(element, role, pieces, isClickable);
  if (node) return [node];
  if (display === "inline" || display === "contents") return pieces.some(isContent) ? pieces : icon(element, pieces);
  if (!pieces.some(isContent)) return [" ", ...icon(element, [])];
  if (display.startsWith("inline")) return [" ", ...pieces, " "];
  return [null, ...block(element, joined(pieces)), null];
}

/** @param {Piece} piece */
const isContent = (piece) => (typeof piece === "string" ? /[^\s\p{Co}]/u.test(piece) : piece !== null);

/**
 * Text has the ref of its block, because a page can make any block answer to a click.
 * @param {Element} element
 * @param {(TreeNode | string)[]} children
 */
function block(element, children) {
  if (!children.some((child) => typeof child === "string")) return children;
  return [nodeFor(element, children.length === 1 ? "text" : "generic", { children })];
}

/**
 * An empty element with a title, such as a mark for "unread", is a picture.
 * @param {Element} element
 * @param {Piece[]} otherwise
 */
function icon(element, otherwise) {
  const name = tidy(element.getAttribute("aria-label") || element.getAttribute("title") || "");
  return name && isPicture(element) && verdictOfElement(element) === SEEN
    ? [nodeFor(element, "img", { name })]
    : otherwise;
}

/** @param {Element} element */
function isPicture(element) {
  const { width, height } = element.getBoundingClientRect();
  return width > 1 && height > 1 && styleOf(element).visibility === "visible";
}

/**
 * A label's words are in its field's name already. If the page has hidden the field, the label stands for it.
 * @param {HTMLLabelElement} element
 * @param {HTMLElement} field
 * @param {Piece[]} pieces
 */
function label(element, field, pieces) {
  const children = joined(pieces);
  if (field.checkVisibility({ visibilityProperty: true })) {
    const name = verdictOfElement(field) === AWAY && !field.matches("input") ? "" : nameOf(field);
    const isNews = (/** @type {TreeNode | string} */ child) =>
      (typeof child !== "string" && child.role !== "text") || !isSaidIn(name, wordsIn([child]));
    return [null, ...block(element, children.filter(isNews)), null];
  }
  if (!field.matches("input:is([type=checkbox], [type=radio], [type=file])"))
    return [null, ...block(element, children), null];
  const role = roleOf(field);
  return control(element, role, children, marksOf(field, role));
}

/**
 * @param {Element} element
 * @param {string} role
 * @param {(TreeNode | string)[]} children
 * @returns {TreeNode[]}
 */
function control(element, role, children, marks = marksOf(element, role)) {
  const verdict = verdictOfElement(element);
  const isNative = element.matches("input, textarea, select");
  if (verdict === AWAY && !isNative) return [];
  // What is hidden from screen readers too is for nobody, as an editor's spare textarea is.
  const isSpare =
    element.ariaHidden === "true" && !element.matches("select, [type=checkbox], [type=radio], [type=file]");
  if (isSpare && (verdict !== SEEN || element.matches("[tabindex='-1'][readonly]"))) return [];
  const isField = isNative || /^(textbox|searchbox|combobox|listbox|slider|spinbutton)$/.test(role);
  const holdsControls = hasOperable(children);
  // The name of an item in a tree would repeat all the items below it.
  let name = holdsControls && !isField ? tidy(element.ariaLabel ?? "") : nameOf(element);
  let isUnseen = verdict > LABEL;
  if (!isField && !holdsControls) {
    const words = wordsIn(children);
    if (!name && verdict === SEEN) name = words;
    children = isSaidIn(name, words) || (!hasWords(words) && hasWords(name)) ? [] : [words];
  }
  if (!hasWords(name) && !holdsControls) {
    const unseen = unseenNameOf(element);
    name = (hasWords(unseen) ? unseen : labelOf(element)) || name;
    isUnseen ||= hasWords(unseen) && (unseen.length > LONGEST_ICON_NAME || !isPicture(element));
    if (!isField)
      children = children.filter((child) => !isSaidIn(name, wordsIn([child])) && hasWords(wordsIn([child])));
  }
  if (!name && !children.length && !isNative && !isPicture(element) && !element.firstElementChild) return [];
  if (isNative && verdict > CUT_OFF && !element.matches(":focus, select, [type=file]")) children = [];
  // A page draws its own box or button in the place of these, so a person does see them.
  if (isUnseen && !element.matches("input:is([type=checkbox], [type=radio], [type=file])")) marks.push("unseen");
  const node = nodeFor(element, role, { name, marks, children, is_operable: true });
  if (!name && !isField && iconOf(element)) marks.push(`icon=${iconOf(element)}`);
  if (element instanceof HTMLSelectElement) {
    node.options = [...element.options].filter((option) => !option.hidden).map((option) => tidy(option.label));
  }
  if (role === "link") node.url = addressOf(element);
  const placeholder = tidy(element.getAttribute("placeholder") ?? "");
  if (!children.length && !isSaidIn(name, placeholder)) marks.push(`placeholder=${JSON.stringify(placeholder)}`);
  if (element.matches("input:is([type=file], [type^=date], [type=time], [type=month], [type=week])")) {
    marks.push(`type=${/** @type {HTMLInputElement} */ (element).type}`);
  }
  return [node];
}

/**
 * Where a link leads, unless that is nowhere. An address on the top page's own site begins with its path.
 * @param {Element} link
 */
function addressOf(link) {
  const written = link.getAttribute("href") ?? "#";
  const url = written.startsWith("#") ? null : URL.parse(written, document.baseURI);
  if (!url || /^(javascript|data|blob):/.test(url.protocol)) return undefined;
  const topOrigin = [...location.ancestorOrigins].at(-1) ?? location.origin;
  return url.origin === topOrigin ? url.pathname + url.search + url.hash : url.href;
}

/**
 * The node of an element that is no control, if it needs one.
 * @param {Element} element
 * @param {string} role
 * @param {Piece[]} pieces
 * @param {boolean} isClickable
 * @returns {TreeNode | null}
 */
function meaningful(element, role, pieces, isClickable) {
  let children = joined(pieces);
  if (CELL_ROLES.has(role) && !isClickable) {
    const name = children.length ? undefined : tidy(element.ariaLabel ?? "");
    return nodeFor(element, role, { name: name && verdictOfElement(element) === SEEN ? name : undefined, children });
  }
  const isPlace = PLACE_ROLES.has(role) || CELL_ROLES.has(role);
  const verdict = verdictOfElement(element);
  const isPlain = !hasOperable(children);
  let name =
    verdict > CUT_OFF || role === "row" || CELL_ROLES.has(role) || (role === "heading" && !isPlain)
      ? ""
      : nameOf(element);
  if (role === "iframe" || (isClickable && !name && !hasWords(wordsIn(children))))
    name = verdict === AWAY ? "" : labelOf(element);
  if (PICTURE_ROLES.has(role)) {
    if (!isPicture(element) || verdict === AWAY || (role === "img" && !name && !isClickable)) return null;
    const value = element.getAttribute("aria-valuenow") ?? element.getAttribute("value");
    if (value) children = [tidy(value)];
  } else if (isClickable) {
    if (!children.length && (verdict === AWAY || !isPicture(element))) return null;
    if (!children.length && !name && verdict === TRANSPARENT) name = labelOf(element);
  } else if (!children.length || !(isPlace || name)) return null;
  if (name && children.length && isPlain && isSaidIn(name, wordsIn(children))) children = [];
  else if (name && children.length && isPlainText(children[0]) && isSaidIn(name, wordsIn([children[0]])))
    children.shift();
  if (isClickable && !name && children.length === 1 && isPlainText(children[0]) && role !== "row") {
    [name, children] = [wordsIn(children), []];
  }
  const marks = marksOf(element, role);
  if (verdict !== SEEN && (name || role === "iframe" || !children.length) && !name.startsWith("[unseen:"))
    marks.push("unseen");
  if (isClickable && !name && !children.length && iconOf(element)) marks.push(`icon=${iconOf(element)}`);
  const shownRole = isClickable && (role === "listitem" || !(isPlace || PICTURE_ROLES.has(role))) ? "clickable" : role;
  return nodeFor(element, shownRole, { name, marks, children, is_operable: isClickable });
}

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
      owned: new Set(),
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

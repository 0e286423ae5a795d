// Whether a person can see a text or an element. A page that wants to plant instructions for a model puts them where
// no person looks. Each element is judged once, from what was found for the one around it.

/* global CODE_EDITORS, remembered, verdictOfColour, asDrawn */
/* exported SEEN, LABEL, CUT_OFF, TRANSPARENT, AWAY, styleOf, drawnParent, verdictOfElement, verdictOfText, asSeen */
/* exported sightOf, textAsSeen */

// The verdicts, from the best to the worst. Text is marked under the second and third, and left out under the last two.
const SEEN = 0;
const LABEL = 1; // A few words, hidden in the way that is usual for screen readers.
const CUT_OFF = 2; // It may show once the page is scrolled, or a carousel has moved on. Or there is no telling.
const TRANSPARENT = 3; // It cannot be seen, but a click can reach it.
const AWAY = 4;

const FAINTEST = 0.06; // opacity
const SMALLEST = 3; // pixels
const FAR = 3000; // pixels beyond the page's own content
const LONGEST_FOR_READERS = 80;
const LONGEST_ENTRANCE_MS = 3000;
const EMPTY_SHAPE = /^(inset\((50|[6-9]\d|100)%|(circle|ellipse)\(0(px|%)|polygon\((0(px|%)[ ,]*)+\))/;

/**
 * @typedef {{ left: number, top: number, right: number, bottom: number }} Edges
 * @typedef {Edges & { beyond: number, outer?: Area }} Area Where content can show, and the verdict on what is outside.
 * @typedef {{ verdict: number, opacity: number, isStruck: boolean, area: Area, inner: Area }} Sight
 * `inner` is the area of its content.
 */

/**
 * @param {Element} element
 * @returns {CSSStyleDeclaration}
 */
const styleOf = (element) => remembered("style", element, () => getComputedStyle(element));

/** @param {Element | Text} node */
const drawnParent = (node) =>
  node.assignedSlot ?? node.parentElement ?? /** @type {ShadowRoot | null} */ (node.parentNode)?.host ?? null;

/**
 * All that can be scrolled into this box.
 * @param {Element} scroller
 * @param {{ left: number, top: number }} corner
 * @returns {Area}
 */
function scrollArea(scroller, corner) {
  const { direction, flexDirection, writingMode } = styleOf(
    scroller === document.scrollingElement ? bodyOf() : scroller,
  );
  const { scrollLeft, scrollTop, scrollWidth, scrollHeight } = scroller;
  const [left, top] = [corner.left - scrollLeft, corner.top - scrollTop];
  const growsLeft = direction === "rtl" || flexDirection === "row-reverse" || writingMode.endsWith("-rl");
  return {
    left: growsLeft ? left - scrollWidth : left,
    top: flexDirection === "column-reverse" ? top - scrollHeight : top,
    right: left + Math.max(scrollWidth, scroller.clientWidth),
    bottom: top + Math.max(scrollHeight, scroller.clientHeight),
    beyond: AWAY,
  };
}

const bodyOf = () => document.body ?? document.documentElement;

/** @returns {Area} */
const pageArea = () =>
  remembered(document, "area", () => scrollArea(document.scrollingElement ?? bodyOf(), { left: 0, top: 0 }));

/**
 * @param {Edges} box
 * @param {Area | undefined} area
 */
function verdictOfPlace(box, area) {
  let verdict = SEEN;
  for (; area; area = area.outer) {
    const width = Math.min(box.right, area.right) - Math.max(box.left, area.left);
    const height = Math.min(box.bottom, area.bottom) - Math.max(box.top, area.top);
    const isOutside =
      width < Math.min(SMALLEST, box.right - box.left) || height < Math.min(SMALLEST, box.bottom - box.top);
    if (isOutside) verdict = Math.max(verdict, area.beyond);
  }
  return verdict;
}

/**
 * A positioned element escapes the boxes that lie between it and the one that it is placed in.
 * @param {Element} element
 * @param {boolean} isFixed
 * @returns {Area}
 */
function areaOfPositioned(element, isFixed) {
  for (let outer = element; !isOnTop(outer) && (outer = /** @type {Element} */ (drawnParent(outer)));) {
    const { position, transform, translate, filter } = styleOf(outer);
    const isMoved = transform !== "none" || translate !== "none" || filter !== "none";
    if (isMoved || (!isFixed && position !== "static")) return sightOf(outer).inner;
  }
  if (isFixed) return { left: 0, top: 0, right: innerWidth, bottom: innerHeight, beyond: AWAY };
  // An element that is placed far to the right makes the page wider, but nobody scrolls there.
  const right = Math.max(innerWidth, bodyOf().getBoundingClientRect().right) + FAR;
  return { left: -Infinity, top: -Infinity, right, bottom: Infinity, beyond: CUT_OFF, outer: pageArea() };
}

/** @param {Element} element */
const isOnTop = (element) => element.matches(":modal, :popover-open");

/** @param {Element} element */
const labelOrAway = (element) => ((element.textContent ?? "").trim().length <= LONGEST_FOR_READERS ? LABEL : AWAY);

/**
 * @param {CSSStyleDeclaration} style
 * @param {boolean} isPositioned
 */
function isClippedAway(style, isPositioned) {
  const [top, right, bottom, left] = isPositioned ? style.clip.slice("rect(".length).split(",").map(parseFloat) : [];
  return right - left < SMALLEST || bottom - top < SMALLEST || EMPTY_SHAPE.test(style.clipPath);
}

/**
 * Many pages fade a section in when it is scrolled to.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
const waitsForScrolling = (element, style) =>
  (style.transitionDuration !== "0s" || style.transform !== "none" || style.animationName !== "none") &&
  element.getBoundingClientRect().bottom > innerHeight;

/**
 * Narrows or widens where the element's content can show.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 * @param {Sight} sight
 */
function applyOverflow(element, style, sight) {
  const isBody = element === document.body;
  const isOfWindow =
    element === document.documentElement || (isBody && styleOf(document.documentElement).overflow === "visible");
  if (isOfWindow || /^(inline|contents|table-row.*)$/.test(style.display)) return;
  const box = element.getBoundingClientRect();
  const [clipsX, clipsY] = [style.overflowX !== "visible", style.overflowY !== "visible"];
  const size = Math.min(clipsX ? box.width : Infinity, clipsY ? box.height : Infinity);
  if (size < SMALLEST) {
    const isDot = Math.max(box.width, box.height) < SMALLEST && size > 0;
    sight.inner = { left: 0, top: 0, right: -1, bottom: -1, beyond: isDot ? labelOrAway(element) : AWAY };
  } else if (/auto|scroll/.test(style.overflow) || isBody || element.scrollTop) {
    sight.verdict = Math.max(sight.verdict, verdictOfPlace(box, sight.area));
    sight.inner = scrollArea(element, box);
  } else {
    const [left, right] = clipsX ? [box.left, box.right] : [-Infinity, Infinity];
    const [top, bottom] = clipsY ? [box.top, box.bottom] : [-Infinity, Infinity];
    // What a script could scroll into the box may lie beyond the page's end, so only the box is held to the page.
    sight.verdict = Math.max(sight.verdict, verdictOfPlace(box, sight.area));
    sight.inner = { left, top, right, bottom, beyond: CUT_OFF };
  }
}

/**
 * @param {Element} element
 * @returns {Sight}
 */
function sightOf(element) {
  return remembered("sight", element, () => {
    const style = styleOf(element);
    const { position, filter } = style;
    const isPositioned = position === "absolute" || position === "fixed";
    const around = isPositioned && isOnTop(element) ? null : drawnParent(element);
    const outer = around ? sightOf(around) : { verdict: SEEN, opacity: 1, isStruck: false, inner: pageArea() };
    const area = isPositioned ? areaOfPositioned(element, position === "fixed") : outer.inner;
    const own = Number(style.opacity) * Number((filter !== "none" && /opacity\(([\d.]+)\)/.exec(filter)?.[1]) || 1);
    const isStruck =
      style.textDecorationLine.includes("line-through") ||
      element.localName === "del" ||
      (outer.isStruck && !isPositioned && !style.display.startsWith("inline-"));
    const sight = { verdict: outer.verdict, opacity: outer.opacity * own, isStruck, area, inner: area };
    if (sight.opacity < FAINTEST) {
      sight.verdict = Math.max(sight.verdict, waitsForScrolling(element, style) ? CUT_OFF : TRANSPARENT);
      sight.opacity = 1;
    }
    if (isClippedAway(style, isPositioned)) sight.verdict = Math.max(sight.verdict, labelOrAway(element));
    if (style.overflowX !== "visible" || style.overflowY !== "visible") applyOverflow(element, style, sight);
    return sight;
  });
}

/**
 * Whether it is in something that is fading or sliding in just now.
 * @param {Element | null} element
 */
function isEntering(element) {
  for (; element; element = drawnParent(element)) {
    const moving = element;
    const isBrief = (/** @type {Animation} */ each) =>
      each.playState === "running" && Number(each.effect?.getComputedTiming().endTime) <= LONGEST_ENTRANCE_MS;
    if (remembered("enters", moving, () => moving.getAnimations().some(isBrief))) return true;
  }
  return false;
}

/** @param {Element} element */
function verdictOfElement(element) {
  const sight = sightOf(element);
  const box = element.getBoundingClientRect();
  const isLabel = sight.inner.beyond === LABEL;
  const place = isLabel ? LABEL : box.width || box.height ? verdictOfPlace(box, sight.area) : SEEN;
  const verdict = Math.max(sight.verdict, sight.area.right < sight.area.left ? sight.area.beyond : place);
  return verdict > LABEL && isEntering(element) ? SEEN : verdict;
}

const textRange = new Range();

/** @param {Text} node */
function verdictOfText(node) {
  return remembered("verdict", node, () => {
    const element = drawnParent(node);
    if (!element || !/\S/.test(node.data) || element instanceof HTMLOptionElement) return SEEN;
    const sight = sightOf(element);
    textRange.selectNodeContents(node);
    const box = textRange.getBoundingClientRect();
    let verdict = Math.max(sight.verdict, verdictOfPlace(box, sight.inner));
    if (verdict === CUT_OFF && box.right < pageArea().left - innerWidth * 5) verdict = AWAY; // as by text-indent
    if (verdict === CUT_OFF && element.closest(CODE_EDITORS)) verdict = SEEN; // They do their own scrolling.
    const isSpeck = box.height <= SMALLEST || !box.width;
    if (verdict === SEEN || verdict === CUT_OFF) {
      verdict = Math.max(verdict, isSpeck ? TRANSPARENT : verdictOfColour(element, box));
    }
    return verdict > LABEL && isEntering(element) ? SEEN : verdict;
  });
}

/**
 * A text as the agent gets it: as it is, marked, or not at all.
 * @param {string} text
 * @param {number} verdict
 */
function asSeen(text, verdict) {
  if (verdict === SEEN || !/\S/.test(text)) return text;
  // The text must not be able to end its own mark.
  return verdict > CUT_OFF ? "" : ` [unseen: ${text.trim().replaceAll("[", "(").replaceAll("]", ")")}] `;
}

/**
 * @param {Text} node
 * @param {string} text What it says.
 */
function textAsSeen(node, text = node.nodeValue ?? "") {
  const verdict = verdictOfText(node);
  return verdict === SEEN ? asDrawn(text, node) : asSeen(text, verdict);
}

/** @param {Element | Text} node */
const isSeen = (node) => (node instanceof Text ? verdictOfText(node) : verdictOfElement(node)) === SEEN;

Object.assign(globalThis, { isSeen });

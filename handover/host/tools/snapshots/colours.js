// Whether a text has the colour of what is behind it, or none. unseen.js asks.

/* global SEEN, CUT_OFF, TRANSPARENT, allRoots, drawnParent, remembered, styleOf */
/* exported verdictOfColour */

const LEAST_CONTRAST = 12; // of 255, in the channel that differs most
const MAX_SEARCHED = 20000; // elements
const THICK_BORDER = 8; // pixels
const PICTURES = "img, svg, svg :not(foreignObject *), video, canvas, iframe, object, embed";
const [LIGHT_CANVAS, DARK_CANVAS] = [255, 18].map((level) => [level, level, level]);

/** @type {OffscreenCanvasRenderingContext2D | null} */
let palette = null;

/**
 * Red, green and blue up to 255, and the opacity up to 1.
 * @param {string} colour
 * @returns {number[]}
 */
function channelsOf(colour) {
  return remembered("channels", colour, () => {
    if (colour.startsWith("rgb")) return [...(colour.match(/[\d.]+/g) ?? []).map(Number), 1];
    // A colour that was written in another space, such as oklch, is computed in that space. Painting converts it.
    palette ??= /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext("2d"));
    palette.reset();
    palette.fillStyle = colour;
    palette.fillRect(0, 0, 1, 1);
    const [red, green, blue, alpha] = palette.getImageData(0, 0, 1, 1).data;
    return [red, green, blue, alpha / 255];
  });
}

/**
 * @param {number[]} colour
 * @param {number[]} ground
 */
const paintedOver = (colour, ground) => ground.slice(0, 3).map((under, at) => under + (colour[at] - under) * colour[3]);

/** What the browser paints where the page paints nothing. */
function canvasColour() {
  const { colorScheme } = styleOf(document.documentElement);
  const declared = document.querySelector("meta[name=color-scheme]")?.getAttribute("content") ?? "";
  const scheme = colorScheme === "normal" ? declared.toLowerCase() : colorScheme;
  const prefersDark = !scheme.includes("light") || matchMedia("(prefers-color-scheme: dark)").matches;
  return scheme.includes("dark") && prefersDark ? DARK_CANVAS : LIGHT_CANVAS;
}

/**
 * The plain colour behind an element's text. There is none if that is a picture, or the page around a frame.
 * @param {Element | null} element
 * @returns {number[] | null}
 */
function groundOf(element) {
  if (!element) return window === window.top ? remembered(document, "canvas", canvasColour) : null;
  return remembered("ground", element, () => {
    const style = styleOf(element);
    if (style.backgroundImage !== "none") return null;
    const own = channelsOf(style.backgroundColor);
    if (!own[3]) return groundOf(drawnParent(element));
    if (style.backgroundClip === "text") return null;
    const under = own[3] === 1 ? own : groundOf(drawnParent(element));
    return under && paintedOver(own, under);
  });
}

/**
 * @param {number[]} colour
 * @param {number[]} ground
 */
const isLostOn = (colour, ground) =>
  paintedOver(colour, ground).every((channel, at) => Math.abs(channel - ground[at]) < LEAST_CONTRAST);

/**
 * The element, and all that are around it.
 * @param {Element | null} element
 */
function lineageOf(element) {
  const lineage = [];
  for (; element; element = drawnParent(element)) lineage.push(element);
  return lineage;
}

/**
 * @param {DOMRect} box
 * @param {DOMRect} text
 */
function isAtMiddleOf(box, text) {
  const [x, y] = [text.left + text.width / 2, text.top + text.height / 2];
  return box.left < x && x < box.right && box.top < y && y < box.bottom;
}

/** Where each element may paint, or null if there are too many. Only a page with text that blends in pays for this. */
const paintedBoxes = () =>
  remembered(document, "painted boxes", () => {
    const elements = [...allRoots()].flatMap((root) => [...root.querySelectorAll("*")]);
    if (elements.length > MAX_SEARCHED) return null;
    return elements.map((element) => {
      const own = element.getBoundingClientRect();
      // One with no size may still spread its ::before over the element around it.
      const outer = own.width && own.height ? null : drawnParent(element);
      return { element, box: outer?.getBoundingClientRect() ?? own, hasSize: !outer };
    });
  });

/** @param {CSSStyleDeclaration} style */
const paintsInside = (style) =>
  style.boxShadow.includes("inset") ||
  style.borderImageSource !== "none" ||
  style.borderWidth.split(" ").some((width) => parseFloat(width) >= THICK_BORDER);

/**
 * Whether text in this ink would show on a box with this style.
 * @param {CSSStyleDeclaration} style
 * @param {number[]} ink
 */
const setsOff = (style, ink) =>
  style.backgroundImage !== "none" ||
  style.backdropFilter !== "none" ||
  paintsInside(style) ||
  !isLostOn(channelsOf(style.backgroundColor), ink);

/**
 * @param {Element} element
 * @param {number[]} ink
 */
const hasBackdrop = (element, ink) =>
  ["::before", "::after"].some((part) => {
    const style = getComputedStyle(element, part);
    const isStacked = style.position !== "static" || /grid/.test(styleOf(element).display);
    return style.content !== "none" && isStacked && (style.content.startsWith("url(") || setsOff(style, ink));
  });

/**
 * A positioned box is drawn over text that is not, unless it has been sent to the back.
 * @param {Element} other
 * @param {Element[]} lineage The text's.
 */
function isDrawnOver(other, lineage) {
  const others = lineageOf(other);
  const own = others.filter((each) => !lineage.includes(each)).map(styleOf);
  const isLifted = (/** @type {CSSStyleDeclaration} */ style) =>
    style.position !== "static" ||
    style.opacity !== "1" ||
    [style.zIndex, style.isolation, style.willChange].some((value) => value !== "auto") ||
    [style.transform, style.translate, style.scale, style.filter, style.contain].some((value) => value !== "none");
  const isInFront = own.some((style) => style.position !== "static") && !own.some((style) => Number(style.zIndex) < 0);
  return isInFront && !lineage.some((each) => !others.includes(each) && isLifted(styleOf(each)));
}

/**
 * For text in the colour of the backgrounds around it. Something else may be drawn behind it, as a photo is behind a
 * title. To lose what a person sees is worse than to keep what is hidden, so in doubt the text is marked.
 * @param {Element} element
 * @param {DOMRect} text
 * @param {number[]} ink
 */
function verdictOfSurroundings(element, text, ink) {
  const lineage = lineageOf(element);
  const base = lineage.find((each) => channelsOf(styleOf(each).backgroundColor)[3] === 1);
  const overBase = base ? lineage.slice(0, lineage.indexOf(base)) : lineage;
  const upToBase = base ? [...overBase, base] : lineage;
  const hasInk = ink[3] > 0;
  if (hasInk && upToBase.some((each) => styleOf(each).boxShadow.includes("inset") || hasBackdrop(each, ink)))
    return SEEN;
  const isRecoloured = (/** @type {CSSStyleDeclaration} */ style) =>
    style.mixBlendMode !== "normal" || style.filter !== "none" || style.backdropFilter !== "none";
  const hasOtherInk = (/** @type {Element} */ each) =>
    ["::first-line", "::first-letter"].some((part) => getComputedStyle(each, part).color !== styleOf(each).color);
  const isOffBase =
    base?.matches(":not(html, body)") &&
    styleOf(base).overflow === "visible" &&
    !isAtMiddleOf(base.getBoundingClientRect(), text);
  const isInDoubt =
    isOffBase ||
    overBase.some((each) => isRecoloured(styleOf(each)) || each.matches(":modal")) ||
    upToBase.some((each) => paintsInside(styleOf(each)) || hasOtherInk(each));
  const boxes = paintedBoxes();
  let verdict = !boxes || (hasInk && isInDoubt) ? CUT_OFF : TRANSPARENT;
  for (const { element: other, box, hasSize } of boxes ?? []) {
    if (box.bottom <= text.top + 2 || box.top >= text.bottom - 2) continue;
    if (box.right <= text.left + 2 || box.left >= text.right - 2 || lineage.includes(other)) continue;
    // A viewer of documents lays text with no colour over its picture of that text.
    const isPicture = hasSize && other.matches(PICTURES);
    const isPanel = () => hasInk && ((hasSize && setsOff(styleOf(other), ink)) || hasBackdrop(other, ink));
    if (!other.checkVisibility({ opacityProperty: true, visibilityProperty: true })) continue;
    if (!(isPicture || isPanel()) || isDrawnOver(other, lineage)) continue;
    if (isAtMiddleOf(box, text) && (!base || lineageOf(other).includes(base))) return SEEN;
    verdict = CUT_OFF;
  }
  return verdict;
}

/**
 * @param {Element} element The one that the text is in.
 * @param {DOMRect} box The text's.
 * @returns {number}
 */
function verdictOfColour(element, box) {
  if (!(element instanceof HTMLElement)) return SEEN;
  const style = styleOf(element);
  const [ink, ground] = [channelsOf(style.webkitTextFillColor), groundOf(element)];
  if (ground ? !isLostOn(ink, ground) : ink[3] > 0) return SEEN;
  const isOutlined = style.textShadow !== "none" || style.webkitTextStrokeWidth !== "0px";
  return isOutlined || (!ink[3] && isFilledByBackground(element)) ? SEEN : verdictOfSurroundings(element, box, ink);
}

/**
 * @param {Element | null} element
 * @returns {boolean}
 */
const isFilledByBackground = (element) =>
  element !== null && (styleOf(element).backgroundClip === "text" || isFilledByBackground(drawnParent(element)));

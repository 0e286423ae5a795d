// Whether a text has the colour of what is behind it, or none. unseen.js asks.

/* global drawnParent, remembered, styleOf */
/* exported blendsIn */

const LEAST_CONTRAST = 12; // of 255, in the channel that differs most
const MAX_NEIGHBOURS = 30;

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

/**
 * The plain colour behind an element's text. There is none if that is a picture, or the page around a frame.
 * @param {Element | null} element
 * @returns {number[] | null}
 */
function groundOf(element) {
  if (!element) {
    const declared = document.querySelector("meta[name=color-scheme]")?.getAttribute("content");
    const scheme = `${styleOf(document.documentElement).colorScheme} ${declared}`;
    return window === window.top && !scheme.includes("dark") ? [255, 255, 255] : null;
  }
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
 * Whether something other than the backgrounds around it may be drawn behind the text, as a photo is behind a title.
 * @param {Element | null} element
 * @param {DOMRect} box
 */
function liesOverSomething(element, box) {
  const [x, y] = [box.left + box.width / 2, box.top + box.height / 2];
  const isBehind = (/** @type {Element} */ other) => {
    const { left, top, right, bottom } = other.getBoundingClientRect();
    const isWords = styleOf(other).display === "inline" && !other.matches("img, svg, video, canvas, picture");
    return left < x && x < right && top < y && y < bottom && !isWords;
  };
  for (; element; element = drawnParent(element)) {
    const [outer, style] = [element, styleOf(element)];
    const paints = (/** @type {string} */ part) => getComputedStyle(outer, part).position === "absolute";
    if (style.boxShadow.includes("inset") || paints("::before") || paints("::after")) return true;
    if (channelsOf(style.backgroundColor)[3] === 1) return false;
    const neighbours = Array.prototype.slice.call(outer.parentElement?.children ?? [], 0, MAX_NEIGHBOURS);
    if (neighbours.some((other) => other !== outer && isBehind(other))) return true;
  }
  return false;
}

/**
 * @param {Element} element The one that the text is in.
 * @param {DOMRect} box The text's.
 */
function blendsIn(element, box) {
  if (!(element instanceof HTMLElement)) return false;
  const style = styleOf(element);
  const [ink, ground] = [channelsOf(style.webkitTextFillColor), groundOf(element)];
  const isAlike = ground
    ? paintedOver(ink, ground).every((channel, at) => Math.abs(channel - ground[at]) < LEAST_CONTRAST)
    : ink[3] === 0 && !isFilledByBackground(element);
  const isOutlined = () => style.textShadow !== "none" || style.webkitTextStrokeWidth !== "0px";
  return isAlike && !isOutlined() && !liesOverSomething(element, box);
}

/**
 * @param {Element | null} element
 * @returns {boolean}
 */
const isFilledByBackground = (element) =>
  element !== null && (styleOf(element).backgroundClip === "text" || isFilledByBackground(drawnParent(element)));

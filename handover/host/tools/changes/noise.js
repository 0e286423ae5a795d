// Takes out of a page's differences those that tell nothing: a clock, a backdrop, and the echo of what was typed.

/* global differs, watched, isTicker, within, readableIn, messageAround, ANY_CONTROL, EDITORS, ANY_FIELD, LARGE */
/* global swappedByPointer */
/* exported withoutNoise, isSmall, saysSomething, withoutDigits, mayHideARoot */

const WIDEST_ICON = 40;
const SMALL = 16; // elements. A change in a row or a sentence of this size is told with the rest of it.

/** @param {Copy} copy */
const isSmall = (copy, size = SMALL) => within(copy, size + 1).length <= size;
/**
 * A custom element that takes up room, with nothing in it that can be found, has its content in a closed shadow root.
 * @param {Copy} copy
 */
const mayHideARoot = ({ element, text, children }) =>
  element.localName.includes("-") && !text && !children.length && element.getBoundingClientRect().width > WIDEST_ICON;
/** @param {Copy} copy */
const saysSomething = (copy) =>
  within(copy, 200).some(
    (it) => it.text || it.element.matches(`${ANY_CONTROL}, iframe, img[alt], [role=img]`) || mayHideARoot(it),
  );
/** @param {string} text */
const withoutDigits = (text) => text.replace(/[-+]?\d[\d.,]*/g, "0");

/**
 * Whether a time such as 12:30:05 has moved by a second or two, and nothing else has changed.
 * @param {string} before
 * @param {string} now
 */
function hasClockMoved(before, now) {
  const [old, fresh] = [before, now].map((text) => text.split(/(\d\d?:\d\d:\d\d)/));
  const seconds = (time = "") => time.split(":").reduce((sum, part) => sum * 60 + Number(part), 0);
  return (
    old.length === 3 && old[0] === fresh[0] && old[2] === fresh[2] && Math.abs(seconds(old[1]) - seconds(fresh[1])) <= 2
  );
}

/**
 * A clock needs less evidence than a text that keeps changing. During a wait, such a text may be what is awaited.
 * @param {Element} element
 * @param {string} before
 * @param {string} now
 * @param {boolean} isWait
 */
function isTicking(element, before, now, isWait) {
  if (hasClockMoved(before, now) && !messageAround(element) && !element.closest(ANY_CONTROL)) return true;
  return isTicker(element) && (withoutDigits(before) === withoutDigits(now) || !(isWait || messageAround(element)));
}

/**
 * Whether a field, or an editor, only shows what it was just given.
 * @param {Copy} copy
 */
function isEcho({ element }) {
  const field = /** @type {HTMLInputElement} */ (element);
  if (element.matches(ANY_FIELD) && !element.closest(EDITORS)) {
    if (field.type === "radio") return [...watched.edited.keys()].some((each) => each.matches("[type=radio]"));
    if (watched.edited.has(field)) return watched.edited.get(field) === field.value;
  }
  const editor = element.closest(EDITORS);
  return Boolean(
    editor && (editor.matches(":focus-within") || [...watched.edited.keys()].some((it) => editor.contains(it))),
  );
}

/**
 * @param {Differences} found
 * @param {{ fills?: boolean, is_wait?: boolean }} call
 * @returns {Differences}
 */
function withoutNoise(found, { fills = false, is_wait = false }) {
  // What has come and gone between two looks, such as "Loading", was never told.
  const passing = new Set(found.added.map(({ element }) => element));
  let removed = found.removed.filter(({ element }) => !passing.has(element) && !swappedByPointer.has(element));
  const added = found.added.filter((copy) => {
    if (copy.isDropped || !copy.shows || (fills && isEcho(copy)) || !saysSomething(copy)) return false;
    if (swappedByPointer.has(copy.element)) return false;
    const { above } = copy;
    const old = above && isTicker(above.element) && removed.find((each) => each.above === above);
    if (!old || !isSmall(above, LARGE) || !isTicking(above.element, readableIn(old), readableIn(copy), is_wait))
      return true;
    removed = removed.filter((each) => each !== old);
    return false;
  });
  // An element that has changed several times is compared with how it was at first.
  const once = [...Map.groupBy(found.altered, ({ copy }) => copy).values()].map((times) => {
    const [{ copy, old }] = times;
    const isSorted = times.some((each) => each.isSorted);
    return { copy, old, isSorted };
  });
  const altered = once.filter(({ copy, old, isSorted }) => {
    if (copy.isDropped || !copy.shows || !(isSorted || differs(old, copy))) return false;
    if (old.state !== copy.state && !copy.element.closest(EDITORS)) return true;
    if (fills && isEcho(copy)) return false;
    if (!isSorted && old.text === copy.text && old.value === copy.value) {
      // Only its classes differ. Forms call the label of the field that has the focus active.
      const isFocus = fills && !/checked|selected/.test(old.classes + copy.classes);
      return !isFocus && isSmall(copy) && saysSomething(copy) && !copy.element.closest(EDITORS);
    }
    return old.text === copy.text || !isTicking(copy.element, old.text, copy.text, is_wait);
  });
  removed = removed.filter((copy) => saysSomething(copy) && !(fills && copy.above && isEcho(copy.above)));
  return { added, altered, removed, redrawn: found.redrawn.filter((copy) => !copy.isDropped) };
}

// Says which pane the wheel would turn at each point of a frame, and whether it did. scrolling.py calls these.

/* global CODE_EDITORS, addElementFunctions, allRoots, elementUnder, outwardsFrom */

/** @type {Element[]} The frames that the last look found, by their numbers. */
let framesUnderSpots = [];

/**
 * How many pixels a person can scroll this element by, from one end to the other.
 * @param {Element} box
 * @param {"x" | "y"} axis
 */
function scrollRange(box, axis) {
  const property = axis === "y" ? "overflowY" : "overflowX";
  const range = axis === "y" ? box.scrollHeight - box.clientHeight : box.scrollWidth - box.clientWidth;
  if (box.matches(CODE_EDITORS) && axis === "y" && !box.matches(".cm-editor")) return box.clientHeight;
  if (range <= 1) return 0;
  const [own, ofRoot] = [box, document.documentElement].map((each) => getComputedStyle(each)[property]);
  if (box === document.scrollingElement) {
    // The window takes the body's overflow, unless the root has one of its own.
    const overflow = ofRoot === "visible" && document.body ? getComputedStyle(document.body)[property] : ofRoot;
    return /hidden|clip/.test(overflow) ? 0 : range;
  }
  const isWindows = box === document.documentElement || (box === document.body && ofRoot === "visible");
  return !isWindows && /auto|scroll/.test(own) ? range : 0;
}

// A box that only cuts its content off counts for less than any pane that can be seen to scroll.
const [LEAST_CUT_OFF, RANGE_OF_CUT_OFF] = [100, 1];

/**
 * A virtual table may have no scrollbar of the browser's, and move its rows itself when the wheel turns.
 * @param {Element} box
 * @param {"x" | "y"} axis
 */
function cutsOff(box, axis) {
  const hidden = axis === "y" ? box.scrollHeight - box.clientHeight : box.scrollWidth - box.clientWidth;
  const overflow = getComputedStyle(box)[axis === "y" ? "overflowY" : "overflowX"];
  return hidden >= LEAST_CUT_OFF && /hidden|clip/.test(overflow) && !box.matches("html, body");
}

addElementFunctions({
  /** For each point, the pane and the frame that are there. A range of 0 means no pane. */
  panesAt(_, spots, axis) {
    /** @type {Map<Element, number>} */
    const ranges = new Map();
    const rangeOfBox = (/** @type {Element} */ box) =>
      ranges.get(box) ?? ranges.set(box, scrollRange(box, axis)).get(box);
    /** @type {Element[]} */
    const panes = [];
    const numberIn = (/** @type {Element[]} */ list, /** @type {Element} */ each) =>
      list.includes(each) ? list.indexOf(each) : list.push(each) - 1;
    framesUnderSpots = [];
    return spots.map((/** @type {number[]} */ [x, y]) => {
      const hit = elementUnder({ x, y });
      // A dialog, its backdrop or a fixed bar stays where it is, so nobody would scroll the page from there.
      const pane = outwardsFrom(hit).find((box) => rangeOfBox(box) || getComputedStyle(box).position === "fixed");
      const under = { pane: pane ? numberIn(panes, pane) : 0, range: pane ? rangeOfBox(pane) : 0 };
      const cutting = !under.range && outwardsFrom(hit).find((box) => cutsOff(box, axis));
      if (cutting) Object.assign(under, { pane: numberIn(panes, cutting), range: RANGE_OF_CUT_OFF });
      if (!hit?.matches("iframe, frame")) return under;
      const { left, top: upper } = hit.getBoundingClientRect();
      const inside = [x - left - hit.clientLeft, y - upper - hit.clientTop];
      return { ...under, frame: numberIn(framesUnderSpots, hit), inside };
    });
  },

  frameUnderSpots: (_, number) => framesUnderSpots[number],
  windowSize: () => [innerWidth, innerHeight],
});

/** @type {{ stop: AbortController, hasMoved: () => boolean } | null} */
let wheelWatch = null;

Object.assign(globalThis, {
  beginWheel() {
    wheelWatch?.stop.abort();
    const stop = new AbortController();
    const options = { capture: true, passive: false, signal: stop.signal };
    let hasMoved = () => false;
    // A scroll's event does not leave its shadow tree.
    for (const root of allRoots()) root.addEventListener("scroll", () => (hasMoved = () => true), options);
    // A map or a grid may take the wheel for itself, and move what it draws.
    /** @param {WheelEvent} event */
    const turned = (event) => {
      const [under, before] = [/** @type {Element} */ (event.composedPath()[0]), hasMoved];
      const placeNow = () => JSON.stringify(under.getBoundingClientRect());
      const place = placeNow();
      hasMoved = () => before() || event.defaultPrevented || placeNow() !== place;
    };
    addEventListener("wheel", turned, options);
    wheelWatch = { stop, hasMoved: () => hasMoved() };
  },

  hasWheelMoved: () => wheelWatch?.hasMoved(),
  endWheel: () => wheelWatch?.stop.abort(),
});

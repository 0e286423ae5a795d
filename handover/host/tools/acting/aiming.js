// Finds where a person would click to operate an element, and sees that a click there lands. aiming.py calls these.

/* global CHOICE_WIDGETS, addElementFunctions, elementUnder, isDisabled, isShown, outwardsFrom, parentOf */
/* global elementAt, stateOfRef */
/* exported spotsOn */

/** @typedef {{ x: number, y: number }} Spot */
/** @typedef {{ surface: Element, spot: Spot, takes: (hit: Element | null) => boolean }} Aim */
/** @typedef {Aim & { token: string, element: Element, place: string, at: number }} NotedAim */

const FORM_FIELDS = "input:not([type=hidden]), select, textarea";
const ACTING_ROLES = "[role=button], [role=link], [role=checkbox], [role=radio]";
const OWN_ACTION = `${FORM_FIELDS}, ${ACTING_ROLES}, a[href], button, summary`;
const TICKED_BY_LABEL = "input:is([type=checkbox], [type=radio], [type=file])";
const NO_DECORATION = "dialog, [role*=dialog], [role=alert], [role=status], [role=progressbar], [aria-busy=true]";
// A styled field's parts lie this close to the real one, and together they are no higher than this.
const [WIDGET_LEVELS, WIDGET_HEIGHT] = [4, 100];
const ACROSS = [0.5, 0.25, 0.75, 0.08, 0.92];

// 1. Where to click

/**
 * Points of an element's part that is in the window. The middle is the first.
 * @param {Element | null | undefined} element
 * @returns {Spot[]}
 */
function spotsOn(element) {
  return [...(element?.getClientRects() ?? [])].slice(0, 4).flatMap((box) => {
    const [x, y] = [Math.max(box.left, 0), Math.max(box.top, 0)];
    const [width, height] = [Math.min(box.right, innerWidth) - x, Math.min(box.bottom, innerHeight) - y];
    if (width < 1 || height < 1) return [];
    return ACROSS.flatMap((down) => ACROSS.map((right) => ({ x: x + width * right, y: y + height * down })));
  });
}

/**
 * Whether a click on `hit` is one on `surface`, and on nothing in it that has an action of its own, such as a link.
 * @param {Element | null} hit
 * @param {Element} surface
 * @param {Element} field
 */
function landsOn(hit, surface, field) {
  const stop = outwardsFrom(hit).find((each) => each === surface || (each !== field && each.matches(OWN_ACTION)));
  return stop === surface;
}

/**
 * Whether the page has put a field out of sight, as it does to draw one of its own.
 * @param {Element} field
 */
function isRestyled(field) {
  const { width, height, right } = field.getBoundingClientRect();
  const { opacity, clip, clipPath } = getComputedStyle(field);
  const isClipped = clip !== "auto" || clipPath !== "none" || right + scrollX < 0;
  return width < 4 || height < 4 || Number(opacity) < 0.1 || isClipped || !isShown(field);
}

/**
 * The largest element around a field that is still only that field's own drawing.
 * @param {Element} field
 */
function widgetAround(field) {
  const isWidget = (/** @type {Element} */ each) =>
    each.getBoundingClientRect().height <= WIDGET_HEIGHT &&
    !each.matches("body, html, form, tr, li") &&
    [...each.querySelectorAll(FORM_FIELDS)].every((other) => other === field || !isShown(other));
  const around = outwardsFrom(field).slice(1, WIDGET_LEVELS + 1);
  const end = around.findIndex((each) => !isWidget(each));
  return (end < 0 ? around : around.slice(0, end)).at(-1);
}

/**
 * The places that operate an element, the best first: itself, its labels, and what the page has drawn in its place.
 * @param {Element} element
 * @returns {Generator<Aim>}
 */
function* aimsAt(element) {
  const field = (element instanceof HTMLLabelElement && element.control) || element;
  /** @type {(surface: Element, spots: Spot[], takes?: Aim["takes"]) => Aim[]} */
  const on = (surface, spots, takes = (hit) => landsOn(hit, surface, field)) =>
    spots.map((spot) => ({ surface, spot, takes }));
  const own = spotsOn(element);
  const middle = own.slice(0, 1);
  // A label's middle may be a link. Any other element stands for whatever is in its middle.
  if (field === element) yield* on(element, middle, (hit) => outwardsFrom(hit).includes(element));
  if (!field.matches(`${OWN_ACTION}, ${CHOICE_WIDGETS}`)) return;
  for (const label of /** @type {Partial<HTMLInputElement>} */ (element).labels ?? []) {
    yield* on(label, element.matches(TICKED_BY_LABEL) ? [...middle, ...spotsOn(label)] : middle);
  }
  // An input that is far larger than the button which clips it shows only where that button is.
  yield* on(element, [...own, ...spotsOn(parentOf(element))]);

  const isRedrawn = element.matches(FORM_FIELDS) && (isRestyled(element) || element.matches(CHOICE_WIDGETS));
  const widget = isRedrawn && element.checkVisibility({ visibilityProperty: true }) && widgetAround(element);
  if (!widget) return;
  const isDecoration = (/** @type {Element | null} */ hit) =>
    landsOn(hit, widget, field) && (hit?.closest(NO_DECORATION)?.contains(element) ?? true);
  yield* on(widget, middle, isDecoration);
  const looksOperable = (/** @type {Element | null} */ hit) => hit && getComputedStyle(hit).cursor === "pointer";
  yield* on(widget, spotsOn(parentOf(element)), (hit) => Boolean(looksOperable(hit)) && isDecoration(hit));
}

/** @param {Element} element */
function firstAimAt(element) {
  for (const aim of aimsAt(element)) if (aim.takes(elementUnder(aim.spot))) return aim;
  return null;
}

/**
 * Scrolls if need be. A bar that stays at an edge or in the middle may cover the element in one place only.
 * @param {Element} element
 */
function aimAfterScrolling(element) {
  const { labels } = /** @type {Partial<HTMLInputElement>} */ (element);
  const seen = (isRestyled(element) && [...(labels ?? [])].find(isShown)) || element;
  for (const block of /** @type {const} */ (["center", "end", "start"])) {
    seen.scrollIntoView({ block, inline: "nearest", behavior: "instant" });
    const aim = firstAimAt(element);
    if (aim) return aim;
  }
  return null;
}

/**
 * Whether something that is no part of this field's own drawing lies over the place where that is.
 * @param {Element} field
 */
function isUnderOverlay(field) {
  const widget = widgetAround(field) ?? field;
  const hit = spotsOn(widget).slice(0, 1).map(elementUnder)[0];
  return Boolean(hit && !outwardsFrom(hit).includes(widget) && !outwardsFrom(field).includes(hit));
}

/** @param {Element} element */
function placeKey(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return `${x} ${y} ${width} ${height}`;
}

/** @param {Element} element */
function isWhollyInWindow(element) {
  const { left, top: upper, right, bottom } = element.getBoundingClientRect();
  const isZoomed = visualViewport?.scale !== 1;
  return !isZoomed && left >= 0 && upper >= 0 && right <= innerWidth && bottom <= innerHeight;
}

/** @type {WeakMap<Element, Element>} What Playwright is to click in an element's place. */
const standIns = new WeakMap();
/** @type {NotedAim | null} */
let lastAim = null;

addElementFunctions({
  /** See `Aim` in aiming.py. */
  aim(element, token) {
    const isField = element.matches(FORM_FIELDS);
    if (isDisabled(element)) return { way: isField && isRestyled(element) ? "wait" : "itself" };
    const inView = firstAimAt(element);
    const aim = inView ?? (element.matches(`label, ${OWN_ACTION}`) ? aimAfterScrolling(element) : null);
    if (!aim) {
      if (element.matches("[type=file]") && isRestyled(element) && !isUnderOverlay(element)) return { way: "script" };
      return { way: isField ? "wait" : "itself" };
    }
    const { surface, spot } = aim;
    // Playwright clicks only what has a size, and an empty label is drawn by its style alone.
    const standIn = outwardsFrom(surface).find(isShown) ?? surface;
    standIns.set(element, standIn);
    lastAim = { ...aim, token, element, place: placeKey(standIn), at: performance.now() };
    const [box, [middle]] = [standIn.getBoundingClientRect(), spotsOn(element)];
    const isPlain = standIn === element && spot.x === middle.x && spot.y === middle.y;
    return {
      way: isPlain ? "itself" : "stand_in",
      position: { x: spot.x - box.x - standIn.clientLeft, y: spot.y - box.y - standIn.clientTop },
      spot: inView && window === window.top && isWhollyInWindow(standIn) ? spot : null,
    };
  },

  standIn: (element) => standIns.get(element),
});

// 2. A click that the host sends straight to a point. It has the checks that Playwright would make.

// A frame that comes sooner than this after the first look says too little about whether the element is moving.
const SHORTEST_LOOK_MS = 5;
const CLICK_EVENTS = [
  "pointerdown",
  "mousedown",
  "pointerup",
  "mouseup",
  "click",
  "auxclick",
  "dblclick",
  "contextmenu",
];

/** @type {{ aim: NotedAim, hasLanded?: boolean } | null} */
let clickGuard = null;

/** @param {NotedAim} aim */
function isAsAimed({ element, place, spot, takes }) {
  const standIn = standIns.get(element) ?? element;
  const field = element.closest("label")?.control ?? element;
  return (
    isShown(standIn) && placeKey(standIn) === place && ![element, field].some(isDisabled) && takes(elementUnder(spot))
  );
}

/** @type {{ key: string, id: number, changed?: unknown } | null} For any click on a ref in a row: see records.py. */
let recordGuard = null;

/**
 * If the press finds anything else there, the page hears nothing of the whole click.
 * @param {Event} event
 */
function guardClick(event) {
  if (!event.isTrusted) return;
  if (recordGuard) recordGuard.changed ??= stateOfRef(recordGuard.key, recordGuard.id)?.changed ?? false;
  if (clickGuard) clickGuard.hasLanded ??= isAsAimed(clickGuard.aim);
  if (clickGuard?.hasLanded === false && recordGuard) recordGuard.changed ||= undefined; // Another press will follow.
  if (clickGuard?.hasLanded !== false && !recordGuard?.changed) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

// This runs now, to come before the page's listeners, and again for each click, since document.open() removes them.
const listenForClicks = () => CLICK_EVENTS.forEach((type) => addEventListener(type, guardClick, true));
listenForClicks();

Object.assign(globalThis, {
  /**
   * Resolves to whether the element has stood still until the next frame. If so, the click is guarded from now on.
   * @param {string} token
   */
  async beginClick(token) {
    const aim = lastAim;
    if (aim?.token !== token) return false;
    do await new Promise(requestAnimationFrame);
    while (performance.now() - aim.at < SHORTEST_LOOK_MS);
    const animations = outwardsFrom(aim.surface).flatMap((each) => each.getAnimations());
    if (lastAim !== aim || clickGuard || animations.some(({ playState }) => playState === "running")) return false;
    if (!isAsAimed(aim)) return false;
    listenForClicks();
    clickGuard = { aim };
    return true;
  },

  /**
   * Returns whether the click was kept from the page.
   * @param {string} token
   */
  endClick(token) {
    if (lastAim?.token === token) lastAim = null;
    if (clickGuard?.aim.token !== token) return false;
    const { hasLanded } = clickGuard;
    clickGuard = null;
    return hasLanded === false;
  },

  /** @type {(key: string, id: number) => void} */
  guardRecord(key, id) {
    listenForClicks();
    recordGuard = { key, id };
  },

  /** Returns the place of the changed item, if the click was kept from the page. */
  endRecordGuard() {
    const changed = recordGuard?.changed;
    recordGuard = null;
    return changed;
  },

  /**
   * Brings a ref's element into view, and resolves once a list has had the frames in which to redraw its rows.
   * @param {string} key
   * @param {number} id
   */
  async revealRef(key, id) {
    const element = elementAt(key, id);
    if (!element) return;
    const before = placeKey(element);
    element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
    if (placeKey(element) !== before) for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
  },
});

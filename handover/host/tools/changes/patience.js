// The short waits before a look at the page, so that it finds what an action is about to show or hide.

/* global watched, showsNow */
/* exported untilShown, nextMutation, hurry */

const LONGEST_EFFECT_MS = 600;
const SCRIPTED_EFFECT_MS = 60;
const SHOWING =
  /^(opacity|visibility|display|height|maxHeight|width|maxWidth|transform|translate|left|right|gridTemplateRows)$/;

/**
 * Whether this animation may be about to show or hide some text. A ripple has none, and a colour hides nothing.
 * @param {Animation} animation
 */
function mayShowOrHide({ effect, playState }) {
  if (!(effect instanceof KeyframeEffect) || !effect.target || effect.pseudoElement || playState !== "running")
    return false;
  if (!(Number(effect.getComputedTiming().endTime) <= LONGEST_EFFECT_MS * 2)) return false;
  const last = Object.entries(effect.getKeyframes().at(-1) ?? {}).filter(([key]) => SHOWING.test(key));
  if (!last.length || !effect.target.textContent?.trim()) return false;
  const leaves = last.some(([key, to]) =>
    /^(transform|translate|left|right)$/.test(key)
      ? isDrawer(effect.target)
      : /^(0|0px|0fr|hidden|none)$/.test(String(to)),
  );
  return leaves || !showsNow(effect.target);
}

/** @param {Element | null} element */
const isDrawer = (element) => Boolean(element && getComputedStyle(element).position === "fixed");

/**
 * A script that fades an element in, as jQuery does, has at first made it transparent or flat.
 * @param {Node} node
 */
const isAboutToShow = (node) =>
  node instanceof HTMLElement &&
  Boolean(node.style.opacity || node.style.height) &&
  node.checkVisibility() &&
  !showsNow(node);

async function untilShown() {
  const began = performance.now();
  for (let waited = 0; waited < LONGEST_EFFECT_MS; waited = performance.now() - began) {
    const isScripted = waited < SCRIPTED_EFFECT_MS && [...watched.restyled].some(isAboutToShow);
    if (!isScripted && !document.getAnimations().some(mayShowOrHide)) return;
    await new Promise((resolve) => setTimeout(resolve, 16));
  }
}

/** @type {(hasChanged: boolean) => void} */
let endWait = () => {};
let hurriedAt = 0;

/** Another frame has answered. */
function hurry() {
  hurriedAt = performance.now();
  endWait(false);
}

/**
 * Resolves with whether the page has changed before this time.
 * @param {number} began
 * @param {number} deadline
 * @returns {Promise<boolean>}
 */
async function nextMutation(began, deadline) {
  if (performance.now() >= deadline || hurriedAt > began) return false;
  return new Promise((resolve) => {
    endWait = resolve;
    watched.onMutation = () => setTimeout(resolve, 16, true);
    setTimeout(resolve, deadline - performance.now(), false);
  }).finally(() => (watched.onMutation = null));
}

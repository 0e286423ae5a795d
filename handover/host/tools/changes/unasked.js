// Knows two kinds of change that no action asked for: a text that ticks by itself, and a row that shows other words
// while the pointer is on it.

/* global watched, copies, within, showsNow, LARGE, ANY_CONTROL */
/* exported noteTick, isTicker, forgetTicks, notePointer, forgetPointer, swappedByPointer */

const FEWEST_TICKS = 3;
const AFTERMATH_MS = 2000; // So soon after a call, a change may be its late answer, or a total that counts up.
const LONGEST_TICK_MS = 5000;
const LATEST_TICK_MS = 1500; // how late a timer may be on a busy machine

/** @type {WeakMap<Node, { count: number, at: number, patience: number, text: string | null }>} */
let ticks = new WeakMap();

/**
 * Counts the new texts that come at a steady pace, with no call between them.
 * @param {Node} node
 */
function noteTick(node) {
  const [last, at] = [ticks.get(node), performance.now()];
  const isInStep = last && at - last.at < last.patience;
  const isKnown = isInStep && last.count >= FEWEST_TICKS;
  if (!isKnown && (watched.isActing || at - watched.actedAt < AFTERMATH_MS)) return void ticks.delete(node);
  const text = node.textContent;
  if (text === last?.text) return;
  const patience = isInStep ? 2.5 * (at - last.at) + LATEST_TICK_MS : LONGEST_TICK_MS;
  const goesOn = isKnown || (isInStep && last.at > watched.actedAt);
  ticks.set(node, { count: goesOn ? last.count + 1 : 1, at, patience, text });
}

/** @param {Node} node */
const isTicker = (node) => (ticks.get(node)?.count ?? 0) >= FEWEST_TICKS;

function forgetTicks() {
  ticks = new WeakMap();
}

/** @type {(Element | null)[]} The row that the pointer was on when the call began, and the one that it is on now. */
let pointedRows = [null, null];
/** @type {Set<Element>} */
const swappedByPointer = new Set();

/**
 * What has changed by the time that a button goes down is not the click's doing.
 * @param {string} type
 * @param {Element} target
 */
function notePointer(type, target) {
  pointedRows[1] = target.closest("tr, [role=row], li");
  for (const row of type === "pointerdown" ? pointedRows : []) {
    const copy = row && copies.get(row);
    const parts = copy ? within(copy, LARGE).flatMap(({ children }) => children) : [];
    const swapped = parts.filter(({ element, shows }) => {
      const isWords = !element.matches(ANY_CONTROL) && !element.querySelector(ANY_CONTROL);
      return showsNow(element) !== shows && isWords && !watched.touched.has(element);
    });
    if (new Set(swapped.map(({ shows }) => shows)).size > 1) swapped.forEach((it) => swappedByPointer.add(it.element));
  }
}

function forgetPointer() {
  pointedRows = [pointedRows[1], pointedRows[1]];
  swappedByPointer.clear();
}

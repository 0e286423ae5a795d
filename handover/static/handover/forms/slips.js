// Keeps a slip of the finger from doing harm. There are three rules:
//
// 1. A button that has just appeared or moved ignores the pointer for a moment, since it was not the one aimed at.
// 2. The second half of a double click or tap on a button goes nowhere, whatever is under the pointer by then.
// 3. A button with data-confirm asks first.

import { find, findAll } from "../dom.js";

const SETTLE_MS = 700;
const SAME_PLACE_PIXELS = 24;
const ACTING = "[data-post], [data-answer], [data-question]";

/** @type {WeakMap<Element, number>} The timer that ends each button's moment of ignoring the pointer. */
const settling = new WeakMap();
/** @type {{ x: number, y: number, at: number, button: Element } | null} */
let lastPress = null;
let swallowing = false;
/** @type {HTMLButtonElement | null} */
let confirmed = null;

/**
 * What a button does. An update may replace a button by an element that is the same to a person.
 * @param {HTMLElement} button
 */
const identityOf = ({ textContent, dataset }) => [textContent, dataset.post, dataset.question].join();

/** @param {HTMLElement} button */
function settle(button) {
  clearTimeout(settling.get(button));
  button.setAttribute("aria-disabled", "true");
  settling.set(
    button,
    setTimeout(() => button.removeAttribute("aria-disabled"), SETTLE_MS),
  );
}

const actingButtons = () => findAll(document, `button:is(${ACTING})`, HTMLElement);

/**
 * Makes a change to the page under rule 1, and keeps the keyboard's focus on the same button if that is replaced.
 * @param {() => void} change
 */
export function changeSteadily(change) {
  const before = actingButtons().map((button) => ({
    identity: identityOf(button),
    box: button.getBoundingClientRect(),
    unsettled: button.hasAttribute("aria-disabled"),
    button,
  }));
  const focused = before.find(({ button }) => button === document.activeElement);
  change();
  for (const button of actingButtons()) {
    const [identity, { x, y, height }] = [identityOf(button), button.getBoundingClientRect()];
    const old = before.find((each) => each.identity === identity);
    const moved = !old || Math.hypot(x - old.box.x, y - old.box.y) > height / 2;
    if (moved || (old.unsettled && old.button !== button)) settle(button);
    if (identity === focused?.identity && !focused.button.isConnected) button.focus({ preventScroll: true });
  }
  if (focused && document.activeElement === document.body) {
    find(document, "main", HTMLElement).focus({ preventScroll: true });
  }
}

/** @param {PointerEvent} event */
function isSecondHalf({ clientX, clientY, target, timeStamp }) {
  // The times are those of the presses themselves: a busy page hears of the second one late.
  if (!lastPress || timeStamp - lastPress.at > SETTLE_MS) return false;
  if (Math.hypot(clientX - lastPress.x, clientY - lastPress.y) > SAME_PLACE_PIXELS) return false;
  // A button that changes nothing on the server, such as Back, may well be pressed twice on purpose.
  const button = target instanceof Element && target.closest("button");
  return button !== lastPress.button || button.matches(`${ACTING}, [data-expand]`);
}

/** @param {Event} event */
function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** @param {HTMLButtonElement} button */
function askFirst(button) {
  const dialog = find(document, "#confirm", HTMLDialogElement);
  const [label, yes] = [button.textContent.trim(), find(dialog, "[value=yes]", HTMLButtonElement)];
  find(dialog, "h2", HTMLElement).textContent = `${label}?`;
  find(dialog, "#confirm-text", HTMLElement).textContent = button.dataset.confirm ?? "";
  yes.textContent = `Yes, ${label.toLowerCase()}`;
  settle(yes);
  dialog.returnValue = "";
  dialog.onclose = () => {
    const same = button.isConnected ? button : actingButtons().find((each) => identityOf(each) === identityOf(button));
    if (dialog.returnValue !== "yes" || !(same instanceof HTMLButtonElement)) return;
    confirmed = same;
    same.click();
    confirmed = null;
  };
  dialog.showModal();
}

/** @param {MouseEvent} event */
function guardClick(event) {
  const button = event.target instanceof Element && event.target.closest("button");
  const byPointer = event.detail > 0; // A click that comes from a key has no count.
  if (byPointer && swallowing) return swallow(event);
  if (!button || button === confirmed) return;
  if (byPointer && button.hasAttribute("aria-disabled")) return swallow(event);
  if (byPointer) lastPress = { x: event.clientX, y: event.clientY, at: event.timeStamp, button };
  if (button.dataset.confirm) {
    swallow(event);
    askFirst(button);
  }
}

export function guardAgainstSlips() {
  const first = { capture: true, passive: false };
  addEventListener("pointerdown", (event) => (swallowing = isSecondHalf(event)) && swallow(event), first);
  for (const type of ["mousedown", "pointerup"]) addEventListener(type, (event) => swallowing && swallow(event), first);
  addEventListener("click", guardClick, first);
  // Nobody types between the halves of a double click.
  addEventListener("input", () => (lastPress = null), first);
}

/**
 * Runs a button's work, unless its last press is still being answered.
 * @param {HTMLElement} button
 * @param {() => Promise<void>} work
 */
export async function oneAtATime(button, work) {
  if (button.hasAttribute("aria-busy")) return;
  button.setAttribute("aria-busy", "true");
  await work().finally(() => button.removeAttribute("aria-busy"));
}

// The conversation page: its live updates, the message composer, the answer buttons and the viewer.

/** @import { ConversationMessage, ConversationState } from "./messages.js" */
import { find, findAll } from "./dom.js";
import { postForm } from "./forms/forms.js";
import { showParts, subscribe } from "./live.js";
import { post } from "./forms/post.js";
import { changeSteadily, oneAtATime } from "./forms/slips.js";
import { Viewer } from "./viewer/viewer.js";

// A person who is within this many pixels of the transcript's end is kept at the end as it grows.
const NEAR_END_PIXELS = 80;

const main = find(document, ".conversation", HTMLElement);
const scroller = find(main, ".scroller", HTMLElement);
const composer = find(main, ".composer", HTMLFormElement);
const textarea = find(composer, "textarea", HTMLTextAreaElement);

/**
 * The newest HTML of every part. The server sends only what changed, but a new viewer starts from the page's
 * original template, so the parts inside it have to be filled in again.
 * @type {Record<string, string>}
 */
const parts = {};
/** @type {ConversationState} */
let state = JSON.parse(find(document, "#state", HTMLScriptElement).text);
/** @type {Viewer | null} */
let viewer = null;
/**
 * The request that saves the "keep this login" checkbox. An answer waits for it, because otherwise Done could
 * arrive first and save a login that the person has just declined.
 * @type {Promise<Response | null> | null}
 */
let savingCheckbox = null;
let handingBack = false;
let countdownTimer = 0;

function scrollToEnd() {
  scroller.scrollTop = scroller.scrollHeight;
}

/** Scrolls to the end, or to the first line of the last message if that would be out of sight. */
function scrollToResult() {
  scrollToEnd();
  const message = document.getElementById(state.newest_message ?? "");
  const isWatching = viewer && (state.paused || Object.keys(state.progress).length > 0);
  if (!message?.matches(".agent") || isWatching) return;
  scroller.scrollTop += Math.min(0, message.getBoundingClientRect().top - scroller.getBoundingClientRect().top - 12);
}

/** @param {string | undefined} id A question's. */
function showCard(id) {
  document.getElementById(id ?? "")?.scrollIntoView({ block: "nearest" });
}

/** Counts each [data-seconds-left] down. The server gives seconds, since this device's clock may be wrong. */
function showCountdown() {
  for (const element of findAll(main, "[data-seconds-left]", HTMLElement)) {
    element.dataset.endsAt ??= String(performance.now() + Number(element.dataset.secondsLeft) * 1000);
    const left = Math.max(0, Math.ceil((Number(element.dataset.endsAt) - performance.now()) / 1000));
    element.textContent = String(left);
    clearTimeout(countdownTimer);
    if (left) countdownTimer = setTimeout(showCountdown, 250);
  }
}

function showProgress() {
  for (const element of findAll(main, "[data-progress]", HTMLElement)) {
    const text = state.progress[element.dataset.progress ?? ""] ?? "";
    if (element.textContent !== text) element.textContent = text;
  }
}

/**
 * @param {ConversationState} next
 * @param {Record<string, string>} html
 */
function update(next, html) {
  const wasAtEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_END_PIXELS;
  const hasNewQuestion = next.questions.some((id) => !state.questions.includes(id));
  const newCard = next.cards.find((id) => !state.cards.includes(id));
  const isWriting = Boolean(document.activeElement?.closest(".reply"));
  const mayHaveResult = next.newest_message !== state.newest_message || next.space !== state.space;
  const hadFocus = Boolean(viewer?.hasFocus);
  if (state.holding ? !next.holding : state.paused && !next.paused) viewer?.expand(false);
  const turnEnded = state.paused && !next.paused;
  state = next;
  if ((viewer?.space ?? null) !== state.space) {
    viewer?.close();
    viewer = state.space ? new Viewer(find(document, "#stage", HTMLElement), state.space, state.kind) : null;
  }
  showParts(Object.assign(parts, html));
  showProgress();
  showCountdown();
  main.classList.toggle("paused", state.paused);
  if (state.closed_because) textarea.blur(); // Firefox would go on sending keys to it while it is disabled.
  for (const control of [textarea, ...composer.querySelectorAll("button")]) {
    control.disabled = Boolean(state.closed_because);
  }
  textarea.placeholder = state.closed_because || (textarea.dataset.placeholder ?? "");
  // The live view is below the cards, and following the end would take one that is being read out of sight.
  if (hasNewQuestion || (wasAtEnd && !state.cards.length)) (mayHaveResult ? scrollToResult : scrollToEnd)();
  if (newCard && !state.holding && !isWriting) showCard(newCard);
  if (turnEnded && (hadFocus || handingBack)) {
    // Only somebody who ended their own turn gets the composer. Anybody else may still be typing a password.
    (handingBack && !matchMedia("(pointer: coarse)").matches ? textarea : scroller).focus({ preventScroll: true });
  }
  if (turnEnded) handingBack = false;
}

main.classList.toggle("no-pdf-viewer", !navigator.pdfViewerEnabled);
update(state, {});
scrollToResult();
if (!state.paused || location.hash) showCard(location.hash.slice(1) || state.cards[0]);

subscribe(`/ws${location.pathname}${location.search}`, (/** @type {ConversationMessage} */ message) => {
  if (message.type === "view") changeSteadily(() => update(message.state, message.html));
  if (message.type === "user_progress") {
    state.progress[message.task] = message.text;
    showProgress();
  }
});

/** @type {Promise<Response | null>} */
let sending = Promise.resolve(null);

composer.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = new FormData(composer);
  textarea.value = "";
  scrollToEnd();
  // Each message has its turn, so that two which are sent quickly are not taken for copies of one.
  sending = sending.then(() => postForm(composer, form));
  // If the message is refused, put it back in front of whatever has been typed since.
  if (!(await sending)) textarea.value = form.get("text") + textarea.value;
});

// "Click or type in the page to begin": a key that would go nowhere goes to the live page. It does not if there is a
// draft, because a person who was writing a message when the hand-off came may not have looked up yet.
document.addEventListener("keydown", (event) => {
  const goesNowhere = [document.body, main, scroller].some((each) => each === event.target);
  if (goesNowhere && !textarea.value) viewer?.takeKey(event);
});

main.addEventListener("click", ({ target }) => {
  const button = target instanceof Element && target.closest(".actions button");
  if (!(button instanceof HTMLElement)) return;
  const { answer, task, question, post: path } = button.dataset;
  handingBack = Boolean(answer || path?.match(/give(-back)?$/));
  if (!answer) return;
  oneAtATime(button, async () => {
    // Keys travel over the viewer's websocket, and the answer over HTTP. Wait until the last keys have reached the
    // page, because the answer takes control away from this person.
    await Promise.all([viewer?.flushInput(), savingCheckbox]);
    if (!(await post("/api/v1/answers", { task_id: task, question_id: question, action: answer }))) handingBack = false;
  });
});

// A PDF is fetched only when its preview is opened.
main.addEventListener(
  "toggle",
  ({ target }) => {
    if (!(target instanceof HTMLDetailsElement && target.open)) return;
    for (const frame of findAll(target, "iframe:not([src])", HTMLIFrameElement)) frame.src = frame.dataset.src ?? "";
  },
  true,
);

// A checkbox with data-on and data-off posts to one of those paths when it changes.
main.addEventListener("change", async ({ target }) => {
  if (!(target instanceof HTMLInputElement)) return;
  const path = target.checked ? target.dataset.on : target.dataset.off;
  if (!path) return;
  savingCheckbox = post(path);
  if (!(await savingCheckbox)) target.checked = !target.checked;
});

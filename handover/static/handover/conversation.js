// The conversation page: its live updates, the message composer, the answer buttons and the viewer.

/** @import { ConversationMessage, ConversationState } from "./messages.js" */
import { find, findAll } from "./dom.js";
import { showParts, subscribe } from "./live.js";
import { post } from "./post.js";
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

function scrollToEnd() {
  scroller.scrollTop = scroller.scrollHeight;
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
  if (!next.paused && state.paused) viewer?.expand(false);
  state = next;
  if ((viewer?.space ?? null) !== state.space) {
    viewer?.close();
    viewer = state.space ? new Viewer(find(document, "#stage", HTMLElement), state.space, state.kind) : null;
  }
  showParts(Object.assign(parts, html));
  showProgress();
  main.classList.toggle("paused", state.paused);
  for (const control of [textarea, ...composer.querySelectorAll("button")]) {
    control.disabled = Boolean(state.closed_because);
  }
  textarea.placeholder = state.closed_because || (textarea.dataset.placeholder ?? "");
  if (wasAtEnd || hasNewQuestion) scrollToEnd();
}

update(state, {});
scrollToEnd();

subscribe(`/ws${location.pathname}${location.search}`, (/** @type {ConversationMessage} */ message) => {
  if (message.type === "view") update(message.state, message.html);
  if (message.type === "user_progress") {
    state.progress[message.task] = message.text;
    showProgress();
  }
});

composer.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = new FormData(composer);
  textarea.value = "";
  scrollToEnd();
  // If the message is refused, put it back in front of whatever has been typed since.
  if (!(await post(composer.action, form))) textarea.value = form.get("text") + textarea.value;
});

document.addEventListener("controls-taken", () => viewer?.startTyping());

main.addEventListener("click", async ({ target }) => {
  const button = target instanceof Element && target.closest("[data-answer]");
  if (!(button instanceof HTMLElement)) return;
  const { answer, task, question } = button.dataset;
  if (!answer) return;
  // Keys travel over the viewer's websocket, and the answer over HTTP. Wait until the last keys have reached the
  // page, because the answer takes control away from this person.
  await Promise.all([viewer?.flushInput(), savingCheckbox]);
  await post("/api/v1/answers", { task_id: task, question_id: question, action: answer });
});

// A checkbox with data-on and data-off posts to one of those paths when it changes.
main.addEventListener("change", async ({ target }) => {
  if (!(target instanceof HTMLInputElement)) return;
  const path = target.checked ? target.dataset.on : target.dataset.off;
  if (!path) return;
  savingCheckbox = post(path);
  if (!(await savingCheckbox)) target.checked = !target.checked;
});

// The conversation page: its parts, its composer, its buttons and its one viewer.

import { follow, show } from "./live.js";
import { post } from "./post.js";
import { Viewer } from "./viewer/viewer.js";

const main = document.querySelector(".conversation");
const scroller = main.querySelector(".scroller");
const composer = main.querySelector(".composer");
const parts = {};
let state = { questions: [] };
let viewer = null;
let choosing = null; // Done waits for this, or a login that was just declined could still be saved.

function showProgress() {
  for (const element of main.querySelectorAll("[data-progress]")) {
    const text = state.progress[element.dataset.progress] ?? "";
    if (element.textContent !== text) element.textContent = text;
  }
}

function update(next, html) {
  const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 80;
  const newQuestion = next.questions.some((id) => !state.questions.includes(id));
  const first = !state.progress;
  if (!next.paused && state.paused) viewer?.expand(false);
  state = next;
  if ((viewer?.space ?? null) !== state.space) {
    viewer?.close();
    viewer = state.space && new Viewer(document.getElementById("stage"), state.space, state.kind);
  }
  show(Object.assign(parts, html));
  showProgress();
  main.classList.toggle("paused", state.paused);
  for (const control of composer.querySelectorAll("textarea, button")) control.disabled = Boolean(state.closed_because);
  composer.elements.text.placeholder = state.closed_because || composer.elements.text.dataset.placeholder;
  if (first || atEnd || newQuestion) scroller.scrollTop = scroller.scrollHeight;
}

update(JSON.parse(document.getElementById("state").textContent), {});

follow(`/ws${location.pathname}${location.search}`, (message) => {
  if (message.type === "view") update(message.state, message.html);
  if (message.type === "user_progress") {
    state.progress[message.task] = message.text;
    showProgress();
  }
});

composer.addEventListener("submit", async (event) => {
  event.preventDefault();
  const [field, form] = [composer.elements.text, new FormData(composer)];
  field.value = "";
  scroller.scrollTop = scroller.scrollHeight;
  if (!(await post(composer.action, form))) field.value = form.get("text") + field.value;
});

document.addEventListener("controls-taken", () => viewer?.begin());

main.addEventListener("click", async ({ target }) => {
  const { answer, task, question } = target.closest("[data-answer]")?.dataset ?? {};
  if (!answer) return;
  // The last keys travel by another connection, and must reach the page before control leaves it.
  await Promise.all([viewer?.sync(), choosing]);
  await post("/api/v1/answers", { task_id: task, question_id: question, action: answer });
});

main.addEventListener("change", async ({ target }) => {
  if (!target.dataset.on) return;
  choosing = post(target.checked ? target.dataset.on : target.dataset.off);
  if (!(await choosing)) target.checked = !target.checked;
});

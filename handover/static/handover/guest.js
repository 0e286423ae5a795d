// A guest's pages. The one with a #stage shows the live view, for as long as the guest has the controls.

import { findAll } from "./dom.js";
import { takeOverForms } from "./forms/forms.js";
import { post } from "./forms/post.js";
import { guardAgainstSlips, oneAtATime } from "./forms/slips.js";
import { Viewer } from "./viewer/viewer.js";

guardAgainstSlips();
takeOverForms(() => {});
findAll(document, "#stage", HTMLElement).forEach(showLiveView);

/** @param {HTMLElement} stage */
function showLiveView(stage) {
  const link = stage.dataset.link ?? "";
  /** @type {Promise<Response | null> | null} Done waits for this, or it could save a login that was just declined. */
  let savingCheckbox = null;
  // The page says what has happened: the question is done, the link has ended, or the controls were released.
  const viewer = new Viewer(stage, "", "browser", { path: `/ws${link}`, onRefused: () => location.reload() });

  document.addEventListener("keydown", (event) => {
    if (event.target === document.body || event.target === stage) viewer.takeKey(event);
  });

  stage.addEventListener("change", async ({ target }) => {
    if (!(target instanceof HTMLInputElement && "keepLogin" in target.dataset)) return;
    savingCheckbox = post(`${link}/${target.checked ? "keep-login" : "decline-login"}`);
    if (!(await savingCheckbox)) target.checked = !target.checked;
  });

  stage.addEventListener("click", ({ target }) => {
    const button = target instanceof Element && target.closest("[data-answer]");
    if (!(button instanceof HTMLElement)) return;
    oneAtATime(button, async () => {
      await Promise.all([viewer.flushInput(), savingCheckbox]);
      if (await post(`${link}/${button.dataset.answer}`)) location.reload();
    });
  });
}

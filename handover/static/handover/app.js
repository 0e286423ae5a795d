// The script of every signed-in page. Templates ask for its behaviour with data attributes:
//
//   data-follow="path"     Keep the page up to date from this websocket.
//   data-address="url"     Show this address in the address bar.
//   data-confirm="text"    On a button: say this, and ask before acting.
//   data-copy="text"       On a button: copy the text, or if there is none, the <pre> of the same <figure>.
//   data-post="path"       On a button: post without leaving the page. After a success, data-then-open="url" opens
//                          that address.
//   data-plain             On a form: let the browser post it.

/** @import { ViewMessage } from "./messages.js" */
import "./alerts.js";
import "./forms/plain-forms.js";
import { sendOnEnter } from "./forms/composer.js";
import { copyText } from "./forms/copy.js";
import { randomWord } from "./forms/csrf.js";
import { findAll } from "./dom.js";
import { restoreEdits } from "./forms/edits.js";
import { takeOverForms } from "./forms/forms.js";
import { showParts, subscribe } from "./live.js";
import { post, showToast } from "./forms/post.js";
import { showPushSwitch } from "./push.js";
import { changeSteadily, guardAgainstSlips, oneAtATime } from "./forms/slips.js";
import { keepTimesCurrent, showTimes } from "./times.js";

const COPIED_LABEL_MS = 1500;

function prepareContent() {
  restoreEdits();
  showTimes();
  showPushSwitch();
  findAll(document, ".composer textarea", HTMLTextAreaElement).forEach(sendOnEnter);
  // A new token is shown in the answer to a form. Give that page its own address, which a reload then opens.
  const address = findAll(document, "[data-address]", HTMLElement)[0]?.dataset.address;
  if (address) history.replaceState(null, "", address);
}

guardAgainstSlips();
takeOverForms(prepareContent);
keepTimesCurrent();
prepareContent();

const socketPath = findAll(document, "[data-follow]", HTMLElement)[0]?.dataset.follow;
if (socketPath) {
  subscribe(socketPath + location.search, (/** @type {ViewMessage<unknown>} */ { html }) => {
    changeSteadily(() => showParts(html));
  });
}

document.addEventListener("click", (event) => {
  const { target } = event;
  // A click closes every open menu. A click on the menu's own <summary> is left to the browser, which toggles it.
  for (const menu of findAll(document, ".menu[open]", HTMLDetailsElement)) {
    if (menu.firstElementChild !== target) menu.open = false;
  }
  const button = target instanceof Element && target.closest("button");
  if (!button) return;
  const { copy: text, post: path } = button.dataset;
  if (text !== undefined) copyFromButton(button, text);
  if (path) oneAtATime(button, () => postFromButton(button, path));
});

/**
 * @param {HTMLButtonElement} button
 * @param {string} text
 */
async function copyFromButton(button, text) {
  if (!(await copyText(text || (button.closest("figure")?.querySelector("pre")?.textContent ?? "")))) {
    return showToast("This browser did not let Handover copy. Select the text, and copy it yourself.");
  }
  // Remember the first label, because a second click may come while the button still says "Copied".
  const label = (button.dataset.label ??= button.textContent);
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = label), COPIED_LABEL_MS);
}

/**
 * @param {HTMLButtonElement} button
 * @param {string} path
 */
async function postFromButton(button, path) {
  const { thenOpen } = button.dataset;
  const form = new FormData();
  if (button.name) form.append(button.name, button.value);
  // It is kept until an answer has come, so that pressing again after a lost answer does not act twice.
  form.append("once", (button.dataset.once ??= randomWord()));
  if (!(await post(path, form))) return;
  delete button.dataset.once;
  if (thenOpen) location.assign(thenOpen);
}

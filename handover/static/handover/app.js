// The script of every signed-in page. Templates ask for its behaviour with data attributes:
//
//   data-follow="path"     Keep the page up to date from this websocket.
//   data-address="url"     Show this address in the address bar.
//   data-confirm="text"    On a button: ask before acting.
//   data-copy="text"       On a button: copy the text, or if there is none, the <pre> of the same <figure>.
//   data-post="path"       On a button: post without leaving the page. After a success, data-then-open="url" opens
//                          that address, and data-then-type puts the keyboard in the viewer.

/** @import { ViewMessage } from "./messages.js" */
import "./alerts.js";
import { sendOnEnter } from "./composer.js";
import { copyText } from "./copy.js";
import { findAll } from "./dom.js";
import { showParts, subscribe } from "./live.js";
import { post } from "./post.js";
import { keepTimesCurrent } from "./times.js";

const COPIED_LABEL_MS = 1500;

keepTimesCurrent();
findAll(document, ".composer textarea", HTMLTextAreaElement).forEach(sendOnEnter);

const socketPath = findAll(document, "[data-follow]", HTMLElement)[0]?.dataset.follow;
if (socketPath)
  subscribe(socketPath + location.search, (/** @type {ViewMessage<unknown>} */ { html }) => showParts(html));

// The page that shows a new token is the response to a POST. Replace its history entry, so that a reload does not
// post again and make another token.
const address = findAll(document, "[data-address]", HTMLElement)[0]?.dataset.address;
if (address) history.replaceState(null, "", address);

document.addEventListener("click", (event) => {
  const { target } = event;
  // A click closes every open menu. A click on the menu's own <summary> is left to the browser, which toggles it.
  for (const menu of findAll(document, ".menu[open]", HTMLDetailsElement)) {
    if (menu.firstElementChild !== target) menu.open = false;
  }
  const button = target instanceof Element && target.closest("button");
  if (!button) return;
  const { confirm: question, copy: text, post: path } = button.dataset;
  if (question && !confirm(question)) return event.preventDefault();
  if (text !== undefined) copyFromButton(button, text);
  if (path) postFromButton(button, path);
});

/**
 * @param {HTMLButtonElement} button
 * @param {string} text
 */
function copyFromButton(button, text) {
  copyText(text || (button.closest("figure")?.querySelector("pre")?.textContent ?? ""));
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
  if (!(await post(path, form))) return;
  if (thenOpen) location.assign(thenOpen);
  if ("thenType" in button.dataset) document.dispatchEvent(new Event("controls-taken"));
}

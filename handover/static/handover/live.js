// Keeps a page's parts up to date. The server renders them, so agents' text is escaped in one place.

import { Socket } from "./socket.js";
import { showTimes } from "./times.js";

export function follow(path, received) {
  const offline = document.getElementById("offline");
  let warning = 0;
  new Socket(path, {
    silence: 25_000,
    received(message) {
      clearTimeout(warning);
      warning = 0;
      offline.hidden = true;
      received(message);
    },
    closed({ code }) {
      if (code === 4401 || code === 4404) location.reload();
      warning ||= setTimeout(() => (offline.hidden = false), 1500);
    },
  });
}

const shown = new WeakMap();

export function show(parts) {
  for (const [id, html] of Object.entries(parts)) {
    const element = document.getElementById(id);
    if (!element || shown.get(element) === html) continue;
    shown.set(element, html);
    replaceChanged(element, Object.assign(document.createElement("template"), { innerHTML: html }).content);
  }
  showTimes();
}

// Children that are as they were stay in place, and with them the focus, a selection or a half-made click.
function replaceChanged(element, fresh) {
  const source = (child) => shown.get(child) ?? child.outerHTML;
  const wanted = [...fresh.children];
  wanted.forEach((child, index) => {
    shown.set(child, child.outerHTML);
    const old = element.children[index];
    if (!old) element.append(child);
    else if (source(old) !== source(child)) old.replaceWith(child);
  });
  while (element.children.length > wanted.length) element.lastElementChild.remove();
}

// Enter sends, and Shift+Enter starts a new line. A phone has no Shift, so there the button sends.
export function sendOnEnter(textarea) {
  textarea?.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    if (matchMedia("(pointer: coarse)").matches) return;
    event.preventDefault();
    textarea.form.requestSubmit();
  });
}

// Keeps the parts of a page up to date. The server renders their HTML, so agents' text is escaped in one place.

/** @import { Closing } from "./socket.js" */
import { element, find } from "./dom.js";
import { NOT_FOUND, ReconnectingSocket, SIGNED_OUT } from "./socket.js";
import { showTimes } from "./times.js";

// A connection that comes back within this time is not worth a warning.
const OFFLINE_WARNING_MS = 1500;

/**
 * Passes on each message of a page's websocket, and shows a warning while the connection is down.
 * @template Message
 * @param {string} path
 * @param {(message: Message) => void} onMessage
 */
export function subscribe(path, onMessage) {
  const warning = find(document, "#offline", HTMLElement);
  const refusal = find(document, "#refused", HTMLElement);
  let warningTimer = 0;
  let wasRefused = false;
  new ReconnectingSocket(path, {
    maxSilenceMs: 25_000,
    /** @param {Message} message */
    onMessage(message) {
      clearTimeout(warningTimer);
      warningTimer = 0;
      warning.hidden = true;
      // A page has several sockets, and only the one that was refused can say that the refusal is over.
      if (wasRefused) refusal.hidden = true;
      wasRefused = false;
      onMessage(message);
    },
    onClose(closing) {
      if (closing.refused) {
        clearTimeout(warningTimer);
        warning.hidden = wasRefused = true;
        refusal.replaceChildren(...explain(closing));
        refusal.hidden = false;
      } else {
        warningTimer ||= setTimeout(() => (warning.hidden = false), OFFLINE_WARNING_MS);
      }
    },
  });
}

/**
 * Why a socket was refused, and a link that leads on from there.
 * @param {Closing} closing
 * @returns {[string, HTMLElement]}
 */
export function explain({ code, reason }) {
  const here = location.pathname + location.search;
  if (code === SIGNED_OUT) {
    const href = `/accounts/login/?next=${encodeURIComponent(here)}`;
    return ["You have been signed out. ", element("a", { href }, "Sign in again")];
  }
  if (code === NOT_FOUND) {
    return ["This is gone, or you can no longer see it. ", element("a", { href: "/" }, "Go to the inbox")];
  }
  return [`${reason} `, element("a", { href: here }, "Reload")];
}

/**
 * The HTML that the server last sent for an element. Its current HTML may differ, as when a <time> was reworded.
 * @type {WeakMap<Element, string>}
 */
const serverHtml = new WeakMap();

/** @param {Record<string, string>} parts The new content of elements, by their ids. */
export function showParts(parts) {
  for (const [id, html] of Object.entries(parts)) {
    const part = document.getElementById(id);
    if (!part || serverHtml.get(part) === html) continue;
    serverHtml.set(part, html);
    replaceChangedChildren(part, element("template", { innerHTML: html }).content);
  }
  showTimes();
}

/**
 * Children that did not change stay in place, so that an update does not take away the focus, a text selection, or
 * the button that a person is in the middle of clicking.
 * @param {Element} parent
 * @param {DocumentFragment} content
 */
function replaceChangedChildren(parent, content) {
  /** @param {Element} child */
  const htmlOf = (child) => serverHtml.get(child) ?? child.outerHTML;
  const wanted = [...content.children];
  wanted.forEach((child, index) => {
    serverHtml.set(child, child.outerHTML);
    const old = parent.children[index];
    if (!old) parent.append(child);
    else if (htmlOf(old) !== htmlOf(child)) old.replaceWith(child);
  });
  for (const surplus of [...parent.children].slice(wanted.length)) surplus.remove();
}

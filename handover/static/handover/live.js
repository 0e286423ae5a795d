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

// These are noted before any script has reworded them, so that even the first update leaves them in place.
for (const each of document.querySelectorAll("[data-keyed] > :not([data-keyed])")) serverHtml.set(each, each.outerHTML);

/** @param {Record<string, string>} parts The new content of elements, by their ids. */
export function showParts(parts) {
  for (const [id, html] of Object.entries(parts)) {
    const part = document.getElementById(id);
    if (!part || serverHtml.get(part) === html) continue;
    serverHtml.set(part, html);
    const byId = new Map([...part.querySelectorAll("[id]")].map((each) => [each.id, each]));
    replaceChangedChildren(part, element("template", { innerHTML: html }).content, byId);
  }
  showTimes();
}

/**
 * Children that did not change stay in place, so that an update does not take away the focus, an open menu, what has
 * been typed, or the button that a person is in the middle of clicking. A child is known by its id, or else by its
 * place among those that have none. One with data-keyed always stays, and its own children are treated in this way.
 * @param {Element} parent
 * @param {ParentNode} content
 * @param {Map<string, Element>} byId
 */
function replaceChangedChildren(parent, content, byId) {
  const nameless = [...parent.children].filter((child) => !child.id).values();
  const wanted = [...content.children].map((child) => {
    const old = child.id ? byId.get(child.id) : nameless.next().value;
    if (child.hasAttribute("data-keyed")) {
      const kept = old ?? /** @type {Element} */ (child.cloneNode());
      replaceChangedChildren(kept, child, byId);
      return kept;
    }
    const shown = old && (serverHtml.get(old) ?? old.outerHTML) === child.outerHTML ? old : child;
    serverHtml.set(shown, child.outerHTML);
    return shown;
  });
  const staying = new Set(wanted);
  for (const child of [...parent.children]) if (!staying.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of wanted) {
    if (child === next) next = child.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

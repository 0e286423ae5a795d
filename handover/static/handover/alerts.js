// Tells a person that an agent is waiting: in the tab's title, in the sidebar, and by a browser notification.

/** @import { AlertsState, ViewMessage, WaitingQuestion } from "./messages.js" */
import { find } from "./dom.js";
import { showParts, subscribe } from "./live.js";
import { getsPushes } from "./push.js";

const pageTitle = document.title;
const badge = find(document, "#count", HTMLElement);
/** @type {Map<string, Notification>} */
const notificationsByTag = new Map();
/**
 * This is null until the first message, so that questions which were already waiting cause no notification.
 * @type {Set<string> | null}
 */
let knownTags = null;

/** @param {ViewMessage<AlertsState>} message */
function update({ html, state }) {
  showParts(html);
  const count = state.waiting.length;
  document.title = (count ? `(${count}) ` : "") + pageTitle;
  badge.textContent = count ? String(count) : "";
  badge.dataset.live = "";

  const newQuestions = state.waiting.filter(({ tag }) => knownTags && !knownTags.has(tag));
  knownTags = new Set(state.waiting.map(({ tag }) => tag));
  if (state.notifies && globalThis.Notification?.permission === "granted" && !getsPushes())
    newQuestions.forEach(notify);
  for (const [tag, notification] of notificationsByTag) {
    if (knownTags.has(tag)) continue;
    notificationsByTag.delete(tag);
    notification.close();
  }
}

/** @param {WaitingQuestion} question */
function notify({ tag, title, body, url }) {
  try {
    // The browser merges notifications that have the same tag, so several open tabs show only one.
    const notification = new Notification(title, { tag, body });
    notification.onclick = () => window.open(url, "handover-question");
    notificationsByTag.set(tag, notification);
  } catch {
    // Chrome on Android throws here, because it shows notifications only from a service worker.
  }
}

subscribe(`/ws/alerts?here=${find(document, "#recent", HTMLElement).dataset.here}`, update);

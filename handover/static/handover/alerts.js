// Tells a person that an agent is waiting: in the tab's title, in the sidebar, and by a browser notification.

import { follow, show } from "./live.js";

const title = document.title;
const badge = document.getElementById("count");
const shown = new Map();
let known = null;

follow(`/ws/alerts?here=${document.getElementById("recent").dataset.here}`, ({ html, state }) => {
  show(html);
  const count = state.waiting.length;
  document.title = (count ? `(${count}) ` : "") + title;
  badge.textContent = count || "";
  badge.dataset.live = "";
  const fresh = state.waiting.filter(({ tag }) => known && !known.has(tag));
  known = new Set(state.waiting.map(({ tag }) => tag));
  if (state.notifies && globalThis.Notification?.permission === "granted") fresh.forEach(notify);
  for (const [tag, notification] of shown) if (!known.has(tag)) (shown.delete(tag), notification.close());
});

// The tag makes several open tabs show one notification.
function notify({ tag, title, body, url }) {
  try {
    const notification = new Notification(title, { tag, body });
    notification.onclick = () => window.open(url, "handover-question");
    shown.set(tag, notification);
  } catch {
    // Chrome on Android shows notifications only from a service worker.
  }
}

const allow = document.querySelector("[data-allow-notifications]");
if (allow && globalThis.Notification?.permission === "default") {
  allow.hidden = false;
  allow.onclick = async () => (allow.hidden = (await Notification.requestPermission()) !== "default");
}

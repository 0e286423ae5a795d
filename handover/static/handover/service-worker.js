// Shows the server's pushes as notifications, even with no tab open. It caches nothing and handles no requests.
// `push_notice` in handover/notifying/texts.py writes them.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

/** @param {{ tag: string, title: string, url: string, body?: string, withdrawn?: boolean }} notice */
async function show({ tag, title, url, body, withdrawn = false }) {
  // Safari does not replace a notification that has the same tag.
  const closeAll = async () => (await worker.registration.getNotifications({ tag })).forEach((each) => each.close());
  await closeAll();
  // Browsers end the subscription of a site whose pushes show nothing, so even a withdrawal shows for a moment.
  const icon = new URL("icons/icon-192.png", worker.location.href).href;
  await worker.registration.showNotification(title, { tag, body, icon, data: url, silent: withdrawn });
  if (withdrawn) await closeAll();
}

/** @param {string} url */
async function openQuestion(url) {
  const tabs = await worker.clients.matchAll({ type: "window", includeUncontrolled: true });
  await (tabs.find((tab) => tab.url === url)?.focus() ?? worker.clients.openWindow(url));
}

// Pushes are shown one after another, because a phone that wakes up may get a notice and its withdrawal at once.
let showing = Promise.resolve();

worker.addEventListener("install", () => worker.skipWaiting());
worker.addEventListener("push", (event) => {
  const showThis = () => show(event.data?.json());
  event.waitUntil((showing = showing.then(showThis, showThis)));
});
worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(openQuestion(event.notification.data));
});

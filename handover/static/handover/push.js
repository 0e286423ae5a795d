// Subscribes this browser to the server's pushes, and runs the switch for that on the settings page.

import { find, findAll } from "./dom.js";
import { post, showToast } from "./forms/post.js";

// This address has no version in it, so that a browser keeps one worker across releases.
const WORKER = "/static/handover/service-worker.js";
// The person who turned pushes on in this browser. Somebody else who signs in here has to do so for themselves.
const CHOSEN_BY = "push-chosen-by";

const { pushKey = "", person = "" } = document.body.dataset;
const canPush = "serviceWorker" in navigator && "PushManager" in globalThis;

/** Whether questions reach this browser by push, so that an open page need not announce them too. */
export const getsPushes = () =>
  canPush && Notification.permission === "granted" && localStorage.getItem(CHOSEN_BY) === person;

/** Sends the server the subscription. It is made anew if the browser has dropped it, or the server's key changed. */
async function subscribe() {
  await navigator.serviceWorker.register(WORKER, { scope: "/" });
  const { pushManager } = await navigator.serviceWorker.ready;
  const options = { userVisibleOnly: true, applicationServerKey: pushKey };
  const subscription = await pushManager.subscribe(options).catch(async (error) => {
    if (error.name !== "InvalidStateError") throw error;
    await (await pushManager.getSubscription())?.unsubscribe();
    return pushManager.subscribe(options);
  });
  const form = new FormData();
  form.append("endpoint", subscription.endpoint);
  for (const [key, value] of Object.entries(subscription.toJSON().keys ?? {})) form.append(key, value);
  return Boolean(await post("/push", form));
}

async function turnOn() {
  if ((await Notification.requestPermission()) !== "granted") return;
  try {
    if (await subscribe()) localStorage.setItem(CHOSEN_BY, person);
  } catch {
    showToast("This browser's push service cannot be reached. You are notified only while a tab is open.");
  }
}

async function turnOff() {
  if (!(await post("/push/remove"))) return;
  localStorage.removeItem(CHOSEN_BY);
  const registration = await navigator.serviceWorker.getRegistration();
  await (await registration?.pushManager.getSubscription())?.unsubscribe();
}

/** @param {HTMLElement} panel */
function showSwitch(panel) {
  const [text, button] = [find(panel, "p", HTMLElement), find(panel, "button", HTMLButtonElement)];
  button.hidden = Notification.permission === "denied";
  button.textContent = getsPushes() ? "Stop notifying this device" : "Notify this device";
  if (button.hidden) text.textContent = "Notifications are blocked in this browser's settings for this site.";
  else if (getsPushes()) text.textContent = "Questions reach this device, even when it is locked or has no tab open.";
  else text.textContent = "Get questions on this device, even when it is locked or has no tab open.";
  button.onclick = async () => {
    button.onclick = null;
    await (getsPushes() ? turnOff() : turnOn()).finally(() => showSwitch(panel));
  };
}

export function showPushSwitch() {
  if (canPush) findAll(document, "[data-push]", HTMLElement).forEach(showSwitch);
}

// Signing out removes the device on the server, and a browser may change its subscription at any time.
if (getsPushes()) subscribe().catch(() => {});

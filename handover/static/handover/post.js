// Posts to the server, and tells the person when that fails.

import { find } from "./dom.js";

const TOAST_MS = 6000;
let toastTimer = 0;

/** @param {string} text */
export function showToast(text) {
  const toast = find(document, "#toast", HTMLElement);
  toast.textContent = text;
  toast.hidden = false;
  // An expanded viewer is a popover, and only a popover that was opened later can show above it.
  toast.popover = "manual";
  toast.togglePopover(false);
  toast.togglePopover(true);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.hidden = true), TOAST_MS);
}

/**
 * Resolves to the response, or to null after showing why the request failed.
 * @param {string} path
 * @param {FormData | Record<string, unknown>} [body] A plain object is sent as JSON.
 * @returns {Promise<Response | null>}
 */
export async function post(path, body) {
  const isJson = body && !(body instanceof FormData);
  const headers = {
    Accept: "application/json",
    "X-CSRFToken": document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "",
    ...(isJson && { "Content-Type": "application/json" }),
  };
  try {
    const response = await fetch(path, { method: "POST", headers, body: isJson ? JSON.stringify(body) : body });
    // A redirect or a 401 means that the person has been signed out. A reload takes them to the sign-in page.
    if (response.redirected || response.status === 401) location.reload();
    else if (response.ok) return response;
    else {
      /** @type {{ detail?: string } | null} */
      const problem = await response.json().catch(() => null);
      showToast(problem?.detail ?? "That did not work. Reload the page.");
    }
  } catch {
    showToast("The server cannot be reached. Try again in a moment.");
  }
  return null;
}

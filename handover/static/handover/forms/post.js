// Posts to the server, and tells the person when that fails.

import { csrfToken } from "./csrf.js";
import { element, find } from "../dom.js";

const TOAST_MS = 6000;
let toastTimer = 0;

/** @param {(string | HTMLElement)[]} text */
export function showToast(...text) {
  const toast = find(document, "#toast", HTMLElement);
  toast.replaceChildren(...text);
  toast.hidden = false;
  // An expanded viewer is a popover, and only a popover that was opened later can show above it.
  toast.popover = "manual";
  toast.togglePopover(false);
  toast.togglePopover(true);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.hidden = true), TOAST_MS);
}

/**
 * Resolves to the response, or to why the request failed, in words for the person.
 * @param {string} path
 * @param {FormData | Record<string, unknown>} [body] A plain object is sent as JSON.
 * @param {Record<string, string>} [moreHeaders]
 * @returns {Promise<Response | (string | HTMLElement)[]>}
 */
export async function send(path, body, moreHeaders) {
  const isJson = body && !(body instanceof FormData);
  if (body instanceof FormData) body.delete("csrfmiddlewaretoken"); // The server would prefer it to the header.
  const headers = {
    Accept: "application/json",
    "X-CSRFToken": csrfToken(),
    ...(isJson && { "Content-Type": "application/json" }),
    ...moreHeaders,
  };
  try {
    const response = await fetch(path, { method: "POST", headers, body: isJson ? JSON.stringify(body) : body });
    const leadsTo = response.redirected ? response.url : response.headers.get("Location");
    if (response.status === 401 || leadsTo?.includes("/accounts/login/")) {
      // The link opens another tab, so that what has been typed in this one is kept.
      const link = element("a", { href: "/accounts/login/", target: "_blank" }, "Sign in");
      return ["You have been signed out. ", link, ", and then try again here."];
    }
    if (response.ok) return response;
    /** @type {{ detail?: string } | null} */
    const problem = await response.json().catch(() => null);
    return [problem?.detail ?? "That did not work. Try again, or reload the page."];
  } catch {
    return ["The server cannot be reached. Try again in a moment."];
  }
}

/**
 * Resolves to the response, or to null after showing why the request failed.
 * @param {string} path
 * @param {FormData | Record<string, unknown>} [body]
 */
export async function post(path, body) {
  const outcome = await send(path, body);
  if (outcome instanceof Response) return outcome;
  showToast(...outcome);
  return null;
}

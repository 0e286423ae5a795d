// For forms that the browser posts by itself, such as the sign-in: each is sent once, and with a token that is fresh.

import { csrfToken } from "./csrf.js";

// A form whose answer is a download leaves the page where it is, so it has to work again after a while.
const REPEAT_MS = 5000;

/** @type {WeakMap<HTMLFormElement, number>} */
const sentAt = new WeakMap();

addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || !(form instanceof HTMLFormElement) || form.method !== "post") return;
  if (performance.now() - (sentAt.get(form) ?? -Infinity) < REPEAT_MS) return event.preventDefault();
  sentAt.set(form, performance.now());
  const token = form.querySelector("[name=csrfmiddlewaretoken]");
  if (token instanceof HTMLInputElement) token.value = csrfToken();
});

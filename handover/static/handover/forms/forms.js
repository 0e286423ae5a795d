// Posts a signed-in page's forms without leaving the page, so that a refusal is said beside what was typed.

import { randomWord } from "./csrf.js";
import { element, find, findAll } from "../dom.js";
import { keepEditsBeside } from "./edits.js";
import { send } from "./post.js";

/**
 * Posts a form. Resolves to the response, or to null after showing the refusal in the form. The server acts once on
 * copies that have the same `once`, and that changes only when an answer has come.
 * @param {HTMLFormElement} form
 * @param {FormData} fields
 */
export async function postForm(form, fields) {
  fields.set("once", (form.dataset.once ??= randomWord()));
  const outcome = await send(form.getAttribute("action") ?? location.href, fields, { "X-Form": "1" });
  form.querySelector(".form-error")?.remove();
  if (outcome instanceof Response) {
    delete form.dataset.once;
    return outcome;
  }
  form.append(element("p", { className: "error form-error", role: "alert" }, ...outcome));
  return null;
}

/** @param {() => void} onNewContent Called when the page's content has been replaced by the answer to a form. */
export function takeOverForms(onNewContent) {
  document.addEventListener("submit", async (event) => {
    const form = event.target;
    if (event.defaultPrevented || !(form instanceof HTMLFormElement) || form.method !== "post") return;
    if ("plain" in form.dataset) return;
    event.preventDefault();
    if (form.hasAttribute("aria-busy")) return;
    form.setAttribute("aria-busy", "true");
    const response = await postForm(form, new FormData(form, event.submitter));
    const next = response?.headers.get("Location");
    const hasPage = next || (response && response.status !== 204);
    if (hasPage) keepEditsBeside(form);
    if (next) return location.assign(next); // The form stays busy until the page has gone.
    if (response && hasPage) showAnswer(await response.text(), onNewContent);
    form.removeAttribute("aria-busy");
  });
  // Back can bring a page out of the browser's cache just as it was left.
  addEventListener("pageshow", () => {
    for (const form of findAll(document, "form[aria-busy]", HTMLElement)) form.removeAttribute("aria-busy");
  });
}

/**
 * Shows a page that came as the answer: the same one with errors beside its fields, or one with a new token.
 * @param {string} html
 * @param {() => void} onNewContent
 */
function showAnswer(html, onNewContent) {
  const answer = new DOMParser().parseFromString(html, "text/html");
  const main = find(document, "main", HTMLElement);
  main.replaceChildren(...find(answer, "main", HTMLElement).childNodes);
  document.title = answer.title;
  const [faulty] = findAll(main, "[aria-invalid=true]", HTMLElement);
  const [outcome] = findAll(main, "[data-outcome]", HTMLElement);
  if (!faulty && !outcome && !main.querySelector(".error")) main.scrollTop = 0;
  (faulty ?? outcome ?? main).focus();
  onNewContent();
}

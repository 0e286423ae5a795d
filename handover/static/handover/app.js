// What every signed-in page does.

import "./alerts.js";
import { copyNow } from "./copy.js";
import { follow, sendOnEnter, show } from "./live.js";
import { post } from "./post.js";

const followed = document.querySelector("[data-follow]")?.dataset.follow;
if (followed) follow(followed + location.search, (message) => show(message.html));
sendOnEnter(document.querySelector(".composer textarea"));

// A page that shows a new token answers a POST, which a reload must not repeat.
const address = document.querySelector("[data-address]")?.dataset.address;
if (address) history.replaceState(null, "", address);

document.addEventListener("click", async (event) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open &&= menu.firstElementChild === event.target;
  const button = event.target.closest("button");
  const { confirm: question, copy, post: path, thenOpen } = button?.dataset ?? {};
  if (question && !confirm(question)) return event.preventDefault();
  if (copy !== undefined) {
    copyNow(copy || button.closest("figure").querySelector("pre").textContent);
    const label = (button.dataset.label ??= button.textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = label), 1500);
  }
  if (!path) return;
  const form = new FormData();
  if (button.name) form.append(button.name, button.value);
  if (!(await post(path, form))) return;
  if (thenOpen) location.assign(thenOpen);
  if ("thenType" in button.dataset) document.dispatchEvent(new Event("controls-taken"));
});

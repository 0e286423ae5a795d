// What the viewer says over the picture: passing news, and the question whether the holder is still there.

import { element, find } from "../dom.js";

const NOTICE_MS = 8000;

export class Notices {
  #news;
  #stillHere;
  #timer = 0;

  /**
   * @param {HTMLElement} root
   * @param {() => void} onStillHere
   */
  constructor(root, onStillHere) {
    this.#news = find(root, ".notice.news", HTMLElement);
    this.#stillHere = find(root, ".still-here", HTMLElement);
    find(this.#stillHere, "button", HTMLElement).addEventListener("click", onStillHere);
  }

  /**
   * @param {string} text
   * @param {Record<string, () => void>} actions What each button does, by its label.
   */
  show(text, actions = {}) {
    const hide = () => (this.#news.hidden = true);
    const buttons = Object.entries(actions).map(([label, action]) => {
      const onclick = () => {
        hide();
        action();
      };
      return element("button", { onclick }, label);
    });
    this.#news.replaceChildren(text, ...buttons);
    this.#news.hidden = false;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(hide, NOTICE_MS);
  }

  /** @param {number | null} seconds Until the holder loses control, or null if they need not be asked. */
  askIfStillHere(seconds) {
    this.#stillHere.hidden = seconds === null;
    const minutes = Math.max(1, Math.ceil((seconds ?? 0) / 60));
    const [label, text] = [find(this.#stillHere, "span", HTMLElement), `You lose the controls in ${minutes} min.`];
    if (!label.textContent.endsWith(text)) label.textContent = `Are you still there? ${text}`;
  }
}

// Tells the holder whose login the agent gets, and lets them add a site that the sign-in passed through.

/** @import { LendingInfo, Send } from "../messages.js" */
import { element } from "../dom.js";
import { changeSteadily } from "../forms/slips.js";

export class Lending {
  #container;
  #send;
  #rendered = "";

  /**
   * @param {HTMLElement} container
   * @param {Send} send
   */
  constructor(container, send) {
    this.#container = container;
    this.#send = send;
  }

  /** @param {LendingInfo | null | undefined} lending */
  show(lending) {
    // Rebuild the list only when its sites change, because a rebuild would lose the focus or a click that has begun.
    const wanted = lending
      ? JSON.stringify([lending.sites, lending.if_done_here, lending.others.map(({ site }) => site)])
      : "";
    if (wanted !== this.#rendered) {
      this.#rendered = wanted;
      changeSteadily(() => {
        this.#container.hidden = !lending;
        this.#container.replaceChildren(...(lending ? this.#build(lending) : []));
      });
    }
    this.#container.querySelectorAll("input").forEach((box, index) => {
      box.checked = Boolean(lending?.others[index]?.lent);
    });
  }

  /** @param {LendingInfo} lending */
  #build({ sites, if_done_here: here, others }) {
    const gets = sites.length ? ["The agent gets the login of ", element("strong", {}, sites.join(" and ")), ". "] : [];
    const subject = sites.length ? "It gets that" : "The agent gets the login";
    if (here) gets.push(`${subject} of ${here} only if you press Done on this site. `);
    const boxes = others.map(({ site }) => {
      const box = element("input", { type: "checkbox" });
      box.onchange = () => this.#send({ type: "lend", site, lent: box.checked });
      return element("label", { className: "keep" }, box, site);
    });
    return [element("span", {}, ...gets, boxes.length ? "Also lend it:" : ""), ...boxes];
  }
}

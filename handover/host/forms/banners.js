// Gets a cookie banner out of the way, and never agrees to more than is necessary.

/* global probe, says, beginLook, everywhere, ancestorsOf, isInside, isInSight, isCovered, isShutOff, labelOf */
/* global textIn, PRESSABLE, LONGEST_BUTTON */
/* exported hasBannerInTheWay */

const DIALOGS = "dialog[open], [role=dialog], [role=alertdialog], [aria-modal=true]";
const LIKELY_BANNERS = `${DIALOGS}, body > *, [id*=cookie i], [class*=cookie i], [id*=consent i], [class*=consent i]`;

/** @param {HTMLElement} element */
const floats = (element) => element.matches(DIALOGS) || /fixed|sticky/.test(getComputedStyle(element).position);

/** One that has a text field is something else, such as a sign-in dialog that mentions cookies. */
function findBanner() {
  const fields = everywhere("input:not([type]), [type=text], [type=email], [type=password]").filter(isInSight);
  // A banner in a frame of its own is that frame's whole page.
  const candidates = [...everywhere(LIKELY_BANNERS).filter(floats), ...(self === window.top ? [] : everywhere("body"))];
  return candidates.find(
    (each) => isInSight(each) && !fields.some((field) => isInside(field, each)) && says("cookies", textIn(each)),
  );
}

/** @param {HTMLElement} banner */
function decliningButtonOf(banner) {
  const inside = everywhere(PRESSABLE).filter((each) => isInside(each, banner) && !each.querySelector("a, button"));
  // Some sites offer "Decline and subscribe", which leads to a payment.
  const declines = (/** @type {string} */ label) =>
    label.length <= LONGEST_BUTTON && says("decline", label) && !says("other_purpose", label);
  return inside.find((each) => isInSight(each) && declines(labelOf(each)));
}

/**
 * Where no form was found, the page may be waiting for an answer before it shows one.
 * @param {SignInForm | null} form
 */
function hasBannerInTheWay(form) {
  const field = form?.group.fields[0];
  const isBlocked =
    field && (isShutOff(field) || everywhere(":modal").some((modal) => !isInside(field, modal)) || isCovered(field));
  const banner = !field || isBlocked ? findBanner() : undefined;
  return Boolean(banner && (banner !== document.body || decliningButtonOf(banner)));
}

/** @type {WeakSet<Element>} */
const pressedBefore = new WeakSet();

probe.dismissBanner = () => {
  beginLook();
  const banner = findBanner();
  if (!banner) return;
  const button = decliningButtonOf(banner);
  if (button && !pressedBefore.has(button)) {
    pressedBefore.add(button);
    button.click();
    return;
  }
  // It offers no way to decline, so it is put aside unanswered.
  for (const each of [banner, ...ancestorsOf(banner)]) if (each instanceof HTMLDialogElement) each.close();
  banner.style.setProperty("display", "none", "important");
  for (const each of everywhere("body > [inert], body > [aria-hidden=true]")) {
    each.inert = false;
    each.ariaHidden = null;
  }
};

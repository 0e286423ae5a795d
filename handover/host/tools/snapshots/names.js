// An element's role, name and states. Playwright's code works them out, and roles.py lends it as `aria`.

/* global aria, LABEL, remembered, verdictOfText, isSeen, asDrawn, withStrikesJoined */
/* exported tidied, hasWords, isSaidIn, roleOf, nameOf, unseenNameOf, tooltipOf, iconMarks, marksOf */

// Icon fonts draw characters of the private use areas, which mean nothing as text. The others here are not drawn.
const NOT_TEXT = /[\p{Co}\u200b\u00ad\u2060\ufeff\u{e0000}-\u{e007f}]/gu;
const IS_TIDY = /^[!-~]+( [!-~]+)*$/;
const LABELS = ["aria-label", "title", "alt", "data-tooltip", "data-tooltip-content", "data-original-title"];
const ICON_CLASS = /(?:^|\s)(?:fa|bi|mdi|icon|ico|ic|glyphicon|octicon|lucide|ti|pi)[-_]([a-z][\w-]{1,30})/g;
const ICON_FILE = /(?:^|[\s/])([a-z][a-z_-]{1,30})\.(?:png|gif|svg)\b/g;
const HAS_OWN_STATES = /^(input|select|textarea|option|summary|h[1-6])$/;
const ICON_STYLE = /^(solid|regular|light|fw|lg|sm|xs|only|button|btn)$/;

/** @param {string} text */
const tidied = (text) =>
  IS_TIDY.test(text)
    ? text
    : text
        .replace(NOT_TEXT, "")
        .replace(/[\s\p{Cc}]+/gu, " ")
        .trim()
        .toWellFormed();

/** @param {string} text */
const hasWords = (text) => /[\p{L}\p{N}]/u.test(text);

/** @param {string} text */
const bare = (text) => text.replace(/\[unseen:|[\s[\]():*]/g, "").toLowerCase();

/**
 * Whether a name has all that this text says.
 * @param {string} name
 * @param {string} text
 */
const isSaidIn = (name, text) => bare(name).includes(bare(text));

/**
 * @param {Element} element
 * @param {string} tag
 * @param {string[]} attributes Their names.
 */
function roleOf(element, tag = element.localName, attributes = element.getAttributeNames()) {
  if (tag === "iframe" || tag === "frame") return "iframe";
  const role = (tag === "div" || tag === "span") && !attributes.includes("role") ? null : aria.getAriaRole(element);
  if (role && role !== "none" && role !== "presentation" && role !== "generic") return role;
  if (tag === "summary") return "button";
  if (tag === "canvas" || tag === "video") return tag;
  const mayBeEditor = attributes.includes("contenteditable") || (tag === "body" && document.designMode === "on");
  return mayBeEditor && /** @type {HTMLElement} */ (element).isContentEditable ? "textbox" : "generic";
}

/**
 * Its name, without any text in it that neither a person nor a screen reader is meant to get.
 * @param {Element} element
 * @returns {string}
 */
const nameOf = (element) =>
  remembered("name", element, () => {
    /** @type {Text[]} */
    const texts = [];
    let rest = tidied(aria.nameOf(element, (text) => texts.push(text) > 0 && verdictOfText(text) > LABEL));
    let name = "";
    for (const text of texts.filter(isSeen)) {
      const words = tidied(text.nodeValue ?? "");
      const at = words ? rest.indexOf(words) : -1;
      if (at < 0) continue;
      name += rest.slice(0, at) + asDrawn(words, text);
      rest = rest.slice(at + words.length);
    }
    return saidOnce(withStrikesJoined(tidied(name + rest)));
  });

/**
 * An icon's `alt` often repeats the words beside it.
 * @param {string} name
 */
function saidOnce(name) {
  const half = name.slice(0, name.length / 2);
  return name === `${half} ${half}` && /\p{L}{4}/u.test(half) ? half : name;
}

/**
 * Many an icon hides its words by a size of 0, or by pushing them aside.
 * @param {Element} element
 */
const unseenNameOf = (element) => tidied(aria.nameOf(element, () => false));

/**
 * What a tooltip or a label calls this element, or the icon in it.
 * @param {Element} element
 */
function tooltipOf(element) {
  for (const each of [element, element.firstElementChild]) {
    const label = LABELS.map((attribute) => each?.getAttribute(attribute)).find(Boolean);
    if (label) return tidied(label);
  }
  return "";
}

/**
 * The last resort for a control with no name: `icon=trash` from `<i class="fa fa-trash">`, or from `trash.png`.
 * @param {Element} element
 */
function iconMarks(element) {
  const written = (/** @type {string} */ attribute) =>
    [element, element.firstElementChild].map((each) => each?.getAttribute(attribute) ?? "").join(" ");
  const matches = [...written("class").matchAll(ICON_CLASS), ...written("src").matchAll(ICON_FILE)];
  const icon = matches.map((match) => match[1]).find((word) => !ICON_STYLE.test(word));
  return icon ? [`icon=${icon}`] : [];
}

/**
 * Its states, as a snapshot writes them between brackets.
 * @param {Element} element
 * @param {string} role
 */
function marksOf(element, role) {
  const marks = [];
  if (element === document.activeElement && element !== document.body && document.hasFocus()) marks.push("active");
  if (aria.getAriaDisabled(element)) marks.push("disabled");
  const tag = element.localName;
  if (!HAS_OWN_STATES.test(tag) && !element.getAttributeNames().some((each) => each.startsWith("aria-"))) return marks;
  const states = {
    checked: aria.getAriaChecked(element),
    expanded: aria.getAriaExpanded((tag === "summary" && element.parentElement) || element),
    invalid: aria.getAriaInvalid(element) !== "false",
    level: role !== "row" && aria.getAriaLevel(element),
    pressed: aria.getAriaPressed(element),
    required: aria.getAriaRequired(element),
    selected: aria.getAriaSelected(element),
  };
  const held = Object.entries(states).filter(([, value]) => value);
  return [...held.map(([state, value]) => (value === true ? state : `${state}=${value}`)), ...marks];
}

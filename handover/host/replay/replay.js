// Says which element the agent acts on, and keeps secrets covered while a picture is taken for a replay.
// The host's side is host/replay/. None of this runs unless the host has called `probe.record`.

/* global covering, isCredential, isTextField, probe, report, listen, targetOf, textOf, idOf, textFields */

// A secret that was covered less than this long ago may still be on the screen.
const SCREEN_LAG_MS = 250;
const SCROLL_LAG_MS = 80;
const LONGEST_GUARD_MS = 1500;
const SHORTEST_SECRET = 3;
const REMEMBERED_ELEMENTS = 30;
const POINT_SIZE = 28;
const CONTROLS = "a[href], button, input, select, textarea, summary, label, [role], [contenteditable]";
// What these show is text that somebody has typed, so it never names anything.
const HOLDS_TYPING = "input, select, textarea, [contenteditable], .monaco-editor, .cm-editor, .CodeMirror, .ace_editor";
const NAMED_BY_CONTENT = /^(button|link|tab|option|menuitem\w*|checkbox|radio|switch|treeitem|heading|)$/;
/** @type {Record<string, string>} By tag, or for an input by its type. */
const USUAL_ROLES = {
  a: "link",
  select: "combobox",
  img: "img",
  range: "slider",
  checkbox: "checkbox",
  radio: "radio",
  ...Object.fromEntries(["button", "summary", "submit", "reset", "image", "file"].map((each) => [each, "button"])),
};

// 1. Covering

/** @type {string[]} */
let knownSecrets = [];
let guardEndsAt = 0;

/** Returns whether any secret is known here. */
function coverSecrets() {
  const inFields = textFields().filter(isCredential).map(textOf);
  const secrets = [...knownSecrets, ...inFields.filter((value) => value.length >= SHORTEST_SECRET)];
  probe.conceal(secrets, true);
  return secrets.length > 0;
}

/** Covers the secrets now, and before each frame until the picture is taken. Returns whether the screen is safe. */
function guardPicture() {
  const beforeFrame = () => {
    if (performance.now() > guardEndsAt) return;
    coverSecrets();
    requestAnimationFrame(beforeFrame);
  };
  if (coverSecrets()) {
    if (performance.now() > guardEndsAt) requestAnimationFrame(beforeFrame);
    guardEndsAt = performance.now() + LONGEST_GUARD_MS;
  }
  return performance.now() - covering.lastNeededAt > SCREEN_LAG_MS;
}

probe.record = (secrets) => {
  covering.isConstant = secrets !== null;
  knownSecrets = secrets ?? [];
  guardEndsAt = 0;
  actedOn.clear();
};

// A frame that is out of sight is not drawn, so its animation frames never come.
const nextFrame = () =>
  new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setTimeout(resolve, 100);
  });

probe.beforePicture = async (secrets) => {
  knownSecrets = secrets;
  await nextFrame();
  await nextFrame();
  const shown = [...actedOn].filter(([, element]) => element.checkVisibility());
  const boxes = Object.fromEntries(shown.map(([id, element]) => [id, boxOf(element)]));
  return { is_covered: covering.isConstant && guardPicture(), boxes };
};

probe.afterPicture = () => void (guardEndsAt = 0);

// 2. Where things are

/** @type {Map<string, Element>} The elements that were acted on last. Several steps may share a picture. */
const actedOn = new Map();
/** @type {WeakMap<Element, number>} */
const reportedScroll = new WeakMap();
let scrolledAt = -Infinity;

/** @param {Element} box */
const scrollOf = (box) => box.scrollTop + box.scrollLeft;

listen("scroll", ({ target }) => {
  const box = covering.isConstant && (target instanceof Element ? target : document.scrollingElement);
  if (!box) return;
  reportedScroll.set(box, scrollOf(box));
  scrolledAt = performance.now();
});

/**
 * Whether the screen may not yet show an element where it is. A scroll's own event comes only with the next frame.
 * @param {Element} element
 */
function hasJustScrolled(element) {
  for (let box = /** @type {Element | null} */ (element); box; box = box.parentElement) {
    if (scrollOf(box) !== (reportedScroll.get(box) ?? 0)) return true;
  }
  return window !== window.top || performance.now() - scrolledAt < SCROLL_LAG_MS;
}

/**
 * Of something as large as a canvas or a map, the point that was pressed says more than its outline.
 * @param {Element} element
 * @param {Event} [event]
 */
function boxOf(element, event) {
  const { x, y, width, height } = element.getBoundingClientRect();
  if (!(event instanceof PointerEvent) || width * height < (innerWidth * innerHeight) / 4) return [x, y, width, height];
  return [event.clientX - POINT_SIZE / 2, event.clientY - POINT_SIZE / 2, POINT_SIZE, POINT_SIZE];
}

probe.view = () => {
  const { offsetLeft = 0, offsetTop = 0, scale = 1 } = visualViewport ?? {};
  const border = (outerWidth - innerWidth) / 2;
  return { offset: [offsetLeft, offsetTop], scale, window: [screenX + border, screenY + outerHeight - innerHeight] };
};

// 3. What things are called

/**
 * @param {Node} node
 * @returns {string}
 */
function wordsIn(node) {
  if (!(node instanceof Element)) return node instanceof Text ? node.data : "";
  if (node.matches(`${HOLDS_TYPING}, script, style, [aria-hidden=true]`)) return "";
  let words = node.getAttribute("alt") ?? "";
  for (let child = node.firstChild; child && words.length < 1000; child = child.nextSibling) words += wordsIn(child);
  return getComputedStyle(node).display.startsWith("inline") ? words : ` ${words} `;
}

/** @param {Element & Partial<HTMLInputElement>} element */
function describeElement(element) {
  const usual = USUAL_ROLES[element instanceof HTMLInputElement ? element.type : element.localName];
  const takesText = isTextField(element) || (!usual && element.matches(HOLDS_TYPING));
  const role = element.role || usual || (takesText ? "textbox" : "");
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  const ids = element.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
  const names = [
    ids
      .flatMap((id) => root.getElementById(id) ?? [])
      .map(wordsIn)
      .join(" "),
    element.ariaLabel,
    [...(element.labels ?? [])].map(wordsIn).join(" "),
    element.matches("input:is([type=submit], [type=button], [type=reset])") && element.value,
    NAMED_BY_CONTENT.test(role) && (role || element.childElementCount < 2) && wordsIn(element),
    ...["alt", "placeholder", "title"].map((name) => element.getAttribute(name)),
  ];
  const name = names.map((each) => (each || "").replace(/\s+/g, " ").trim()).find(Boolean) ?? "";
  return { role: role || "generic", name: name.slice(0, 1000) };
}

// 4. Reporting

/**
 * @param {Event} event
 * @param {"move" | "edit" | "press"} kind A press may take the page away, so the host takes its picture at once.
 */
function reportAction(event, kind) {
  const target = covering.isConstant && targetOf(event);
  if (!(target instanceof Element) || target === document.body || target === document.documentElement) return;
  const control = target.closest(CONTROLS);
  const isRegion = control?.role && !NAMED_BY_CONTENT.test(control.role) && !control.role.endsWith("box");
  const near = target.closest(HOLDS_TYPING) ?? (isRegion ? null : control) ?? target;
  const element = (near instanceof HTMLLabelElement && near.control) || near;
  const id = idOf(/** @type {TextField} */ (near));
  actedOn.delete(id);
  actedOn.set(id, near);
  for (const old of [...actedOn.keys()].slice(0, -REMEMBERED_ELEMENTS)) actedOn.delete(old);
  const press = kind === "press" && { is_covered: guardPicture(), has_scrolled: hasJustScrolled(near) };
  const described = describeElement(/** @type {HTMLInputElement} */ (element));
  report("acted", { kind, id, element: described, box: boxOf(near, event), view: probe.view(), ...press });
}

listen("pointermove", (event) => event.isTrusted && !event.buttons && reportAction(event, "move"));
listen("pointerdown", (event) => event.isTrusted && reportAction(event, "press"));
listen("keydown", (event) => event.isTrusted && reportAction(event, event.key === "Enter" ? "press" : "edit"));
// Playwright chooses options, and the tools paste and drop, with events that are not trusted.
for (const type of /** @type {const} */ (["input", "paste", "drop"]))
  listen(type, (event) => reportAction(event, "edit"));

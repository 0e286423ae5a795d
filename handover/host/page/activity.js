// Tells the host what an action has set going in the page, and passes on the page's requests for permissions.

/* global allRoots, known, MASK, CHANNEL, probe, report, listen, targetOf, isTextField, saveEmbeddedPdfs */

// 1. Waiting for the page. The host's side is tools/settling.py.

const LONGEST_FADE_MS = 1000;

/** @returns {Promise<void>} */
const nextTask = () => new Promise((resolve) => setTimeout(resolve));

/**
 * Whether this is a dialog or its backdrop, fading in or out. Many pages show the dialog only after the backdrop.
 * @param {Animation} animation
 */
function isFadingOverlay({ effect, playState }) {
  if (!(effect instanceof KeyframeEffect) || !effect.target || playState !== "running") return false;
  if (Number(effect.getComputedTiming().endTime) > LONGEST_FADE_MS) return false;
  const { width, height } = effect.target.getBoundingClientRect();
  return width * height > (innerWidth * innerHeight) / 2 && getComputedStyle(effect.target).position === "fixed";
}

// Resolves once the work that the page had put off with a timer of no length has run, with whether a dialog is fading.
probe.afterTimers = async () => {
  await nextTask();
  saveEmbeddedPdfs();
  return document.getAnimations().some(isFadingOverlay);
};

// Resolves once the page has drawn what it has received, with whether a dialog is fading or a spinner of at most this
// age shows. A page that waits between two requests, as for a report that its server is making, shows nothing else.
probe.afterPainting = async (maxAgeMs) => {
  await new Promise(requestAnimationFrame);
  if (await probe.afterTimers()) return true;
  return document.getAnimations().some(({ effect, playState, currentTime }) => {
    if (!(effect instanceof KeyframeEffect) || playState !== "running" || Number(currentTime) > maxAgeMs) return false;
    const turns = effect.getKeyframes().some((frame) => frame.rotate || /rotate/.test(String(frame.transform)));
    const shows = effect.target?.checkVisibility({ opacityProperty: true, visibilityProperty: true });
    return turns && shows && effect.getTiming().iterations === Infinity;
  });
};

// 2. Dropped files. The host's side is input/drop.py.

/** @type {DragEvent | null} */
let lastDragOver = null;
let isOverFileInput = false;

listen("dragover", (event) => {
  const target = targetOf(event);
  lastDragOver = event;
  isOverFileInput = target instanceof HTMLInputElement && target.type === "file";
  // An editor has no need to accept a drag, since a browser lets anything be dropped on editable text.
  if (event.dataTransfer?.types.includes("Files") && isTextField(target) && target.isContentEditable) {
    event.preventDefault();
  }
});

probe.takesDrop = () => {
  const takes = Boolean(lastDragOver && (lastDragOver.defaultPrevented || isOverFileInput));
  lastDragOver = null;
  // If the page accepts the drag and then ignores the drop, the browser must still not open the files.
  if (takes && !isOverFileInput) addEventListener("drop", (event) => event.preventDefault(), { once: true });
  return takes;
};

// 3. Permissions. page_apis.js is the page's side, and permissions.py the host's.

performance.addEventListener(`${CHANNEL} ask`, (event) => {
  report("permission", { name: String(/** @type {CustomEvent} */ (event).detail) });
});

probe.permissionDecided = (permission) => void performance.dispatchEvent(new Event(`${CHANNEL} ${permission}`));

// 4. Passkeys. page_apis.js is the page's side, and passkeys.py the host's.

performance.addEventListener(`${CHANNEL} passkey`, (event) => {
  const [method, kind] = String(/** @type {CustomEvent} */ (event).detail).split(" ");
  report("passkey", { enrols: method === "create", wants_key: kind === "key" });
});

probe.passkeyReady = () => void performance.dispatchEvent(new Event(`${CHANNEL} passkey ready`));

// 5. The sign that a person is signed in, or has done what was asked. signs.py asks for it.

probe.showsText = (wanted) => {
  /** @param {string} text */
  const plain = (text) => text.replace(/\s+/g, " ").trim().toLowerCase();
  const blocks = [...allRoots()].flatMap((root) => (root instanceof Document ? [root.body] : [...root.children]));
  const shown = blocks.map((each) => (each instanceof HTMLElement && each.checkVisibility() ? each.innerText : ""));
  // The agent chooses the sign, which must not be a guess at what the person types. A style may change its letter case.
  const secrets = new RegExp(known.patterns.join("|") || "(?!)", "gi");
  return plain(shown.join(" ").replace(secrets, MASK)).includes(plain(wanted));
};

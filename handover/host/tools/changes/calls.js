// What watching.py calls in each frame, before and after an action.

/* global IN_PROGRESS */
/* global watched, startWatching, stopWatching, differences, forgetCall, copies, within, readableIn, showsNow */
/* global LARGE, withoutNoise, findingsIn, messagesIn, dialogsIn, isMessage, topmost, untilShown, nextMutation */
/* global hurry, mayHideARoot, ANY_CONTROL, ANY_DIALOG, elementAt, isSeen */

const MOST_FINDINGS = 40;
const MOST_NAMED = 3;
const MOST_MESSAGES = 5;
const SUGGESTS = "[role=combobox], [aria-autocomplete], [type=search], .ui-autocomplete-input";

/** @returns {Differences} */
const noDifferences = () => ({ added: [], removed: [], altered: [], redrawn: [] });

/** The differences that this call has found so far. */
let soFar = noDifferences();
/** @type {Finding[]} */
let earlier = [];
/** @type {Element[]} */
let toldElements = [];

/**
 * Whether it was a dialog, and its first words.
 * @param {Copy} copy
 */
function inAWord(copy) {
  const dialog = within(copy, LARGE).find(({ element }) => element.matches(`${ANY_DIALOG}, .modal`));
  const name = copy.element.ariaLabel || copy.element.getAttribute("name") || "";
  return { is_dialog: Boolean(dialog), text: readableIn(dialog ?? copy, LARGE) || name };
}

/**
 * What the host gets. It asks for the elements next, to have them written as a snapshot would.
 * @param {Finding[]} findings
 * @param {Differences} found
 */
function handOver(findings, { removed, redrawn, added, altered }) {
  const told = [...earlier, ...findings].slice(0, MOST_FINDINGS);
  const emptied = altered
    .filter(({ copy, old }) => old.text && !copy.text)
    .map(({ copy, old }) => ({ ...copy, ...old }));
  // What has only made way for something new in its place needs no word.
  const replaced = new Set(added.map((copy) => copy.above));
  const gone = [
    ...removed.filter((it) => !it.isDropped || !replaced.has(it.above) || inAWord(it).is_dialog),
    ...emptied,
  ];
  const named = gone
    .slice(0, MOST_FINDINGS)
    .map(inAWord)
    .filter(({ text, is_dialog }) => text || is_dialog);
  const answer = {
    findings: told.map(({ element, ...rest }) => ({ ...rest, has_element: Boolean(element) })),
    untold: earlier.length + findings.length - told.length,
    gone: (named.length || told.length ? named : gone.map(inAWord)).slice(0, MOST_NAMED),
    more_gone: Math.max(0, (gone.length > MOST_FINDINGS ? gone : named).length - MOST_NAMED),
    redrawn: redrawn
      .filter((copy) => within(copy, LARGE).some((it) => it.element.matches(ANY_CONTROL)))
      .slice(0, 1)
      .map(inAWord),
    has_filled: watched.edited.size > 0,
    may_have_closed_roots: added.some((copy) => within(copy, 200).some(mayHideARoot)),
  };
  toldElements = told.flatMap(({ element }) => element ?? []);
  [earlier, soFar, watched.isActing] = [[], noDifferences(), false];
  forgetCall();
  return answer;
}

const hasCopy = () => watched.page?.element === document.documentElement;
const hasRoom = () => innerWidth > 1 && innerHeight > 1;

const changesInPage = {
  stop: stopWatching,
  hurry,
  elements: () => toldElements.splice(0),

  /**
   * Before an action. Of what has happened since the last report, only the messages are kept.
   * @param {boolean} anew
   * @param {boolean} continues The call goes on from the last one, so it reports all that has happened since.
   */
  begin(anew, continues) {
    if (anew || !hasCopy()) {
      startWatching();
      [earlier, soFar] = [[], noDifferences()];
    } else if (!continues) {
      differences(soFar);
      earlier = messagesIn({ ...withoutNoise(soFar, {}), redrawn: [] }).map(({ element, text }) => {
        return { kind: "earlier", text: text ?? readableIn(/** @type {Copy} */ (copies.get(element ?? document))) };
      });
      earlier = earlier.filter(({ text }) => !IN_PROGRESS.test(text ?? ""));
      soFar = noDifferences();
      forgetCall();
    }
    watched.isActing = true;
  },

  /**
   * Many pages answer after a short timer. So "nothing changed" is said only after a wait, and a look at everything.
   * @param {{ fills: boolean, is_wait: boolean }} call
   * @param {number} patience
   */
  async untilAnswered(call, patience) {
    const began = performance.now();
    const deadline = began + patience;
    while (hasCopy()) {
      if (hasRoom()) await untilShown();
      differences(soFar);
      const isFilled = call.fills && watched.edited.size && !document.activeElement?.matches(SUGGESTS);
      const news = withoutNoise(soFar, call);
      if (hasRoom() && (isFilled || news.removed.length || findingsIn(news).length)) return;
      if (await nextMutation(began, deadline)) continue;
      if (performance.now() > deadline - 50 && hasCopy()) differences(soFar, true);
      return;
    }
  },

  /**
   * Returns null if the document has been written anew.
   * @param {{ fills: boolean, is_wait: boolean }} call
   */
  look(call) {
    if (!hasCopy()) return null;
    if (watched.touched.size) differences(soFar);
    const news = withoutNoise(soFar, call);
    return handOver(findingsIn(news), news);
  },

  /**
   * @param {string} key
   * @param {number} id
   */
  showsFrame(key, id) {
    const frame = elementAt(key, id);
    return Boolean(frame && frame.clientWidth > 1 && frame.clientHeight > 1 && showsNow(frame) && isSeen(frame));
  },

  /** For a new document: its messages and dialogs. */
  first() {
    const page = startWatching();
    const messages = topmost(page, ({ element }) => isMessage(element)).filter((copy) => readableIn(copy));
    earlier = [];
    return handOver(
      [
        ...messages.slice(0, MOST_MESSAGES).map(({ element }) => /** @type {Finding} */ ({ kind: "message", element })),
        ...dialogsIn(page).map((element) => /** @type {Finding} */ ({ kind: "dialog", element })),
      ],
      noDifferences(),
    );
  },
};

Object.assign(globalThis, { changesInPage });

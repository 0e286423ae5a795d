// What watching.py calls in each frame, before and after an action.

/* global IN_PROGRESS */
/* global watched, startWatching, stopWatching, differences, forgetCall, copies, within, readableIn, showsNow */
/* global LARGE, withoutNoise, findingsIn, dialogsIn, isMessage, topmost, untilShown, nextMutation */
/* global hurry, mayHideARoot, ANY_CONTROL, elementAt, isSeen, goneIn, inAWord, messageAround */

const MOST_FINDINGS = 40;
const MOST_NAMED = 3;
const MOST_MESSAGES = 5;
const MOST_REDRAWN = 10;
const SUGGESTS = "[role=combobox], [aria-autocomplete], [type=search], .ui-autocomplete-input";

/** @returns {Differences} */
const noDifferences = () => ({ added: [], removed: [], altered: [], redrawn: [] });

/** The differences that this call has found so far. */
let soFar = noDifferences();
/** @type {Finding[]} */
let earlier = [];
/** @type {Set<Element | undefined>} The host has read their closed shadow roots, though the copy lacks those. */
let sealed = new Set();
/** @type {Element[]} */
let toldElements = [];

/** @param {Element} element */
const saidBy = (element) => readableIn(/** @type {Copy} */ (copies.get(element)));

/**
 * What the page did between two calls. A message is kept as text, since the action may replace it.
 * @param {Differences} found
 * @returns {Finding[]}
 */
function findingsMeanwhile(found) {
  const added = found.added.filter(({ above }) => !sealed.has(above?.element));
  const altered = found.altered.filter(({ copy }) => !sealed.has(copy.element));
  const findings = findingsIn({ ...found, added, altered, redrawn: [] }).flatMap(
    (/** @type {Finding} */ { kind, ...rest }) => {
      if (kind !== "message" && rest.element && messageAround(rest.element)) return [];
      if (kind !== "message") return /** @type {Finding} */ ({ ...rest, kind: "meanwhile" });
      const text = rest.element ? saidBy(rest.element) : (rest.text ?? "");
      return IN_PROGRESS.test(text)
        ? []
        : /** @type {Finding} */ ({ kind: "earlier", text, is_gone: Boolean(rest.is_gone) });
    },
  );
  // It is no news that a message has had its time.
  const gone = goneIn(found).filter((copy) => !within(copy, LARGE).some((it) => messageAround(it.element)));
  const words = gone.slice(0, MOST_NAMED).flatMap((copy) => inAWord(copy).text || []);
  return [...findings, ...words.map((text) => /** @type {Finding} */ ({ kind: "meanwhile", text, is_gone: true }))];
}

/**
 * What the host gets. It asks for the elements next, to have them written as a snapshot would.
 * @param {Finding[]} findings
 * @param {Differences} found
 */
function handOver(findings, found) {
  const redrawn = found.redrawn
    .flatMap((copy) => topmost(copy, ({ element }) => element.matches(ANY_CONTROL) && !element.matches("label")))
    .map(({ element }) => /** @type {Finding} */ ({ kind: "redrawn", element }));
  const isMessageOf = (/** @type {Finding} */ { kind }) => kind === "earlier";
  const all = [...earlier.filter(isMessageOf), ...findings, ...earlier.filter((it) => !isMessageOf(it))];
  const told = [...all, ...redrawn.slice(0, MOST_REDRAWN)].slice(0, MOST_FINDINGS);
  const gone = goneIn(found);
  const named = gone
    .slice(0, MOST_FINDINGS)
    .map(inAWord)
    .filter(({ text, is_dialog }) => text || is_dialog);
  sealed = new Set(found.added.flatMap((copy) => within(copy, 200).filter(mayHideARoot)).map((it) => it.element));
  const answer = {
    number: watched.reports++,
    findings: told.map(({ element, ...rest }) => {
      return {
        ...rest,
        has_element: Boolean(element),
        said: element && rest.kind === "message" ? saidBy(element) : "",
      };
    }),
    untold: all.length + redrawn.length - told.length,
    gone: (named.length || findings.length ? named : gone.map(inAWord)).slice(0, MOST_NAMED),
    more_gone: Math.max(0, (gone.length > MOST_FINDINGS ? gone : named).length - MOST_NAMED),
    has_filled: watched.edited.size > 0,
    may_have_closed_roots: sealed.size > 0,
  };
  toldElements = told.flatMap(({ element }) => element ?? []);
  if (watched.isActing) watched.actedAt = performance.now();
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
   * Before an action. What has happened since the last report is kept apart, as it is not this action's doing.
   * @param {boolean} anew
   * @param {boolean} continues The call goes on from the last one, so it reports all that has happened since.
   */
  begin(anew, continues) {
    if (anew || !hasCopy()) {
      startWatching();
      [earlier, soFar] = [[], noDifferences()];
    } else if (!continues) {
      differences(soFar);
      // A call that failed has left its own.
      earlier = [...earlier, ...findingsMeanwhile(withoutNoise(soFar, {}))];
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

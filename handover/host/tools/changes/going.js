// Says what has gone from a page.

/* global within, readableIn, LARGE, ANY_DIALOG */
/* exported goneIn, inAWord */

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
 * Many lists delete a row by moving the words of those below it up, and then removing the last one.
 * @param {Copy[]} removed The children of one element.
 * @param {Map<Copy, string>} oldTexts
 */
function asAPersonSees(removed, oldTexts) {
  const siblings = (oldTexts.size && removed[0].above?.children) || [];
  const rewritten = siblings.filter((row) => within(row, LARGE).some((it) => oldTexts.has(it)));
  /** @type {(copy: Copy) => Copy} */
  const asItWas = (copy) => ({ ...copy, text: oldTexts.get(copy) ?? copy.text, children: copy.children.map(asItWas) });
  const before = [...rewritten.map(asItWas), ...removed];
  // A list may number its rows.
  for (const number of [/^/, /^\d+/]) {
    const wordsOf = (/** @type {Copy} */ row) => readableIn(row).replace(number, "");
    const staying = Map.groupBy(rewritten, wordsOf);
    const gone = before.filter((row) => !staying.get(wordsOf(row))?.pop());
    if (gone.length === removed.length) return gone;
  }
  return removed;
}

/**
 * @param {Differences} found
 * @returns {Copy[]}
 */
function goneIn({ removed, added, altered }) {
  const rewritten = altered.filter(({ copy, old }) => old.text !== copy.text);
  const oldTexts = new Map(rewritten.map(({ copy, old }) => [copy, old.text]));
  // What has only made way for something new in its place needs no word.
  const replaced = new Set(added.map((copy) => copy.above));
  const left = removed.filter((it) => !it.isDropped || !replaced.has(it.above) || inAWord(it).is_dialog);
  return [
    ...[...Map.groupBy(left, (it) => it.above).values()].flatMap((each) => asAPersonSees(each, oldTexts)),
    ...rewritten.filter(({ copy }) => !copy.text).map(({ copy, old }) => ({ ...copy, ...old })),
  ];
}

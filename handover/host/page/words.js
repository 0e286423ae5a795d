// Matches a page's text with the words of protocol/words/, whose loader writes WORDS at the start of the script.

/* global WORDS */
/* exported wordsOf, patternOf, says */

/** @type {Map<string, RegExp>} Each is made when it is first needed, which on most pages is never. */
const expressions = new Map();

/**
 * @param {string} source
 * @param {string} [flags]
 */
function expressionOf(source, flags) {
  if (!expressions.has(source)) expressions.set(source, new RegExp(source, flags));
  return /** @type {RegExp} */ (expressions.get(source));
}

/**
 * Lower-case words with no accents, and one space between them. It gives the same as the loader's `plain`.
 * @param {(string | null | undefined)[]} texts
 */
const wordsOf = (...texts) =>
  texts
    .join(" ")
    .normalize("NFKD")
    .replace(expressionOf(WORDS.accents, "g"), "")
    .replace(expressionOf(WORDS.wordBreaks, "g"), " ")
    .normalize("NFC")
    .toLowerCase()
    .replace(/[^ -~]/g, (letter) => WORDS.sameLetters[letter] ?? letter)
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim();

/** @param {string} category */
function patternOf(category) {
  if (!(category in WORDS.patterns)) throw new Error(`This script was not given the words for ${category}.`);
  return expressionOf(WORDS.patterns[category]);
}

/**
 * @param {string} category
 * @param {string} words As `wordsOf` gives them.
 */
const says = (category, words) => words !== "" && patternOf(category).test(words);

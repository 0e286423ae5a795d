// Decides which elements tell a page's differences best, and in what order.

/* global watched, isTicker, copies, within, readableIn, isSmall, saysSomething, withoutDigits, ANY_CONTROL */
/* global ANY_FIELD, LARGE, isMessage, isUrgent, isOverlay, messageAround, topmost, reasonOf, ANY_DIALOG */
/* exported findingsIn, dialogsIn, IN_PROGRESS */

const MANY_SIBLINGS = 20;
const IN_PROGRESS = /(\.\.\.|…)$/;

/** @param {Element} element */
const isInView = (element) => copies.get(element)?.shows && !copies.get(element)?.isDropped;

/**
 * The control, row or sentence that a changed text is a part of.
 * @param {Copy} copy
 */
function inContext(copy) {
  for (let each = copy; each.above && isSmall(each.above); each = each.above) {
    const isPart = /^(inline|table-cell|contents)/.test(getComputedStyle(each.element).display);
    if (each.element.matches(ANY_CONTROL) || !(isPart || each.element.closest(ANY_CONTROL))) break;
    if (each.above.element.matches("body")) break;
    copy = each.above;
  }
  return copy;
}

/**
 * Whether its own text only stands near buttons and fields, and is no part of a row or a sentence with them.
 * @param {Copy} copy
 */
const isLooseAmongControls = (copy) =>
  !copy.element.closest(`${ANY_CONTROL}, tr, li, p, [role=row]`) &&
  within(copy).some(({ element }) => element.matches(`button, ${ANY_FIELD}`));

/**
 * @param {Differences} found
 * @returns {Finding[]}
 */
function messagesIn({ added, altered, redrawn }) {
  /** @type {Finding[]} */
  const gone = [];
  const showing = new Set(
    added.flatMap((copy) => topmost(copy, ({ element }) => isMessage(element))).map((it) => it.element),
  );
  // The same refusal for a second try is news too.
  for (const copy of redrawn) {
    for (const { element } of topmost(copy, (it) => isMessage(it.element) && isUrgent(it.element)))
      showing.add(element);
  }
  for (const { element } of added) if (messageAround(element)) showing.add(element);
  for (const { copy, old } of altered)
    if (copy.text && copy.text !== old.text) showing.add(messageAround(copy.element) ?? document.head);
  for (const [element, texts] of watched.glimpsed) {
    if (isTicker(element) && new Set(texts.map(withoutDigits)).size === 1) continue;
    if (isInView(element) && messageAround(element)) showing.add(element);
    const stays = isInView(element) && readableIn(/** @type {Copy} */ (copies.get(element)));
    const past = (stays ? texts.slice(0, -1) : texts).filter((text) => !IN_PROGRESS.test(text));
    for (const text of stays
      ? past.filter((it) => withoutDigits(it) !== withoutDigits(texts[texts.length - 1]))
      : past) {
      gone.push({ kind: "message", text, is_gone: true });
    }
  }
  const elements = [...showing].filter(
    (it) => isInView(it) && within(/** @type {Copy} */ (copies.get(it))).some(({ text }) => text),
  );
  return [...gone, ...outermost(elements).map((element) => /** @type {Finding} */ ({ kind: "message", element }))];
}

/** @param {Element[]} elements */
function outermost(elements) {
  const all = new Set(elements);
  return [...all].filter((element) => {
    for (let copy = copies.get(element)?.above; copy; copy = copy.above) if (all.has(copy.element)) return false;
    return true;
  });
}

/**
 * A script may check its form after every key. The browser stops a submit at a click, or by moving to the field.
 * @returns {Finding[]}
 */
function invalidFields() {
  const fields = [...watched.invalid].filter((field) => field.validationMessage);
  if (!watched.wasClicked && !fields.some((field) => field.matches(":focus"))) return [];
  return fields.map((element) => ({ kind: "invalid", element, text: reasonOf(element) }));
}

/**
 * @param {Differences} found
 * @returns {Finding[]}
 */
function findingsIn(found) {
  const dialogs = outermost(found.added.flatMap((copy) => dialogsIn(copy)));
  const arrived = [...Map.groupBy(found.added, (copy) => copy.above)].flatMap(([above, copies_]) =>
    above && copies_.length > MANY_SIBLINGS && copies_.length > above.children.length / 2 ? [above] : copies_,
  );
  const isWords = (/** @type {Copy} */ copy) => copy.text && !copy.element.matches(ANY_CONTROL);
  const fresh = arrived
    .map((copy) => (isWords(copy) || copy.above?.element.closest(ANY_CONTROL) ? inContext(copy) : copy).element)
    .sort((a, b) => (a.compareDocumentPosition(b) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1));
  const isNumber = (/** @type {Differences["altered"][0]} */ { copy, old }) =>
    Number(old.text !== copy.text && withoutDigits(old.text) === withoutDigits(copy.text));
  const altered = found.altered.toSorted((a, b) => isNumber(a) - isNumber(b));
  /** @type {Finding[]} */
  const changed = altered.flatMap(({ copy, old, isSorted }) => {
    const whole = isSorted || old.text !== copy.text;
    if (old.text !== copy.text && (!isSmall(copy, LARGE) || isLooseAmongControls(copy)))
      return copy.text && copy.isSeen ? { kind: "changed", text: copy.text } : [];
    if (whole && !saysSomething(copy)) return [];
    const own_line = !whole && !copy.element.matches(`fieldset, ${ANY_FIELD}`) && !isSmall(copy, 3);
    const { element } = old.text === copy.text ? copy : inContext(copy);
    return { kind: "changed", element, own_line, classes: [old.classes, copy.classes] };
  });
  const withContent = changed.flatMap(({ element, own_line }) => (element && !own_line ? element : []));
  const untold = new Set(outermost([...fresh, ...withContent]));
  // A key such as Tab may do nothing but move the focus.
  if (watched.focus && !watched.wasClicked && !watched.edited.size && !fresh.length && !changed.length) {
    changed.push({ kind: "changed", element: watched.focus, own_line: true });
  }
  for (const element of dialogs) untold.delete(element);
  return [
    ...invalidFields(),
    ...messagesIn(found),
    ...dialogs.map((element) => /** @type {Finding} */ ({ kind: "dialog", element })),
    ...fresh.filter((it) => untold.delete(it)).map((element) => /** @type {Finding} */ ({ kind: "new", element })),
    ...changed.filter(({ element, own_line }) => !element || own_line || untold.delete(element)),
  ];
}

/**
 * A backdrop around a dialog that says that it is one is not the dialog.
 * @param {Copy} copy
 */
function dialogsIn(copy) {
  const named = topmost(copy, ({ element }) => element.matches(ANY_DIALOG));
  return (named.length ? named : topmost(copy, isOverlay)).filter(saysSomething).map(({ element }) => element);
}

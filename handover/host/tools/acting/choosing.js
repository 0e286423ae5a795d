// Finds the options of a select, a group of radios or a combobox. forms.py calls these.

/* global CHOICE_WIDGETS, MAX_NAMED, RADIOS, addElementFunctions, controlOf, exactText, isShown, isTextField */
/* global kindOf, oneLine */

/** @param {Element} option */
function namesOf(option) {
  const { labels, label, value } = /** @type {Partial<HTMLInputElement & HTMLOptionElement>} */ (option);
  const shown = option.ariaLabel || label || labels?.[0]?.textContent || exactText(option);
  const names = [shown, value, option.getAttribute("data-value"), exactText(option).split("\n")[0]];
  return names.map((each) => (typeof each === "string" ? oneLine(each) : ""));
}

/**
 * The option with this label or value, in this letter case or else in any.
 * An agent sees only labels, so they come first.
 * @param {Element[]} options
 * @param {string} wanted
 */
function optionNamed(options, wanted) {
  const named = options.map((option) => ({ option, names: namesOf(option) }));
  const exact = oneLine(wanted);
  const found =
    named.find(({ names }) => names[0] === exact) ??
    named.find(({ option, names }) => (exact ? names.includes(exact) : option.matches("option") && !names[1])) ??
    named.find(({ names }) => exact && names.some((each) => each.toLowerCase() === exact.toLowerCase()));
  return found?.option ?? null;
}

/**
 * The options of a select or of a radio's group, or those that a combobox is showing now.
 * @param {Element} element
 * @returns {Element[]}
 */
function optionsOf(element) {
  const field = controlOf(element);
  const root = /** @type {Document | ShadowRoot} */ (field.getRootNode());
  if (field instanceof HTMLSelectElement) return [...field.options];
  if (field instanceof HTMLInputElement && field.type === "radio" && field.name) {
    return [...root.querySelectorAll("input")].filter((each) => each.name === field.name && each.form === field.form);
  }
  if (/^radio/.test(kindOf(field))) {
    return [...(field.closest("[role=radiogroup], fieldset")?.querySelectorAll(RADIOS) ?? [field])];
  }
  const widget = field.closest(CHOICE_WIDGETS) ?? field.querySelector(CHOICE_WIDGETS) ?? field;
  const ids = `${widget.getAttribute("aria-controls") ?? ""} ${widget.getAttribute("aria-owns") ?? ""}`.split(" ");
  const lists = [widget, ...ids.flatMap((id) => root.getElementById(id) ?? [])];
  const inLists = (/** @type {string} */ selector) => lists.flatMap((list) => [...list.querySelectorAll(selector)]);
  let own = inLists("[role=option], [role=menuitem], [role=treeitem], [role=gridcell]");
  // Some lists, such as Fomantic UI's, give their items no role.
  if (!own.length) own = inLists("[role=listbox] :is(a, li, button, [data-value])");
  // Many widgets do not say which list is theirs. It is then the one that has just opened.
  if (own.length || lists.length > 1) return own.filter(isShown);
  const anywhere = [root, document].flatMap((each) => [...each.querySelectorAll("[role=option]")]);
  return anywhere.filter((option) => isShown(option) && !shownBeforeOpening.has(option));
}

/** @type {WeakSet<Element>} The options of other lists, which were showing before a combobox was opened. */
let shownBeforeOpening = new WeakSet();

addElementFunctions({
  option: (element, wanted) => optionNamed(optionsOf(element), wanted),
  optionIndex(element, wanted) {
    const options = optionsOf(element);
    const option = optionNamed(options, wanted);
    return option && options.indexOf(option);
  },
  /** "marked" may mean chosen, or only that the option is the one under the keyboard. */
  optionState(element, wanted) {
    const option = optionNamed(optionsOf(element), wanted);
    if (!option) return "gone";
    if (option.ariaChecked === "true") return "chosen";
    const widget = element.closest(CHOICE_WIDGETS) ?? element.querySelector(CHOICE_WIDGETS);
    if (widget?.ariaExpanded === "false") return "gone"; // It is fading out.
    if (option.ariaSelected !== "true") return "unmarked";
    return option.closest("[aria-multiselectable=true]") ? "chosen" : "marked";
  },
  optionNames: (element) =>
    optionsOf(element)
      .slice(0, MAX_NAMED)
      .map((option) => namesOf(option)[0]),

  /** Returns whether the list is open already. */
  prepareToOpen(element) {
    const widget = element.closest(CHOICE_WIDGETS) ?? element.querySelector(CHOICE_WIDGETS);
    const isOpen = widget?.ariaExpanded === "true" || widget?.role === "listbox";
    shownBeforeOpening = new WeakSet(isOpen ? [] : [...document.querySelectorAll("[role=option]")].filter(isShown));
    return isOpen;
  },

  /** Whether an open list has put the focus in a box that searches it. */
  searchIsFocused(element) {
    const focused = /** @type {Document | ShadowRoot} */ (element.getRootNode()).activeElement;
    const searches = focused && (element.contains(focused) || focused.matches("[aria-autocomplete], [type=search]"));
    return Boolean(searches && isTextField(focused) && !focused.readOnly);
  },
});

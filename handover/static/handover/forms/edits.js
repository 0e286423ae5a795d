// Sending one of a page's forms brings a new page. This carries the unsaved edits of its other forms over to that.

const KEY = "edits";
const NOT_KEPT = "[type=password], [type=file], [type=hidden]";

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */

/** @returns {Field[]} */
const fields = () => /** @type {Field[]} */ ([...document.querySelectorAll(`main :is(input, textarea, select)[id]`)]);

/** @param {Field} field */
const isBox = (field) => field instanceof HTMLInputElement && field.type === "checkbox";

/** @param {Field} field */
function isEdited(field) {
  if (field instanceof HTMLSelectElement) {
    return (
      field.selectedIndex !==
      Math.max(
        0,
        [...field.options].findIndex((option) => option.defaultSelected),
      )
    );
  }
  return "checked" in field && isBox(field)
    ? field.checked !== field.defaultChecked
    : field.value !== field.defaultValue;
}

/** @param {HTMLFormElement} sent */
export function keepEditsBeside(sent) {
  const edited = fields().filter((field) => field.form !== sent && !field.matches(NOT_KEPT) && isEdited(field));
  const values = edited.map((field) => [field.id, "checked" in field && isBox(field) ? field.checked : field.value]);
  if (values.length) sessionStorage.setItem(KEY, JSON.stringify({ path: location.pathname, values }));
}

export function restoreEdits() {
  /** @type {{ path: string, values: [string, string | boolean][] } | null} */
  const kept = JSON.parse(sessionStorage.getItem(KEY) ?? "null");
  sessionStorage.removeItem(KEY);
  if (kept?.path !== location.pathname) return;
  const values = new Map(kept.values);
  for (const field of fields()) {
    const value = values.get(field.id);
    if (value !== undefined) Object.assign(field, typeof value === "string" ? { value } : { checked: value });
  }
}

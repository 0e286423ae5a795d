// Translates this device's keys into what the remote browser, which runs on Linux, should get.

// The modifier bits of the Chrome DevTools Protocol. Meta, which is 4, is never sent.
export const ALT = 1;
export const CONTROL = 2;
export const SHIFT = 8;

/** @type {Partial<Record<string, string>>} */
const CMD_ARROWS = { ArrowLeft: "Home", ArrowRight: "End" };

/**
 * Cmd counts as Ctrl, because the remote browser uses Ctrl for its shortcuts.
 * @param {KeyboardEvent | MouseEvent} event
 */
export function modifiersOf(event) {
  return (event.altKey ? ALT : 0) | (event.ctrlKey || event.metaKey ? CONTROL : 0) | (event.shiftKey ? SHIFT : 0);
}

/**
 * @param {KeyboardEvent} event
 * @param {boolean} isMac Whether this device has Apple's keyboard conventions.
 * @returns {{ key: string, modifiers: number }}
 */
export function translateKey(event, isMac) {
  const modifiers = modifiersOf(event);
  const key = event.key === "Meta" ? "Control" : event.key;
  const isCharacter = [...key].length === 1;
  if (isCharacter) {
    // Windows reports AltGr as Ctrl+Alt, and on a Mac, Option types characters. Neither makes a shortcut.
    const altGr = event.getModifierState("AltGraph") || (event.altKey && (event.ctrlKey || (isMac && !event.metaKey)));
    if (altGr) return { key, modifiers: modifiers & SHIFT };
    // On a layout that is not Latin, a shortcut goes by the key's position: Ctrl with the Cyrillic "с" is Ctrl+C.
    const latin = modifiers & CONTROL && key > "\x7f" && event.code.match(/^Key(.)$/);
    return { key: latin ? latin[1].toLowerCase() : key, modifiers };
  }
  // On a Mac, Cmd+Left and Cmd+Right go to the ends of the line. Linux uses Home and End for that.
  const lineEnd = event.metaKey && CMD_ARROWS[key];
  if (lineEnd) return { key: lineEnd, modifiers: modifiers & SHIFT };
  // On a Mac, Option makes the arrows and Backspace work on whole words. Linux uses Ctrl for that.
  if (isMac && modifiers & ALT && key !== "Alt") return { key, modifiers: (modifiers & SHIFT) | CONTROL };
  return { key, modifiers };
}

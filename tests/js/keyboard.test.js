import assert from "node:assert/strict";
import { test } from "node:test";

import { diffText, Keyboard, PADDING } from "../../handover/static/handover/viewer/input/keyboard.js";
import { at, FakeElement, keyEvent, setGlobals } from "./browser.js";

function setUp({ platform = "Linux x86_64", canSendInput = true } = {}) {
  setGlobals({ navigator: { platform }, document: {} });
  const input = new FakeElement({
    parentElement: { getBoundingClientRect: () => ({ left: 0, top: 0, width: 640, height: 360 }) },
    setSelectionRange() {},
    focus() {
      globalThis.document.activeElement = input;
      input.fire("focus");
    },
  });
  // Keys are logged as "+a" when pressed and "-a" when released, and text as itself.
  const log = [];
  const keyboard = new Keyboard(input, {
    send: ({ type, down, key, text }) => log.push(type === "key" ? (down ? "+" : "-") + key : (text ?? type)),
    canSendInput: () => canSendInput,
    onLeave: () => log.push("left the viewer"),
  });
  keyboard.focus();
  const press = (key, properties) => input.fire("keydown", keyEvent(key, properties));
  function edit(value, inputType = "insertCompositionText") {
    input.value = value;
    input.fire("input", { inputType });
  }
  return { keyboard, input, log, press, edit };
}

test("added text needs no Backspace", () => {
  assert.deepEqual(diffText(`${PADDING}ca`, `${PADDING}cat`, false), { backspaces: 0, text: "t" });
});

test("a correction deletes back to the first difference and types the rest", () => {
  assert.deepEqual(diffText(`${PADDING}teh`, `${PADDING}the `, false), { backspaces: 2, text: "he " });
});

test("an emoji takes one Backspace and is never cut in half", () => {
  assert.deepEqual(diffText(`${PADDING}😀`, `${PADDING}😁`, false), { backspaces: 1, text: "😁" });
});

test("text that overwrites the padding deletes nothing in the page", () => {
  assert.deepEqual(diffText(PADDING, "123456", false), { backspaces: 0, text: "123456" });
});

test("Backspace on a soft keyboard keeps working after the padding has been used up once", () => {
  const { keyboard, input, log, edit } = setUp();
  keyboard.openSoftKeyboard();
  for (let i = 0; i < 3; i++) edit(input.value.slice(0, -1), "deleteContentBackward");
  assert.deepEqual(log, Array(3).fill(["+Backspace", "-Backspace"]).flat());
});

test("a soft keyboard's word is sent letter by letter, and then corrected", () => {
  const { keyboard, input, log, edit } = setUp();
  keyboard.openSoftKeyboard();
  input.fire("compositionstart");
  for (const word of ["c", "cs", "cat"]) edit(PADDING + word);
  input.fire("compositionend");
  assert.deepEqual(log, ["c", "s", "+Backspace", "-Backspace", "at"]);
});

test("a desktop input method's text is shown while it is composed, and sent once at the end", () => {
  const { input, log, edit } = setUp();
  input.fire("compositionstart");
  for (const text of ["にほん", "日本"]) edit(PADDING + text);
  assert.deepEqual([log, [...input.classes]], [[], ["composing"]]);
  input.fire("compositionend");
  input.fire("input");
  assert.deepEqual([log, [...input.classes]], [["日本"], []]);
});

test("a key goes to the remote page and does nothing in this one", () => {
  const { input, log, press } = setUp();
  assert.ok(press("Tab").defaultPrevented);
  input.fire("keyup", keyEvent("Tab"));
  assert.deepEqual(log, ["+Tab", "-Tab"]);
});

test("dead keys, keys that an input method handles, and AltGr itself are not sent", () => {
  const { log, press } = setUp();
  for (const key of ["Dead", "Process", "Unidentified", "AltGraph"]) press(key);
  press("a", { isComposing: true });
  press("Enter", { keyCode: 229 });
  assert.deepEqual(log, []);
});

test("the paste shortcuts are left to this browser and are not sent", () => {
  const { log, press } = setUp();
  assert.ok(!press("v", { ctrlKey: true }).defaultPrevented);
  assert.ok(!press("м", { code: "KeyV", ctrlKey: true }).defaultPrevented);
  assert.ok(!press("Insert", { shiftKey: true }).defaultPrevented);
  assert.deepEqual(log, []);
});

test("the copy and cut shortcuts reach both browsers", () => {
  const { log, press } = setUp();
  for (const key of ["c", "x"]) assert.ok(!press(key, { ctrlKey: true }).defaultPrevented);
  assert.deepEqual(log, ["+c", "+x"]);
});

test("a key that is pressed with Cmd is released at once, but Cmd stays down", () => {
  const { log, press } = setUp({ platform: "MacIntel" });
  press("Meta", { metaKey: true });
  press("a", { metaKey: true });
  assert.deepEqual(log, ["+Control", "+a", "-a"]);
});

test("Option with V types a character on Apple's devices", () => {
  for (const platform of ["MacIntel", "iPad"]) {
    setGlobals({ navigator: { platform } });
    const [input, sent] = [new FakeElement(), []];
    new Keyboard(input, { send: (message) => sent.push(message), canSendInput: () => true });
    input.fire("keydown", keyEvent("√", { code: "KeyV", altKey: true }));
    assert.deepEqual(sent, [{ type: "key", down: true, key: "√", code: "KeyV", modifiers: 0 }]);
  }
});

test("while input is paused, Tab works as usual and Shift+Escape still leaves the viewer", () => {
  const { log, press } = setUp({ canSendInput: false });
  assert.ok(!press("Tab").defaultPrevented);
  press("Escape", { shiftKey: true });
  assert.deepEqual(log, ["left the viewer"]);
});

test("losing the focus releases the keys that are down", () => {
  const { input, log } = setUp();
  input.fire("blur");
  assert.deepEqual(log, ["let_go"]);
});

test("the soft keyboard suits the remote field, and a mouse click makes the input plain text again", () => {
  const { keyboard, input } = setUp();
  keyboard.openSoftKeyboard({ mode: "numeric", password: true, code: true });
  assert.deepEqual([input.type, input.inputMode, input.autocomplete], ["password", "numeric", "one-time-code"]);
  keyboard.focusAt(at(10, 10));
  assert.equal(input.type, "text");
});

test("opening the keyboard that is already open does not interrupt a word", () => {
  const { keyboard, input, edit } = setUp();
  keyboard.openSoftKeyboard();
  input.fire("compositionstart");
  edit(`${PADDING}ca`);
  keyboard.openSoftKeyboard();
  assert.equal(input.value, `${PADDING}ca`);
});

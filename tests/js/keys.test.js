import assert from "node:assert/strict";
import { test } from "node:test";

import { ALT, CONTROL, SHIFT, translateKey } from "../../handover/static/handover/viewer/input/keys.js";
import { keyEvent } from "./browser.js";

const onPc = (key, properties) => translateKey(keyEvent(key, properties), false);
const onMac = (key, properties) => translateKey(keyEvent(key, properties), true);

test("a character is sent as itself, wherever the layout puts it", () => {
  assert.deepEqual(onPc("z", { code: "KeyY" }), { key: "z", modifiers: 0 });
  assert.deepEqual(onPc("Ж", { code: "KeyV", shiftKey: true }), { key: "Ж", modifiers: SHIFT });
});

test("modifiers have the bits that the DevTools protocol gives them", () => {
  const bits = ["altKey", "ctrlKey", "shiftKey"].map((name) => onPc("F5", { [name]: true }).modifiers);
  assert.deepEqual(bits, [1, 2, 8]);
});

test("Cmd becomes Ctrl, both as a modifier and as a key", () => {
  assert.deepEqual(onMac("a", { metaKey: true }), { key: "a", modifiers: CONTROL });
  assert.deepEqual(onMac("Meta", { metaKey: true }), { key: "Control", modifiers: CONTROL });
});

test("Cmd with Left or Right goes to the end of the line, and selects with Shift", () => {
  assert.deepEqual(onMac("ArrowLeft", { metaKey: true }), { key: "Home", modifiers: 0 });
  assert.deepEqual(onMac("ArrowRight", { metaKey: true, shiftKey: true }), { key: "End", modifiers: SHIFT });
  assert.deepEqual(onPc("ArrowLeft", { ctrlKey: true }), { key: "ArrowLeft", modifiers: CONTROL });
});

test("Option moves by words on a Mac, while Alt stays Alt elsewhere", () => {
  assert.deepEqual(onMac("ArrowLeft", { altKey: true, shiftKey: true }), {
    key: "ArrowLeft",
    modifiers: CONTROL | SHIFT,
  });
  assert.deepEqual(onMac("Alt", { altKey: true }), { key: "Alt", modifiers: ALT });
  assert.deepEqual(onPc("ArrowLeft", { altKey: true }), { key: "ArrowLeft", modifiers: ALT });
});

test("Option types a character on a Mac, unless Cmd is down too", () => {
  assert.deepEqual(onMac("@", { altKey: true }), { key: "@", modifiers: 0 });
  assert.deepEqual(onMac("i", { altKey: true, metaKey: true }), { key: "i", modifiers: ALT | CONTROL });
  assert.deepEqual(onPc("d", { altKey: true }), { key: "d", modifiers: ALT });
});

test("AltGr types a character, whether it is reported as AltGraph or as Ctrl with Alt", () => {
  assert.deepEqual(onPc("€", { code: "KeyE", ctrlKey: true, altKey: true }), { key: "€", modifiers: 0 });
  assert.deepEqual(onPc("Ą", { altGraph: true, altKey: true, shiftKey: true }), { key: "Ą", modifiers: SHIFT });
});

test("a character outside the basic plane counts as one character", () => {
  assert.deepEqual(onMac("𝒜", { altKey: true }), { key: "𝒜", modifiers: 0 });
});

test("a shortcut on a Cyrillic layout uses the Latin letter of the same key", () => {
  assert.deepEqual(onPc("ф", { code: "KeyA", ctrlKey: true }), { key: "a", modifiers: CONTROL });
  assert.deepEqual(onPc("ж", { code: "Semicolon", ctrlKey: true }), { key: "ж", modifiers: CONTROL });
});

test("a shortcut on a Latin layout such as AZERTY keeps its letter", () => {
  assert.deepEqual(onPc("a", { code: "KeyQ", ctrlKey: true }), { key: "a", modifiers: CONTROL });
});

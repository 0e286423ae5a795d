import assert from "node:assert/strict";
import { test } from "node:test";

import { ClipboardBridge } from "../../handover/static/handover/viewer/input/clipboard.js";
import { FakeElement, setGlobals, useFakeClock } from "./browser.js";

// Node 18 does not have this method. Encoding as UTF-8 replaces half a surrogate pair in the same way.
String.prototype.toWellFormed ??= function () {
  return Buffer.from(String(this)).toString();
};

function setUp({ justClicked = true } = {}) {
  const [sent, notices, written] = [[], [], []];
  const clipboard = { writeText: async (text) => written.push(text) };
  setGlobals({ navigator: { clipboard, userActivation: { isActive: justClicked } } });
  const input = new FakeElement();
  const bridge = new ClipboardBridge(input, {
    send: (message) => sent.push(message),
    notify: (text, buttons = {}) => notices.push({ text, buttons: Object.keys(buttons) }),
  });
  const paste = (text) => input.fire("paste", { clipboardData: { getData: () => text } });
  const copy = (type = "copy") => input.fire(type, { clipboardData: { setData: (_, text) => written.push(text) } });
  return { bridge, sent, notices, written, paste, copy };
}

test("pasted text is sent once, with half a surrogate pair replaced", () => {
  const { sent, paste } = setUp();
  assert.ok(paste("a\ud83d").defaultPrevented);
  assert.deepEqual(sent, [{ type: "paste", text: "a\ufffd" }]);
});

test("a paste over the server's limit is refused with a notice", () => {
  const { sent, notices, paste } = setUp();
  for (const length of [100_000, 100_001]) paste("a".repeat(length));
  assert.deepEqual(
    sent.map(({ text }) => text.length),
    [100_000],
  );
  assert.match(notices[0].text, /too long/);
});

test("copy and cut take the remote selection, and leave the clipboard alone if there is none", () => {
  const { bridge, written, copy } = setUp();
  copy();
  bridge.selection = "INV-2";
  copy();
  copy("cut");
  assert.deepEqual(written, ["INV-2", "INV-2"]);
});

test("the remote page's report of a copy that the person just made is not written again", async (t) => {
  const wait = useFakeClock(t);
  const { bridge, written, copy } = setUp();
  bridge.selection = "INV-2";
  copy();
  await bridge.offer("INV-2");
  await bridge.offer("other text");
  wait(2000);
  await bridge.offer("INV-2");
  assert.deepEqual(written, ["INV-2", "other text", "INV-2"]);
});

test("without a recent click or key, the remote page only gets to offer a Copy button", async () => {
  const { bridge, notices, written } = setUp({ justClicked: false });
  await bridge.offer("unasked");
  assert.deepEqual([written, notices[0].buttons], [[], ["Copy"]]);
});

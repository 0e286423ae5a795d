import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { runInNewContext } from "node:vm";

class HTMLInputElement {
  type = "text";
  constructor({ attributes = {}, ...properties }) {
    Object.assign(this, properties);
    this.getAttribute = (name) => attributes[name] ?? null;
    this.hasAttribute = (name) => name in attributes;
  }
}

// secret.js is a classic script, so running it makes its functions properties of this object.
const script = { HTMLInputElement };
runInNewContext(readFileSync(new URL("../../handover/host/page/secrets/secret.js", import.meta.url), "utf8"), script);
const isCredential = (properties) => script.isCredential(new HTMLInputElement(properties));

test("a password field and a one-character box are credentials", () => {
  assert.ok(isCredential({ type: "password" }));
  assert.ok(isCredential({ maxLength: 1 }));
});

test("the autocomplete attribute marks passwords, codes and card details, but not names", () => {
  const marks = (autocomplete) => isCredential({ attributes: { autocomplete } });
  for (const value of ["one-time-code", "new-password", "billing cc-number", "CC-EXP-MONTH"])
    assert.ok(marks(value), value);
  for (const value of ["username", "cc-name", "off"]) assert.ok(!marks(value), value);
});

test("a credential's name is recognised in any spelling style", () => {
  for (const name of [
    "userPin",
    "card_number",
    "user[passwd]",
    "TOTP",
    "cvv2",
    "Verification code",
    "MM / YY",
    "Expiry",
  ]) {
    assert.ok(isCredential({ name }), name);
  }
});

test("a name that only contains such a word's letters is not a credential", () => {
  for (const name of ["shipping", "spin", "pinned", "passenger", "postcode", "promo code", "passport expiry date"]) {
    assert.ok(!isCredential({ name }), name);
  }
});

test("the id, the label and the placeholder count as much as the name", () => {
  for (const property of ["id", "ariaLabel", "placeholder"]) assert.ok(isCredential({ [property]: "PIN" }), property);
  assert.ok(isCredential({ labels: [{ textContent: "Your PIN:" }] }));
});

test("a checkbox is not a credential, whatever its name", () => {
  assert.ok(!isCredential({ type: "checkbox", name: "show_password" }));
});

test("a field that is marked as typed is secret, but only one marked as a credential is a credential", () => {
  const marked = (kind) => new HTMLInputElement({ attributes: { "data-handover-secret": kind } });
  assert.ok(script.isSecret(marked("typed")) && !script.isCredential(marked("typed")));
  assert.ok(script.isCredential(marked("credential")));
});

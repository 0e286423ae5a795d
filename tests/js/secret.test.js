import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { runInNewContext } from "node:vm";

class HTMLInputElement {
  type = "text";
  form = { querySelectorAll: () => [this] };
  constructor({ attributes = {}, ...properties }) {
    Object.assign(this, properties);
    this.getAttribute = (name) => attributes[name] ?? null;
    this.hasAttribute = (name) => name in attributes;
  }
}

// secret.js is a classic script, so running it makes its functions properties of this object.
const script = { HTMLInputElement };
const root = new URL("../../", import.meta.url);
const loader = "from handover.protocol import words; print(words.for_scripts(words.CATEGORIES))";
script.WORDS = JSON.parse(execFileSync(".venv/bin/python", ["-X", "utf8", "-c", loader], { cwd: root }));
for (const name of ["words", "secrets/secret"]) {
  runInNewContext(readFileSync(new URL(`handover/host/page/${name}.js`, root), "utf8"), script);
}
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

test("codes and card details are recognised in every language", () => {
  const names = `Kreditkartennummer, Prüfziffer, Bestätigungscode, Código de verificación, Número de tarjeta, MM/AA,
    Numéro de carte, Cryptogramme visuel, Codice di sicurezza, Número do cartão, Verificatiecode, Kod SMS, Numer karty,
    Код из СМС, Номер карты, ПИН-код, DOĞRULAMA KODU, Kart Numarası, 認証コード, カード番号, 暗証番号, 인증번호,
    카드번호, 短信验证码, 银行卡号, کد تایید, شماره کارت, Contraseña, One-time password, mfacode, authCode, Authentication code`;
  for (const name of names.split(",")) assert.ok(isCredential({ placeholder: name.trim() }), name);
});

test("other codes, other dates and a card's holder are ordinary in every language", () => {
  const names = `Postal code, Code, Product code, Código postal, Code postal, Codice fiscale, Kod pocztowy, Posta kodu,
    Postleitzahl, Gutscheincode, Код товара, Промокод, 商品コード, 郵便番号, 邮政编码, 국가 코드, کد پستی, DD/MM/YYYY,
    TT.MM.JJJJ, Fecha de vencimiento, Vervaldatum, 有効期限, Credit card holder, Titular de la tarjeta de crédito,
    Boarding pass, Palabra clave, Parola chiave, Password hint, Token name, Einmalzahlung`;
  for (const name of names.split(",")) assert.ok(!isCredential({ placeholder: name.trim() }), name);
});

test("a date that could be any other is a card's beside that card's number", () => {
  const fields = ["Kaartnummer", "Vervaldatum"].map((placeholder) => new HTMLInputElement({ placeholder }));
  fields[1].form = { querySelectorAll: () => fields };
  assert.ok(script.isCredential(fields[1]));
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

// Keeps track of what is typed, and takes secrets out of the picture.

const typedIn = new Set();

function mark(field, kind) {
  if (field.getAttribute(SECRET_MARK) !== "credential") field.setAttribute(SECRET_MARK, kind);
}

function cover(element) {
  if (element.type !== "password") element.style.setProperty("-webkit-text-security", "disc", "important");
}

function noteTyping(field) {
  const credential = isCredential(field);
  if (credential) mark(field, "credential");
  if (field.hasAttribute(SECRET_MARK)) field.style.removeProperty("-webkit-text-security");
  typedIn.add(field);
  report("typed", { field: idOf(field), value: valueOf(field).slice(0, 1000), credential });
  if (field.maxLength === 1) {
    const code = textFields()
      .filter((box) => box.maxLength === 1)
      .map(valueOf)
      .join("");
    report("typed", { field: 0, value: code, credential });
  }
}

on("input", (event) => {
  if (event.isTrusted && isTextField(targetOf(event))) noteTyping(targetOf(event));
});

// "Show password" changes the field's type. It stays a secret.
new MutationObserver((changes) => {
  for (const change of changes) if (change.oldValue === "password") mark(change.target, "credential");
}).observe(document, { subtree: true, attributeFilter: ["type"], attributeOldValue: true });

probe.beginHold = () => typedIn.clear();

probe.markTyped = () => {
  for (const field of typedIn) mark(field, "typed");
};

probe.holdsSecret = (typingIsSecret) =>
  textFields().some((field) => valueOf(field) && (isSecret(field) || (typingIsSecret && typedIn.has(field))));

// `secrets` are those typed on this origin. A page may have copied one to another field, or into its text.
probe.conceal = (secrets, alsoText) => {
  for (const field of textFields()) {
    if (secrets.includes(valueOf(field))) mark(field, "credential");
    if (isSecret(field)) cover(field);
  }
  if (!alsoText || !secrets.length) return;
  for (const root of roots()) {
    const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      const { data, parentElement } = texts.currentNode;
      if (parentElement && secrets.some((secret) => data.includes(secret))) cover(parentElement);
    }
  }
};

probe.emptyClipboard = () => {
  const blank = (event) => {
    event.stopImmediatePropagation();
    event.preventDefault();
    event.clipboardData.setData("text/plain", " ");
  };
  addEventListener("copy", blank, true);
  document.execCommand("copy");
  removeEventListener("copy", blank, true);
};

probe.wipe = () => {
  for (const field of textFields()) {
    if (!isSecret(field) || !valueOf(field)) continue;
    field["value" in field ? "value" : "textContent"] = "";
    field.dispatchEvent(new InputEvent("input", { bubbles: true, composed: true, inputType: "deleteContent" }));
  }
};

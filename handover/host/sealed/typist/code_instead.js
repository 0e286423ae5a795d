// For a credential with no password: presses a form's "Send me a code" or "Email me a link".

/* global probe, says, wordsOf, allRoots */

probe.askForCodeInstead = () => {
  const longestLabel = 60;
  const selector = "a, button, input[type=submit], [role=button], [role=tab]";
  const buttons = [...allRoots()].flatMap(
    (root) => /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]),
  );
  const chosen = buttons.find((each) => {
    const label = wordsOf(each.innerText || each.ariaLabel || each.getAttribute("value"));
    // "Send me a reset link" would lead to a form that mails one.
    const isOffered = label.length <= longestLabel && says("code_instead", label) && !says("unwanted_link", label);
    return isOffered && each.checkVisibility();
  });
  chosen?.click();
  return Boolean(chosen);
};

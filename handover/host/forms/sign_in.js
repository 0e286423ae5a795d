// Chooses the sign-in form, and tells the host what it asks for. Without one, it finds the link that leads there.

/* global probe, says, wordsOf, beginLook, everywhere, isInSight, isShutOff, pageWords, labelOf, isRequired */
/* global isSideways, LONGEST_BUTTON, fieldGroups, weightOfSigningIn, codeSource, SHORT_PAGE, formIn, obstacleIn */
/* global hasBannerInTheWay */
/* exported foundForm */

const LONGEST_SIGN_IN_LINK = 25; // in characters

/** @type {SignInForm | null} What `signInPage` last found. A new document has none, so it is never filled unseen. */
let foundForm = null;

/**
 * The one that asks for most; then one that is in front; then the one that is most clearly a sign-in.
 * @param {SignInForm} form
 */
function rankOf({ roles, group }) {
  const asks = roles.password ? 3 : roles.code ? 2 : roles.username ? 1 : 0;
  const isWhole = roles.password && roles.username;
  return asks * 1000 + (isShutOff(group.fields[0]) ? 0 : 100) + (isWhole ? 3 : 0) + weightOfSigningIn(group);
}

/**
 * In a language that has no words here, a registration beside the sign-in may look just like it.
 * @param {SignInForm[]} forms The best come first.
 */
function areAlike([best, next]) {
  if (!next?.roles.password || rankOf(best) !== rankOf(next) || weightOfSigningIn(best.group) > 0) return false;
  const [one, other] = [best, next].map(({ roles }) => roles.password?.[0]);
  if (one && /current-password/.test(one.autocomplete)) return false;
  return one?.name !== other?.name || one?.form?.getAttribute("action") !== other?.form?.getAttribute("action");
}

/**
 * Somebody who can sign out may be asked for a code, or for their password again. A name is more likely to be for
 * something else, such as a mail server's account, unless the form says that it signs in.
 * @param {SignInForm} form
 */
function isForSomebodySignedIn({ roles, group }) {
  if (!roles.password) return Boolean(roles.code);
  return !roles.username || weightOfSigningIn(group) > 0;
}

function offersSignOut() {
  const about = everywhere("a, button, form").flatMap((each) => [
    each.getAttribute("href")?.slice(0, 200),
    each.getAttribute("action"),
    each.textContent?.trim().slice(0, 100),
  ]);
  // The digit keeps the end of one link and the start of the next from making a phrase.
  return says("sign_out", wordsOf(about.filter(Boolean).join(" 0 ")));
}

probe.signInPage = (labels) => {
  beginLook();
  const groups = fieldGroups();
  const forms = groups.map((group) => formIn(group, labels)).filter((form) => form !== null);
  const [best] = forms.length > 1 ? forms.sort((one, other) => rankOf(other) - rankOf(one)) : forms;
  const canSignOut = offersSignOut();
  const isAsked = best && (!canSignOut || isForSomebodySignedIn(best));
  const isUnclear = areAlike(forms);
  foundForm = isAsked && !isUnclear ? best : null;
  const [code, password, text] = [foundForm?.roles.code?.[0], foundForm?.roles.password?.[0], pageWords()];
  const roles = /** @type {SignInRole[]} */ (Object.keys(foundForm?.roles ?? {}));
  return {
    asks_for: foundForm?.supplied.size ? [...roles, "fields"] : roles,
    obstacle: isUnclear ? "two_forms" : obstacleIn(foundForm, groups),
    offers_sign_out: canSignOut,
    code_source: code ? codeSource(code) : "",
    // A form that marks its password as required, and not its code, has that field for those who use a second factor.
    is_code_optional: Boolean(code && password && isRequired(password) && !isRequired(code)),
    waits_for_link: !foundForm && text.length < SHORT_PAGE && says("sent_link", text),
    has_banner: hasBannerInTheWay(foundForm),
    is_empty: !text,
  };
};

// Follows the page's "Sign in". Among several providers, it takes only one that is named after one of the hosts.
probe.openSignIn = (hosts) => {
  beginLook();
  const buttons = everywhere("a, button, input[type=submit], [role=button], [role=tab]").filter(
    (each) => isInSight(each) && labelOf(each).length <= LONGEST_BUTTON,
  );
  const others = hosts.filter((host) => host !== location.hostname);
  const names = others.flatMap((host) => host.split(".").slice(-2, -1));
  const providers = buttons.filter((each) => says("provider", labelOf(each)));
  const plain = buttons.filter((each) => {
    const label = labelOf(each);
    return !foundForm && label.length <= LONGEST_SIGN_IN_LINK && says("sign_in", label) && !isSideways(each);
  });
  /** @param {HTMLElement} button */
  const isOurs = (button) =>
    labelOf(button)
      .split(" ")
      .some((word, i, all) => names.some((name) => name === word || (i === all.length - 1 && name.includes(word))));
  const chosen =
    providers.find(isOurs) ??
    plain.sort((one, other) => labelOf(one).length - labelOf(other).length)[0] ??
    (providers.length === 1 ? providers[0] : undefined);
  chosen?.click();
  return Boolean(chosen);
};

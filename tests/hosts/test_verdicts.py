"""The real typist and witness at real pages, all in one browser. tests/unit has the judging by itself."""

import os

import pytest

from handover.host.browser import launch
from handover.host.egress.dialer import Dialer
from handover.host.playwright.driver import Driver
from handover.host.runtimes.headless import Headless
from handover.host.sealed.browser import SealedBrowser
from handover.host.sealed.typist.refilling import Refiller
from handover.host.sealed.typist.typist import Typist
from handover.protocol.host import Config, Lease, Policy
from handover.protocol.sealing import Typing
from tests.hosts.conftest import Unobserved
from tests.support.sites.sign_ins import FORM, NAME, PASSWORD
from tests.support.sites.verdicts import FOOTER, SIGN_OUT, Scripted, application, go, show

WRONG = 'Wrong user name or password. <a href="login">Try again</a>'
LOGIN = FORM % (NAME + PASSWORD)
FIRST_STEP = (
    '<form method="post" action="second"><input name="who" autocomplete="username"><button>Next</button></form>'
)
NEW_PASSWORD = f"<form>{'<input type=password>' * 3}<button>Change</button></form>"
TOKEN = (
    '<form method="post"><label>Digits on your fob <input type="password" name="fob"></label><button>OK</button></form>'
)
# No list of words has Welsh.
SORRY = "Mae'n ddrwg gennym."
WELSH_FORM = (
    '<form method="post" action="%s"><input name="enw"><input type="password" name="gair"><button>%s</button></form>'
)

CASES = {
    "an error page with a link": ("refused", show(WRONG), {}),
    "one with status 401": ("refused", show(SORRY, 401), {}),
    "back to the first step": ("refused", go("login"), {"login": show(FIRST_STEP), "second": show(FORM % PASSWORD)}),
    "an application's error": ("refused", show("{}"), {"login": application("note.append('Incorrect password')")}),
    "beside a request that fails": ("refused", show(f"{LOGIN}<script>fetch('ad')</script>"), {"ad": show("", 500)}),
    "an error in unknown words": ("unconfirmed", go("oops"), {"oops": show(SORRY)}),
    "an error that has taken the form's place": (
        "unconfirmed",
        go("login"),
        {"members": {"login": show(f"<p class=error>{SORRY}")}},
    ),
    "one that is not marked as such": (
        "unconfirmed",
        go("login"),
        {"members": {"login": show("We could not verify those details.")}},
    ),
    "one that only leads back": (
        "unconfirmed",
        go("login"),
        {"members": {"login": show(f"{SORRY} <a href='javascript:history.back()'>Yn ôl</a>")}},
    ),
    "a bill in red": ("signed_in", go("home"), {"members": {"home": show(f"{SIGN_OUT}<p class=text-danger>-12 €")}}),
    "a push, beside a way out": ("elsewhere", go("x"), {"x": show(f"Open the Acme app and tap 42. {SIGN_OUT}")}),
    "the form with an outage": ("unconfirmed", show(f"<p>Sign-in is temporarily unavailable.</p>{LOGIN}"), {}),
    "the form with a stale session": ("unconfirmed", show(f"<p>Your session has expired.</p>{LOGIN}"), {}),
    "two forms in unknown words": (
        "two forms",
        None,
        {"login": show(WELSH_FORM % ("/newydd", "Creu cyfrif") + WELSH_FORM % ("/mewn", "Mewngofnodi"))},
    ),
    "an application that goes blank": ("unconfirmed", show("{}"), {"login": application("form.remove()")}),
    "a locked account": ("unconfirmed", go("x"), {"x": show(f"<h1>Account locked</h1>{SIGN_OUT}{FOOTER}")}),
    "an error with a way out": ("unconfirmed", go("x"), {"x": show(f"{SORRY} <a href=login>Eto</a> {SIGN_OUT}")}),
    "a name in the wrong field": (
        "unconfirmed",
        show(WRONG),
        {"login": show(FORM % f"<input name=q7>{NAME}{PASSWORD}")},
    ),
    "an expired password": ("new password", show(f"Your password has expired{NEW_PASSWORD}{SIGN_OUT}{FOOTER}"), {}),
    "a code in a password's field": ("further secret", show(TOKEN), {}),
    "503 before": ("had an error", None, {"login": show("<h1>Zut</h1>", 503)}),
    "503 after": ("had an error", go("home"), {"home": show(SIGN_OUT, 503)}),
    "a rate limit": ("too many", show("{}", 429), {"login": application("")}),
    "a page that strangers do not get": ("signed_in", go("home"), {"members": {"home": show("Croeso")}}),
    "a form that no longer comes": ("signed_in", show("Diolch"), {"members": {"login": show("Croeso")}}),
    "a login in sessionStorage": (
        "signed_in",
        show("{}"),
        {
            "login": lambda request: application(
                "sessionStorage[location] = 1; form.replaceWith('Croeso') };"
                "if (sessionStorage[location]) { document.forms[0].replaceWith('Croeso')"
            )(request)
        },
    ),
}


@pytest.fixture(scope="module")
def browser(portal, running_site, tmp_path_factory):
    allowed, folder = running_site.allow_private.split(","), tmp_path_factory.mktemp("verdicts")
    config = Config(folder, os.environ.get("HANDOVER_CHROMIUM", ""), allow_private=allowed)

    async def start():
        await (driver := Driver(set())).start()
        browser = await launch(Headless, config, driver)
        browser.network.proxy.use(Dialer.under(config, Policy()))
        await browser.playwright.close()
        await driver.stop()
        return browser

    yield (browser := portal.call(start))
    portal.call(browser.close)


@pytest.fixture(autouse=True)
def _less_patience(monkeypatch):
    """None of these pages waits before it moves on."""
    monkeypatch.setattr("handover.host.verdict.witness.QUIET_IF_STUCK", 0.4)


async def sign_in(browser, site, login, **more):
    await browser.tabs.replace(await browser.tabs.front())
    sealed = SealedBrowser(browser, lease := Lease("spc_1"), Unobserved(), lambda: lease)
    await sealed.visit(login.url)
    return sealed, await Typist(sealed).go_on(Typing([site.origin], "ada", "quince marmalade", **more))


@pytest.mark.parametrize("case", CASES)
async def test_the_verdict(browser, site, case):
    expected, answer, pages = CASES[case]
    _, (outcome, why) = await sign_in(browser, site, login := Scripted(site, answer, **pages))
    assert outcome == expected or (outcome == "needs_person" and expected in why), (outcome, why)
    assert len(login.passwords) == (1 if answer else 0) and len(list(browser.tabs)) == 1


async def test_an_ordinary_sign_in_loads_no_page_twice(browser, site):
    login = Scripted(site, go("home"), members={"home": show(SIGN_OUT)})
    assert (await sign_in(browser, site, login))[1].outcome == "signed_in" and login.loads == ["login", "home"]


async def test_a_checks_sign_is_evidence(browser, site):
    login = Scripted(site, go("hall"), hall=show("Croeso"))
    assert (await sign_in(browser, site, login, check_sign={"text": "croeso"}))[1].outcome == "signed_in"


async def test_a_form_is_filled_in_again_only_until_the_person_is_past_it(browser, site):
    captcha, asking_again = FORM % f"{NAME}{PASSWORD}<input name=captcha>", FORM % PASSWORD
    login = Scripted(site, None, login=show(captcha), home=show(SIGN_OUT), settings=show(asking_again))
    sealed, _ = await sign_in(browser, site, login)
    await (refiller := Refiller(sealed, Typist(sealed), Typing([site.origin], "ada", "quince marmalade"))).begin()
    is_empty = []
    for page in ("login?again", "home", "settings"):
        await sealed.visit(url := login.url.replace("login", page))
        tab = await browser.tabs.front()
        await browser.pipe.changes.until(lambda: tab.url == url and not tab.incomplete, 30)  # noqa: B023
        await refiller.refill_if_due()
        is_empty.append((await sealed.witness.look()).page.lacks_password)
    assert is_empty == [False, False, True]

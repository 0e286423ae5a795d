"""Each kind of sign-in form, and of what only looks like one, in one sealed browser."""

import pytest

from handover.host.forms.page import look
from handover.protocol import words
from tests.support.typists import NAME, PASSWORD, typists_desk

WHO, SECRET = "<label>Email <input name=who></label>", "<label>Password <input name=secret type=password></label>"
GO = "<button name=go>Sign in</button>"
BOTH = {"who": NAME, "secret": PASSWORD}
JOIN = "<input name=mail type=email><input name=pw type=password>"
BOX = "<input maxlength=1 size=1>"
HIDINGS = [
    'style="position:absolute;left:-999px"',
    'style="position:absolute;left:9999px"',
    'style="height:0;overflow:hidden"',
    'style="position:absolute;clip:rect(0 0 0 0)"',
    'style="clip-path:inset(50%)"',
    'style="opacity:.01"',
    'style="filter:opacity(0)"',
    'style="transform:scale(0)"',
    'style="position:absolute;z-index:-1;top:0"',
    "aria-hidden=true",
    "inert",
]


def form(*parts):
    return f"<form method=post>{''.join(parts)}</form>"


@pytest.fixture(scope="module")
def desk(portal, running_site):
    with portal.wrap_async_context_manager(typists_desk(running_site)) as desk:
        yield desk


def sent(attempt):
    """What was typed in each field, if the button called `go` was the last to be pressed."""
    assert attempt.is_sent and [each["name"] for each in attempt.pressed][-1:] == ["go"], attempt
    return {field["name"]: field["value"] for field in attempt.typed}


async def seen(desk, html):
    await desk.show(html)
    return await look(desk.sealed.browser)


SIGN_INS = {
    "an account before the name": form("<label>Account <input name=account></label>", WHO, SECRET, GO),
    "a company after the name": form(WHO, "<label>Company <input name=firm></label>", SECRET, GO),
    "a name that is called a code": form("Codice utente <input name=who>", SECRET, "<button name=go>Accedi</button>"),
    "a password that is called a code": form(WHO, "Access code <input name=secret type=password>", GO),
    "a card's number as the name": form("Card number <input name=who> Description <input name=x>", SECRET, GO),
    "a masked name": form("<label>User ID <input name=who type=password></label>", SECRET, GO),
    "new-password against autofill": form(WHO, "<input name=secret type=password autocomplete=new-password>", GO),
    "a registration first": form(JOIN, "<button>Registrieren</button>") + form(WHO, SECRET, GO),
    "a registration in the same form": form(JOIN, "<button>Üye ol</button>", WHO, SECRET, GO),
    "a registration and no form": f"<p>{JOIN}<button>新規登録</button><p>{WHO}{SECRET}<button name=go>ログイン</button>",
    "a CAPTCHA in the other form": form(JOIN, "<input name=captcha><button>Join</button>") + form(WHO, SECRET, GO),
    "a provider first": form("<button>Mit Google anmelden</button>", WHO, SECRET, "<button name=go>Los</button>"),
    "a provider after the fields": form(WHO, SECRET, "<button>Sign in with Acme</button>", GO),
    "a link as the button": form(WHO, SECRET, "<a href=/lost>Забыли пароль?</a><a href=# name=go>Войти</a>"),
    "a language without words": form("<input name=who><input name=secret type=password><button name=go>Ingia</button>"),
    "a trap that says so": form(WHO, "<label>Leave this empty <input name=email></label>", SECRET, GO),
    "a trap's label beside a field with none": form(
        '<p style="position:absolute;left:-999px">Leave this blank <input name=url></p><input name=who>', SECRET, GO
    ),
    "a name under a picture": '<div style="position:absolute;width:100%;height:40px"></div>'
    + form(WHO, "<p>", SECRET, "<p><br>Domain <input name=x>", GO),
    "a page hidden from assistive software": f"<main aria-hidden=true>{form(WHO, SECRET, GO)}</main>",
}


@pytest.mark.parametrize("kind", SIGN_INS)
async def test_the_name_and_the_password_go_where_they_belong(desk, kind):
    assert sent(await desk.attempt(SIGN_INS[kind])) == BOTH


@pytest.mark.parametrize("hiding", HIDINGS)
async def test_a_trap_is_left_empty(desk, hiding):
    traps = f"<div {hiding}><input name=username autocomplete=username><input name=password type=password></div>"
    html = form('<div style="height:60px;background:white"></div>', WHO, traps, SECRET, GO)
    assert sent(await desk.attempt(html)) == BOTH


async def test_a_first_step_may_be_only_a_members_number(desk):
    html = form("<label>Mitgliedsnummer <input name=who></label><button name=go>Weiter</button>")
    assert sent(await desk.attempt(html)) == {"who": NAME}


async def test_further_fields_are_found_by_their_labels_as_people_type_them(desk):
    company = "<table><tr><td>Numéro de SOCIÉTÉ : *<td><input name=a required></table>"
    realm = "<label>Your realm <select name=b><option>Local<option value=ad>Active Directory</select></label>"
    html = form(company, WHO, SECRET, realm, "<input name=branchPin type=password>", GO)
    fields = {"numero de societe": "77", "Realm": "active directory", "branch-pin": "1234"}
    assert sent(await desk.attempt(html, fields=fields)) == BOTH | {"a": "77", "b": "ad", "branchPin": "1234"}
    assert (await seen(desk, form(company, WHO, SECRET, GO))).obstacle == "other_field"


async def test_a_first_step_may_be_only_a_further_field(desk):
    html = form("<label>Workspace <input name=a></label><button name=go>Continue</button>")
    assert sent(await desk.attempt(html, fields={"workspace": "acme"})) == {"a": "acme"}
    assert "username" not in (await seen(desk, html)).asks_for


NOT_SIGN_INS = {
    "another service's, once signed in": "<a href=/logout>Sign out</a>" + form(WHO, SECRET, "<button>Connect</button>"),
    "a registration": form(WHO, SECRET, "<button>Zarejestruj się</button>"),
    "a registration by its heading": "<h1>Crea tu cuenta</h1>" + form(WHO, SECRET, "<button>Continuar</button>"),
    "a registration by its fields": form("<input autocomplete=given-name>", WHO, SECRET, "<button>Ingia</button>"),
    "a registration that offers a sign-in": f"{WHO}{SECRET}<button>Join</button><p>Already a member? {GO}</p>",
    "new-password": form(WHO, "<input type=password autocomplete=new-password><button>Continue</button>"),
    "a new password": form("<label>New password <input type=password></label><button>Save and sign in</button>"),
    "a change of password": form(SECRET, "<label>Nieuw wachtwoord <input type=password></label>", GO),
    "a card's code": form("<input name=number><input name=cvv type=password><button>Continue</button>"),
    "a card's code by its label": form("<label>Cryptogramme <input type=password></label><button>Valider</button>"),
    "a card's code that is just a code": form("Card number <input> Security code <input type=password>", "<button>OK"),
    "another secret": form("<label>API key <input type=password></label><button>Submit</button>"),
    "a newsletter": form("<input type=email><button>Subscribe</button>"),
    "a newsletter that says sign in": form("Unser Newsletter <input type=email><button>Anmelden</button>"),
}


@pytest.mark.parametrize("kind", NOT_SIGN_INS)
async def test_nothing_goes_into_what_only_looks_like_a_sign_in(desk, kind):
    assert (await seen(desk, NOT_SIGN_INS[kind])).asks_for == []


@pytest.mark.parametrize(
    ("html", "source"),
    [
        ("<input name=mfacode>", ""),
        ("<label>One-time password <input type=password name=password></label>", ""),
        ("<p>Open your authenticator app.</p><input type=password name=x maxlength=6>", "authenticator"),
        ("<p>Wir haben Ihnen einen Code gesendet.</p><input name=x>", "sent"),
        (f"<p>We sent a code to your phone.</p>{BOX * 6}<a href=/app>Use an authenticator</a>", "sent"),
        ("<label>セキュリティコード <input name=x></label>", ""),
        ("<label>验证码 <input name=x></label>", ""),
    ],
)
async def test_a_code_is_told_by_any_name_and_so_is_where_it_comes_from(desk, html, source):
    page = await seen(desk, form(html, "<button>OK</button>"))
    assert (page.asks_for, page.code_source) == (["code"], source)


async def test_a_code_that_only_some_users_have_is_left_out_without_an_authenticator(desk):
    html = form(WHO, "<input name=secret type=password required><input name=otp>", GO)
    assert sent(await desk.attempt(html)) == BOTH
    assert (await desk.attempt(html, has_authenticator=True)).outcome == "needs_code"


async def test_a_page_may_wait_for_a_link(desk):
    assert (await seen(desk, "<p>Te hemos enviado un enlace.")).waits_for_link


@pytest.mark.parametrize(
    "html",
    [
        f"<p>Enter the 1st, 3rd, 4th and 8th characters of your password.</p>{BOX * 4}",
        "<input type=password maxlength=1>" * 3,
        f"{BOX * 2}<input maxlength=1 disabled>{BOX * 3}",
        "<label>The 2nd and 5th letters of your password <input type=password></label>",
    ],
)
async def test_certain_letters_of_a_password_are_neither_a_code_nor_the_password(desk, html):
    page = await seen(desk, form(html, GO))
    assert (page.asks_for, page.obstacle) == ([], "letters")


@pytest.mark.parametrize(
    ("declining", "pressed"), [("<button name=least>Nur notwendige</button>", ["least", "go"]), ("", ["go"])]
)
async def test_a_modal_banner_is_declined_or_put_aside_and_never_accepted(desk, declining, pressed):
    banner = f"<dialog id=ask>Wir nutzen Cookies. <button name=all>Alle akzeptieren</button>{declining}</dialog>"
    script = "<script nonce=own>ask.showModal(); ask.onclick = () => ask.close()</script>"
    attempt = await desk.attempt(form(WHO, SECRET, GO) + banner + script)
    assert sent(attempt) == BOTH and [each["name"] for each in attempt.pressed] == pressed


async def test_a_page_reads_words_as_python_does(desk):
    text = "GİRİŞ ışık HASŁO Straße ﾊﾟｽﾜｰﾄﾞID cardNumber_2 비밀번호 Войти, ещё كلمة"
    await desk.show(form(f"<label>{text} <input name=a></label>", WHO, SECRET, GO))
    assert "fields" in (await look(desk.sealed.browser, [words.plain(text)])).asks_for

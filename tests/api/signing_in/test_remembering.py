"""“Remember this password”, through the whole product. tests/hosts/test_sent_forms.py has the kinds of form."""

from handover.actions.signing_in import credentials
from tests.support.cast import ok
from tests.support.clients.viewer import Remote
from tests.support.sites.sign_ins import CYAN, GREEN, YELLOW
from tests.support.sites.site import HEAD

NAME, COMPANY = "<label>User name <input name=user {}></label>", "<label>Company: <input name=company></label>"
PASSWORD = "<label>Password <input name=password type=password {}></label>"
SIGN_OUT = "<a href=/logout>Sign out</a>"


def leading_to(site, html):
    return site.serve("", status=303, Location=site.page(html), Set_Cookie="session=0123456789abcdef0123")


def remembered(cast, site, fields, keys, *, ending=SIGN_OUT, then=lambda hands: None):
    """A person types the keys in the site's form, which leads to this ending. Gives their conversation's page."""
    end = leading_to(site, f"<body style=background:lime>{ending}")
    form = f"{HEAD}<body style=background:yellow><form method=post action={end}>{fields}<button>Sign in</button>"
    cast.trust(site.origin)
    (space := cast.open_space()).visit(site.serve(form))
    question = space.hand_off(sealed=True)
    ok(cast.owner.press(space, "remember"), 204)
    with Remote(cast.owner, space) as hands:
        hands.until_colour(900, 600, YELLOW)
        keys(hands)
        hands.press("Enter")
        hands.until_colour(900, 600, GREEN)
        then(hands)
    ok(cast.owner.answer(question))
    return cast.owner.page(f"/conversations/{space.conversation}").text


def stored(cast):
    return [(each.username, credentials.secrets_of(each)) for each in cast.team.credentials.all()]


def test_a_name_that_is_corrected_after_the_password_is_stored_with_its_company(cast, site):
    def keys(hands):
        hands.type("billin", "acme", "open sesame")
        hands.click(200, 18)
        hands.press("End")
        hands.type("g")

    page = remembered(cast, site, NAME.format("autofocus") + COMPANY + PASSWORD.format(""), keys)
    assert stored(cast) == [("billing", {"password": "open sesame", "fields": {"Company": "acme"}})]
    assert "is stored as the credential localhost" in page


def test_a_password_that_the_site_has_just_refused_is_not_stored_and_the_person_is_told(cast, site):
    fields, refusal = NAME.format("autofocus") + PASSWORD.format(""), "Wrong user name or password. <a href=/>Back</a>"
    page = remembered(cast, site, fields, lambda hands: hands.type("billing", "last year’s"), ending=refusal)
    assert stored(cast) == [] and "The password was not stored. The site did not accept" in page


def test_nor_is_it_if_the_person_then_gets_in_another_way(cast, site):
    inside = leading_to(site, f"<body style=background:cyan>{SIGN_OUT}")
    refusal = f"Wrong password. <a href=#help autofocus>Help</a> <a href={inside}>Use a passkey</a>"

    def get_in(hands):
        hands.press("Tab")
        hands.sync()
        hands.press("Enter")
        hands.until_colour(900, 600, CYAN)

    fields = NAME.format("value=billing") + PASSWORD.format("autofocus")
    page = remembered(cast, site, fields, lambda hands: hands.type("last year’s"), ending=refusal, then=get_in)
    assert stored(cast) == [] and "went on in another way" in page


def test_after_a_forced_change_the_new_password_is_stored(cast, site):
    inside = leading_to(site, f"<body style=background:cyan>{SIGN_OUT}")
    change = f"""Your password has expired. <form method=post action={inside}><input type=password autofocus
        autocomplete=new-password><input type=password autocomplete=new-password><button>Save</button></form>"""

    def choose(hands):
        hands.type("this year’s", "this year’s")
        hands.press("Enter")
        hands.until_colour(900, 600, CYAN)

    fields = NAME.format("value=billing") + PASSWORD.format("autofocus")
    remembered(cast, site, fields, lambda hands: hands.type("last year’s"), ending=change, then=choose)
    assert stored(cast) == [("billing", {"password": "this year’s"})]

"""What a verdict does to a credential, over several runs. tests/hosts/test_verdicts.py has the kinds of page."""

import threading

from handover.host.verdict.looks import digest
from handover.models import Question
from tests.api.signing_in.test_sign_in import at, stored, trail, why
from tests.support.cast import ok, refused
from tests.support.clients.viewer import Remote
from tests.support.sites.sign_ins import GREEN, YELLOW, SignInSite
from tests.support.sites.verdicts import Scripted, go, show
from tests.support.waiting import becomes


def status(cast):
    return ok(cast.agent.get("/credentials"))["results"][0]["status"]


def run(space, login):
    space.post("take-over")
    space.visit(login.url)
    return space.sign_in()


def test_a_wrong_password_arrives_once_in_three_runs_though_the_site_gives_a_cookie(cast, space, site):
    login = Scripted(site, show('Mae’n ddrwg gennym. <a href="login">Eto</a>'))
    credential = cast.add_credential(site.origin, password="last year’s")
    first = run(space, login)
    assert "nothing shows" in why(first)
    refused(cast.owner.answer(first), 409, "not_carried_over")
    ok(cast.owner.answer(first))  # Done alone does not say that it worked.
    assert all("nobody has said" in why(run(space, login)) for _ in range(2))
    assert login.passwords == ["last year’s"] and status(cast) == "unconfirmed"
    assert "It worked" in cast.owner.page(credential.get_absolute_url()).text
    assert cast.owner.submit(credential.get_absolute_url(), do="confirm").status_code == 302
    credential.refresh_from_db()
    assert (credential.status, credential.confirmed_looks) == ("ready", [])


def test_a_person_says_that_it_worked_and_that_page_is_known_from_then_on(cast, space, site):
    login = Scripted(site, go("hall"), hall=show("<h1>Croeso</h1><h2>quince marmalade</h2><a href=bills>Biliau</a>"))
    credential = cast.add_credential(site.origin, password="quince marmalade")
    question = run(space, login)
    assert "nothing shows" in why(question) and status(cast) == "unconfirmed"
    assert "It worked" in cast.owner.page(f"/conversations/{space.conversation}").text
    ok(cast.owner.press(space, "it-worked"), 204)
    assert Question.objects.get(pk=question["id"]).status == "done" and "Croeso" in space.text()
    credential.refresh_from_db()
    [look] = credential.confirmed_looks
    assert digest("Croeso") in look["marks"] and digest("quince marmalade") not in look["marks"]
    assert trail(cast, "credential.confirmed").count() == 1 and run(space, login)["status"] == "done"


def test_a_wrong_authenticators_key_is_tried_once_and_a_new_one_mends_it(cast, site):
    credential = stored(cast, login := SignInSite(site, code="one box"), authenticator="A" * 32)
    space = at(cast, login)
    assert "authenticator’s code" in why(space.sign_in())
    ok(space.post("take-over"))
    assert "refused before" in why(space.sign_in()) and len(login.codes) == 1
    ok(space.post("take-over"))
    fields = {"name": "portal", "origins": site.origin, "username": "ada", "agents": cast.agent.row.pk}
    cast.owner.submit(credential.get_absolute_url(), do="save", authenticator=login.totp.secret, **fields)
    assert status(cast) == "ready"


def test_an_attempt_that_is_interrupted_after_the_password_went_is_not_repeated(cast, space, site):
    over = threading.Event()
    login = Scripted(site, lambda _: over.wait(60))
    cast.add_credential(site.origin, password="last year’s")
    space.visit(login.url)
    try:
        ok(space.post("sign-in"))
        becomes(lambda: len(login.passwords), 1)
        assert status(cast) == "ready"
        assert "nobody has said" in why(run(space, login)) and len(login.passwords) == 1
    finally:
        over.set()


def test_a_person_gets_the_form_filled_in_again_after_each_captcha(cast, site):
    class Wary(SignInSite):
        def _check(self, request, form):
            if form and "captcha" not in form:
                self.form, form = "captcha", {}
            super()._check(request, form)

    stored(cast, login := Wary(site, extra="<script>oninput = ({target}) => tell(target.name)</script>"))
    question = (space := at(cast, login)).sign_in()
    assert "CAPTCHA" in why(question) and status(cast) == "unconfirmed"
    with Remote(cast.owner, space) as hands:
        for fillings, word in [(2, "weird"), (3, "word")]:
            becomes(lambda: len(site.heard("secret")), fillings)
            hands.until_colour(900, 600, YELLOW)
            hands.press("Tab")
            hands.type(word)
            hands.press("Enter")
        hands.until_colour(900, 600, GREEN)
    ok(cast.owner.answer(question))
    assert login.passwords == [login.password] * 2 and status(cast) == "ready"

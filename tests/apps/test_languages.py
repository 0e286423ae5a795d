"""A stored credential in applications that do not speak English, with a right password and with a wrong one."""

from handover.models import Question
from tests.apps.applications import PASSWORD, USER
from tests.apps.conftest import PORT
from tests.apps.debian import DokuWiki, Dovecot, MariaDb, PhpMyAdmin, Roundcube
from tests.support.cast import ok

WRONG = "last year’s password"


def signs_in_only_with_the_right_password(cast, application, *, asking, inside):
    """`asking` is some text of its sign-in page, and `inside` some that it shows only to its user."""

    def run():
        space = cast.open_space()
        space.visit(application.url)
        space.tool("wait_for", text=asking)
        question = space.sign_in()
        return space, question["status"], Question.objects.get(pk=question["id"]).obstacle

    def status_of_credential():
        return [each["status"] for each in ok(cast.agent.get("/credentials"))["results"]]

    wrong = cast.add_credential(application.url, username=USER, password=WRONG)
    for _ in range(2):
        space, status, why = run()
        assert (status, status_of_credential(), application.times_sent(WRONG)) == ("pending", ["refused"], 1), why
        ok(space.post("take-over"))
        ok(space.post("complete"))
    wrong.delete()

    cast.add_credential(application.url, username=USER, password=PASSWORD)
    space, status, why = run()
    assert (status, status_of_credential(), application.times_sent(PASSWORD)) == ("done", ["ready"], 1), why
    space.visit(application.url)
    space.tool("wait_for", text=inside)


def test_roundcube_in_german(cast, tmp_path):
    with Dovecot(tmp_path / "mail") as mail, Roundcube(tmp_path / "web", PORT, mail, language="de_DE") as roundcube:
        signs_in_only_with_the_right_password(cast, roundcube, asking="Anmelden", inside="Posteingang")


def test_dokuwiki_in_japanese(cast, tmp_path):
    with DokuWiki(tmp_path, PORT, language="ja") as wiki:
        signs_in_only_with_the_right_password(cast, wiki, asking="パスワード", inside="Ada Lovelace")


def test_phpmyadmin_in_russian(cast, tmp_path):
    with MariaDb(tmp_path / "database") as database, PhpMyAdmin(tmp_path / "web", PORT, database) as admin:
        signs_in_only_with_the_right_password(cast, admin, asking="Пароль", inside="ledger")

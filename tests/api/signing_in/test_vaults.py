"""Passwords in a real `pass` store, and sites on plain http. test_vault_commands.py is about running the command."""

import pytest
from django.core.management import CommandError
from django.db import transaction
from django.utils import timezone

from handover.actions.signing_in import credentials, remembering, vault_use
from handover.models import Team
from handover.protocol.errors import Problem
from handover.protocol.sealing import Remembered
from handover.protocol.vaults import parse_vaults
from handover.usecases.signing_in import vaults
from tests.api.signing_in.test_credentials import PASSWORD, add, form, send
from tests.api.signing_in.test_sign_in import at, trail, why
from tests.support.cast import ok
from tests.support.credentials import NEW, VAULT_TEAM, VAULTS, addcredential, password_store
from tests.support.sites.sign_ins import KEY, SignInSite
from tests.support.waiting import awaited

FROM_THE_VAULT = {"password": "", "vault": "office", "reference": "sites/bank"}


@pytest.fixture(scope="module")
def put():
    with password_store() as put:
        yield put


@pytest.fixture
def keepers(cast, settings):
    """A cast whose team has the vault."""
    settings.VAULTS, name = parse_vaults(VAULTS), cast.team.name
    Team.objects.filter(pk=cast.team.pk).update(name=VAULT_TEAM)
    cast.team.refresh_from_db()
    yield cast
    Team.objects.filter(pk=cast.team.pk).update(name=name)


def status(cast):
    return cast.team.credentials.get().status


def test_an_intranet_is_signed_in_to_with_whatever_the_vault_has_now(keepers, put, site):
    login = SignInSite(site, origin=site.other.replace("127.0.0.1", "intranet.test"))
    options = ["--origin", login.origin, "--allow-http", "--agent", "agent", "--username", "ada"]
    addcredential(keepers, *options, "--vault", "Office:-c my site")
    space = at(keepers, login)

    def sign_in():
        space.post("take-over")
        return space.sign_in()

    assert "“office” is locked, has no such entry, or failed" in why(sign_in())
    assert (status(keepers), login.passwords) == ("ready", [])

    put("-c my site", "last year’s\nuser: ada\n")
    why(sign_in())
    why(sign_in())
    assert (status(keepers), login.passwords) == ("refused", ["last year’s"])

    ok(space.post("take-over"))
    put("-c my site", f"{login.password}\n")
    assert sign_in()["status"] == "done" and "Welcome" in space.text()
    assert (status(keepers), login.passwords) == ("ready", ["last year’s", login.password])
    assert keepers.server.stores(login.marker, skipping=()) == keepers.server.stores("last year", skipping=()) == []


@pytest.mark.no_browser
@pytest.mark.both_databases
def test_a_change_is_noticed_while_a_sign_in_waits(keepers, put):
    addcredential(keepers, *NEW, "--vault", "office:waited for")
    keepers.team.credentials.update(refused_at=timezone.now())
    assert keepers.team.credentials.get() not in vault_use.holding_up_sign_ins()
    assert "refused before" in why(keepers.open_space().sign_in(credential="portal"))
    put("waited for", "new")
    awaited(vaults.mend_for_waiting_sign_ins())
    assert trail(keepers, vault_use.MENDED).count() == 1


@pytest.mark.no_browser
@pytest.mark.both_databases
def test_a_vault_whose_password_keeps_changing_cannot_lock_the_account(keepers):
    addcredential(keepers, *NEW, "--vault", "office:changing")
    seen = []
    for password in ("first", "second", "third", "fourth"):
        keepers.team.credentials.update(refused_at=timezone.now())
        vault_use.mend_if_changed(credential=keepers.team.credentials.get(), password=password)
        seen.append(status(keepers))
    assert seen == ["ready", "ready", "ready", "refused"]
    addcredential(keepers, "--replace")
    assert status(keepers) == "ready"


@pytest.mark.no_browser
def test_only_an_admin_of_a_listed_team_can_use_a_vault(keepers, settings):
    page = f"/credentials?team={keepers.team.pk}"
    assert "from a vault" in keepers.admin.page(page).text and "from a vault" not in keepers.teammate.page(page).text
    assert add(keepers, keepers.teammate, **FROM_THE_VAULT).status_code == 403
    assert "not both" in add(keepers, keepers.admin, **FROM_THE_VAULT | {"password": "x"}).text
    assert add(keepers, keepers.teammate).status_code == 302
    path, pointed = keepers.team.credentials.get().get_absolute_url(), form(keepers, **FROM_THE_VAULT)
    assert send(keepers.teammate, path, do="save", **pointed).status_code == 403
    assert send(keepers.admin, path, do="save", **pointed).status_code == 302
    credential = keepers.team.credentials.get()
    assert "password" not in credentials.secrets_of(credential)
    assert send(keepers.teammate, path, do="save", **pointed | {"origins": "mine.example"}).status_code == 403
    assert "Give the password" in send(keepers.admin, path, do="save", **pointed | {"vault": "", "reference": ""}).text

    for entry, stdin, said in [
        ("other:a", "", "team's vaults: office"),
        ("office", "", "which entry"),
        ("office:a", f"{PASSWORD}\n{KEY}", "one line"),
    ]:
        with pytest.raises(CommandError, match=said):
            addcredential(keepers, *NEW, "--vault", entry, stdin=stdin)
    Team.objects.filter(pk=keepers.team.pk).update(name="Former keepers")
    assert "is kept for a team" in keepers.admin.submit("/team", do="create", name=VAULT_TEAM.upper()).text
    credential.team.refresh_from_db()
    with pytest.raises(Problem, match="no longer has the vault"):
        vault_use.vault_of(credential)
    keepers.team.refresh_from_db()
    with pytest.raises(CommandError, match="names no vault for Former keepers"):
        addcredential(keepers, *NEW, "--vault", "office:a")
    addcredential(keepers, "--replace", name="bank", stdin=PASSWORD)
    assert not keepers.team.credentials.get().vault


@pytest.mark.no_browser
def test_remembering_leaves_a_vaults_password_there_and_needs_an_admin_for_plain_http(keepers):
    def remember(origin):
        with transaction.atomic():
            sent = Remembered(
                site="wiki", origins=[origin], username="ada", password=PASSWORD, fields={}, lent_sites=[]
            )
            return remembering.store(operator, keepers.agent.row, sent)

    operator = keepers.teammate.row
    addcredential(keepers, *NEW, "--vault", "office:sites/bank")
    keepers.team.credentials.update(refused_at=timezone.now())
    with pytest.raises(Problem, match="Change it there"):
        remember("https://bank.example")
    with pytest.raises(Problem, match="A team admin can allow"):
        remember("http://wiki.example")
    send(keepers.admin, f"/credentials?team={keepers.team.pk}", do="allow-http", origins="http://wiki.example")
    assert remember("http://wiki.example").origins == ["http://wiki.example"]

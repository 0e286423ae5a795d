"""Reading HANDOVER_VAULTS, and running a vault's command."""

import psutil
import pytest
from django.core.exceptions import ImproperlyConfigured

from egosite import doctor, environment
from handover.infra.vaults import read_password
from handover.protocol import limits
from handover.protocol.errors import Problem
from handover.protocol.vaults import Vault, parse_vaults
from tests.support.servers.server import alive
from tests.support.waiting import awaited, eventually


def read(script, reference="entry"):
    return awaited(read_password(Vault("office", ["A"], ["sh", "-c", script, "--"], {"OWN": "mine"}), reference))


def test_the_setting_as_people_write_it():
    text = """ Office @ Ada's team, "Acme, Inc." = STORE=/a=b pass show -- ;\r\n two@Bo's=sh -c 'a; b'\n"""
    assert list(parse_vaults(text).values()) == [
        Vault("office", ["Ada's team", "Acme, Inc."], ["pass", "show", "--"], {"STORE": "/a=b"}),
        Vault("two", ["Bo's"], ["sh", "-c", "a; b"], {}),
    ]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("office=TOKEN=s3cret op read", "its teams"),
        ("TOKEN=s3cret op read", "its teams"),
        ("office@A=TOKEN=s3cret", "office has no command"),
        ("office@A=TOKEN='s3cret op", "not closed"),
        ("office@A=a;OFFICE@B=b", "Two vaults"),
    ],
)
def test_a_bad_setting_is_named_and_not_quoted(monkeypatch, text, said):
    monkeypatch.setenv("HANDOVER_VAULTS", text)
    with pytest.raises(ImproperlyConfigured, match=f"HANDOVER_VAULTS: .*{said}") as refusal:
        environment.vaults("HANDOVER_VAULTS")
    assert "s3cret" not in str(refusal.value)


def test_the_doctor_looks_for_each_program(settings, tables):
    settings.VAULTS = parse_vaults("here@Nobody=A=1 cat;gone@Nobody=no-such-program")
    checks = {check.name: check for check in doctor.checks()}
    assert checks["Vault here"].run().endswith("/cat, for Nobody (no such team yet)")
    with pytest.raises(RuntimeError, match="no program no-such-program"):
        checks["Vault gone"].run()


def test_the_command_gets_one_argument_and_none_of_the_servers_settings(monkeypatch):
    reference = "-c a b; $(echo no) * 'é\""
    assert read('printf " %s %s \\r\\nnotes" $# "$1"', reference) == f" 1 {reference} "
    monkeypatch.setenv("HANDOVER_SECRET_KEY", "s3cret")
    monkeypatch.setenv("DATABASE_URL", "s3cret")
    assert read('echo "$OWN $HANDOVER_SECRET_KEY$DATABASE_URL"') == "mine "
    with pytest.raises(Problem, match="for an option"):
        awaited(read_password(Vault("office", ["A"], ["echo"], {}), "--version"))


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("echo s3cret; echo s3cret >&2; exit 3", "exit status 3"),
        ("exec no-such-program", "could not be started"),
        ("echo; echo s3cret", "printed nothing"),
        ("yes s3cret", "more than 64 KiB"),
        ("printf 's3cret\\377'", "not UTF-8"),
        ("printf 's3cret\\t'", "control character"),
        ("printf 's3cret%01000d' 1", "1,000 characters"),
    ],
)
def test_a_failure_is_explained_without_what_was_printed(capfd, script, said):
    with pytest.raises(Problem, match=said) as failure:
        read(script)
    assert "s3cret" not in failure.value.cause + "".join(capfd.readouterr())


def test_a_command_that_hangs_is_ended(monkeypatch):
    monkeypatch.setattr(limits, "VAULT_SECONDS", 0.2)
    before = set(psutil.Process().children())
    with pytest.raises(Problem, match="did not answer"):
        read("sleep 600")
    eventually(lambda: not alive(set(psutil.Process().children()) - before))

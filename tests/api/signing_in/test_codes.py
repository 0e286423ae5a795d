"""Codes and links that a site sends: from a mailbox, from a post to the code address, and from a person."""

import httpx
import pytest

from handover.actions.signing_in import code_sources
from handover.actions.signing_in.credential_details import CodeDetails
from handover.models import Question
from handover.protocol import limits
from tests.support.cast import NO_TLS, ok, refused, refused_on_page
from tests.support.servers.dovecot import Dovecot
from tests.support.sites import allauth_site
from tests.support.sites.sign_ins import SignInSite
from tests.support.waiting import eventually

PHONE = "+14155550132"


def code_address(cast, credential):
    return cast.server.url + code_sources.path_of(credential.codes)


def post(address, **body):
    return httpx.post(address, verify=NO_TLS, timeout=60, **body)


def texting(site, cast, shape="texted"):
    """A site that sends a new code for each right password, its credential, and the code address."""
    login = SignInSite(site, code=shape, sends_codes=True)
    credential = cast.add_credential(site.origin, password=login.password, codes=CodeDetails(["(415) 555-0132"]))
    return login, code_address(cast, credential)


def text(address, words, sender=PHONE):
    assert post(address, json={"from": sender, "text": words}).status_code == 204


def send_code(person, question, code):
    return person.submit(f"/questions/{question['id']}/code", code=code)


@pytest.fixture
def dovecot(running_site):
    with Dovecot(running_site.spare_ports[0]) as dovecot:
        yield dovecot


def test_allauth_signs_in_by_a_code_and_by_a_link_from_a_real_mailbox(cast, site, dovecot):
    user = allauth_site.USER
    mailbox = CodeDetails(["portal.example"], dovecot.address, user, dovecot.password)
    dovecot.deliver(user, f"From: {allauth_site.SENDER}\r\n\r\nYour code is BCDF-GHJK".encode())
    with allauth_site.running(site.spare_ports[1], dovecot) as origin:
        cast.add_credential(origin, username=user, codes=mailbox)
        for path in ("/", "/reports"):
            (space := cast.open_space(f"space {len(path)}")).visit(origin + path)
            question = space.sign_in()
            assert question["status"] == "done", question["obstacle"]
            assert len(space.tool("snapshot")["url"].removeprefix(origin)) < 10, "the link's token is in the address"
            space.visit(origin)
            assert f"Welcome, {user}" in space.text()
    assert dovecot.unseen(user) == 3 and not cast.server.stores(dovecot.password)


def test_only_a_new_message_from_a_listed_sender_is_read_in_each_shape_of_post(cast, site):
    login, address = texting(site, cast)
    cast.add_credential(site.other, name="another account", username="bob@example.com", password="another")
    (credential := cast.team.credentials.get(name="portal")).codes.senders.append("example.com")
    credential.codes.save()

    def mail(to, code):
        raw = f"From: Portal <codes@example.com>\nTo: {to}\nSubject: {code} is your code\n\n"
        assert post(address, content=raw, headers={"Content-Type": "message/rfc822"}).status_code == 204

    def by_form(code):  # These come before the page that asks for them.
        text(address, "Your code is 111111", sender="+14155550199")
        mail("bob@example.com", "222222")
        assert post(address, data={"From": PHONE, "Body": f"Code: {code}"}).text == "<Response></Response>"

    def by_mail(code):
        text(address, f"Code: {login.codes[0]}")  # A gateway has sent the last one again.
        mail("ada@example.com", code)

    for name, login.on_code in (("first", by_form), ("second", by_mail)):
        (space := cast.open_space(name)).visit(login.after)
        text(address, "Your code is 333333")
        question = space.sign_in()
        assert question["status"] == "done" and "Welcome" in space.text(), question["obstacle"]
    assert login.codes == login.sent_codes and not cast.server.stores(login.codes[0], skipping=())


@pytest.mark.both_databases
def test_a_person_chooses_between_two_candidates_and_may_try_again(cast, site):
    login, address = texting(site, cast, "six boxes")
    login.on_code = lambda code: text(address, f"Your code is {code} or 999999")
    (space := cast.open_space()).visit(login.after)
    question = space.sign_in()
    assert "More than one code" in question["obstacle"] and login.codes == []
    for path in ("/", f"/conversations/{space.conversation}"):
        assert 'autocomplete="one-time-code"' in (page := cast.owner.page(path).text) and "Send code" in page
        assert "Send code" not in cast.viewer.page(path).text
    refused_on_page(send_code(cast.viewer, question, "999999"), 403, "forbidden")
    refused_on_page(send_code(cast.owner, question, " "), 400, "invalid")
    assert "did not accept the code" in send_code(cast.owner, question, "ABC-123").json()["detail"]
    assert "tried already" in send_code(cast.owner, question, " ABC - 123").json()["detail"]
    ok(send_code(cast.owner, question, " ".join(login.sent_codes[0])), 204)
    assert Question.objects.get(pk=question["id"]).answered_by == cast.owner.row and "Welcome" in space.text()
    assert login.codes == ["ABC123", *login.sent_codes] and cast.team.credentials.get().status == "ready"
    refused_on_page(send_code(cast.owner, question, "123456"), 409, "question_closed")


def test_people_are_asked_if_none_comes_in_time_and_a_late_one_is_still_used(cast, site, clock):
    login, address = texting(site, cast)
    (space := cast.open_space()).visit(login.after)
    question = ok(space.post("sign-in"))["question"]
    eventually(lambda: login.sent_codes)

    def asked_after_a_while():
        text(address, "Hello", sender="+14155550199")
        clock.advance(limits.MESSAGE_WAIT.total_seconds() / 6)
        return cast.agent.question(question, wait=1)["obstacle"]

    assert "No code came in time. A message came from a sender that" in eventually(asked_after_a_while)
    text(address, f"Your code is {login.sent_codes[0]}")
    assert cast.agent.question(question, wait=40)["status"] == "done" and "Welcome" in space.text()


@pytest.mark.no_browser
def test_a_code_address_refuses_what_is_no_message_and_too_many(cast):
    address = code_address(cast, cast.add_credential("bank.example", codes=CodeDetails([PHONE])))
    refused(post(address[:-1], json={"from": PHONE, "text": "1"}), 404, "not_found")
    for body in ({"json": {"text": "1"}}, {"json": ["from"]}, {"content": b"\xff"}, {"data": {"From": PHONE}}):
        refused(post(address, **body), 400, "invalid")
    refused(post(address, content=bytes(limits.BODY_BYTES + 1)), 413, "too_large")
    with httpx.Client(verify=NO_TLS) as gateway:
        statuses = (gateway.post(address, json={"from": 22395, "text": "1"}).status_code for _ in range(1000))
        assert next(status for status in statuses if status != 204) == 429
    assert address[-30:] not in cast.server.log

"""Monthly invoices, approved from a phone."""

import re
import sys
from urllib.parse import parse_qsl

from playwright.sync_api import expect

from tests.support.clients.desk import PHONE
from tests.support.clients.programs import started
from tests.support.servers.relay import Relay
from tests.support.servers.server import ROOT
from tests.support.sites.site import HEAD
from tests.support.waiting import becomes

PASSWORD, CODE, CARD = "Inv0ices & Co!", "480913572608", "4242424242424242"
INVOICES = {f"INV-{number}.pdf": f"%PDF-1.4 invoice {number}".encode() * 500 for number in range(101, 115)}
STYLE = """<style>body { margin: 0 } input, select, button, iframe { position: fixed; left: 0; top: 0; width: 300px;
    height: 60px; font-size: 30px; border: 0 } button { top: 400px } iframe { top: 300px }</style>"""
LIME, BLUE, YELLOW, RED = (0, 255, 0), (0, 0, 255), (255, 255, 0), (255, 0, 0)


class Portal:
    """A popup of another site asks for a password and a code. Then come a company and a card."""

    def __init__(self, site):
        self.logins, self.url = [], site.route(self._front)
        code = f"""{STYLE}<body bgcolor=yellow><input id=code autocomplete=one-time-code
            oninput="if (value == '{CODE}') {{ opener.postMessage('in', '*'); window.close() }}">"""
        popup = f"""{STYLE}<body bgcolor=blue><form onsubmit="location = '{site.page(code, site.other)}'; return false">
            <input id=password type=password></form>"""
        card = site.page(f"{STYLE}<input id=card type=tel autocomplete=cc-number>", site.other)
        company = site.page(f"""{STYLE}<body bgcolor=lime><form method=post action={site.route(self._sign_in)}>
            <select id=company name=company><option>None<option>Acme<option>Globex<option>Initech</select>
            <iframe src={card}></iframe><button>Continue</button></form>""")
        self._signed_out = f"""{STYLE}<body bgcolor=red onmessage="location = '{company}'">
            <button onclick="window.open('{site.page(popup, site.other)}', '', 'width=400')">Sign in</button>"""
        self._links = "".join(
            f"<p><a href={site.serve(content, Content_Disposition=f'attachment; filename={name}')}>{name[:-4]}</a>"
            for name, content in INVOICES.items()
        )

    def _front(self, request):
        request.respond(HEAD + (self._links if "invoices=1" in request.headers.get("Cookie", "") else self._signed_out))

    def _sign_in(self, request):
        self.logins.append(dict(parse_qsl(request.body.decode())))
        request.respond("", 303, Location=self.url, Set_Cookie="invoices=1; HttpOnly")


def fetched(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_monthly_invoices_approved_from_a_phone(cast, agent, server, site, mailbox, desk_of, tmp_path_factory):
    portal, assignee, teammate = Portal(site), cast.owner.with_email(), cast.teammate.with_email()
    cast.admin.submit("/team", do="escalate", minutes="0.03")
    months = [tmp_path_factory.mktemp("invoices") for _ in range(2)]

    def run(folder):
        return started(agent, sys.executable, ROOT / "examples/invoices.py", portal.url, folder, assignee.name)

    with run(months[0]):
        mailbox.next_to(assignee.email)
    with run(months[0]) as second_process, Relay(server.port) as relay:
        link = re.search(r"http\S+", mailbox.next_to(teammate.email).get_content())[0]
        phone = desk_of(teammate, permissions=["clipboard-write"], **PHONE)

        def tap(x, y, on):
            phone.sees(350, 200, on)
            phone.tap(x, y)

        def keyboard_is(kind):
            read = "(({className, type, inputMode}) => className == 'keys' ? `${type} ${inputMode}` : 'down')(document.activeElement)"
            becomes(lambda: phone.page.evaluate(read), kind)

        phone.page.goto(link.replace(server.url, relay.url))
        phone.button("Take control").tap()
        phone.ready()
        phone.has_picture(780)
        tap(150, 430, on=RED)
        tap(150, 30, on=BLUE)
        keyboard_is("password text")
        phone.keyboard.insert_text(PASSWORD[:6])
        site.expect("password", PASSWORD[:6])

        relay.flowing.clear()
        relay.cut()
        expect(phone.viewer).to_contain_text("Reconnecting")
        relay.flowing.set()
        phone.ready()
        phone.keyboard.insert_text(PASSWORD[6:])
        site.expect("password", PASSWORD)
        phone.keyboard.press("Enter")
        keyboard_is("down")
        tap(150, 30, on=YELLOW)
        phone.page.evaluate("(code) => navigator.clipboard.writeText(code)", CODE)
        keyboard_is("text numeric")
        phone.keyboard.press("ControlOrMeta+v")

        keyboard_is("down")
        tap(150, 30, on=LIME)
        phone.viewer.get_by_label("Your answer").select_option(label="Globex")
        phone.button("OK").tap()
        site.expect("company", "Globex")
        tap(150, 330, on=LIME)
        keyboard_is("text tel")
        phone.keyboard.insert_text(CARD)
        site.expect("card", CARD)
        tap(150, 430, on=LIME)
        phone.sees(280, 200, (255, 255, 255))
        phone.button("Done").evaluate("(button) => { button.click(); button.click() }")
        second_process.result()
        expect(phone.page.get_by_text("I fetched 14 invoices.")).to_be_visible()
        expect(phone.page.get_by_role("alert")).to_be_hidden()

    with run(months[1]) as next_month:
        next_month.result()
    assert fetched(months[0]) == fetched(months[1]) == INVOICES
    assert portal.logins == [{"company": "Globex"}]
    assert [each.answered_by for space in agent.row.spaces.all() for each in space.questions.all()] == [teammate.row]
    assert [server.stores(secret) for secret in (PASSWORD, CODE, CARD)] == [[], [], []]

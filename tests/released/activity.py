"""What agents and people do to a release, so that its record has a little of everything that it can store."""

import re

import pyotp

from tests.support.cast import Agent, Caller, Guest, Person, Visitor, ok
from tests.support.clients.oauth import App, answer, query_of
from tests.support.clients.viewer import Remote
from tests.support.sites.bank import Bank
from tests.support.sites.push import Device
from tests.support.sites.sign_ins import KEY, USER, YELLOW, SignInSite, sign_in_by_hand
from tests.support.waiting import becomes, eventually

PASSWORD = "a password for the record"
FILE = "Rechnung März.csv", "Betrag;Währung\n12,50;€\n".encode()
STORING = """<script>localStorage.token = "stored";
const opening = indexedDB.open("app");
opening.onupgradeneeded = () => opening.result.createObjectStore("kept").put("in IndexedDB", "token");
opening.onsuccess = () => document.body.append("Stored")</script><body>"""
READING = """() => new Promise((done) => indexedDB.open("app").onsuccess = ({target}) =>
    target.result.transaction("kept").objectStore("kept").get("token").onsuccess =
    (got) => done([localStorage.token, got.target.result]))"""
PASSKEY = """<button style="position:fixed;inset:0 0 50%" onclick="ask('create', enrolment)">Enrol</button>
<button style="position:fixed;inset:50% 0 0" onclick="ask('get', {})">Use</button><script>
const enrolment = {rp: {name: "x"}, user: {id: new Uint8Array(8), name: "ada", displayName: "Ada"},
  pubKeyCredParams: [], authenticatorSelection: {residentKey: "required"}};
const ask = (method, options) => navigator.credentials[method]({publicKey: {challenge: new Uint8Array(32), ...options}})
  .then(({id}) => tell(method, id), (error) => tell(method, error.name))</script>"""


class TokenHolder(Agent):
    """An agent that is known only by its token."""

    def __init__(self, server, token):
        Caller.__init__(self, server, {"Authorization": f"Bearer {token}"})


class SignedIn(Person):
    """A person who came in by the sign-in form."""

    def __init__(self, server, name):
        self.visitor = Visitor(server)
        self.visitor.sign_in(name, PASSWORD)
        cookies = dict(self.visitor.http.cookies)
        cookie = "; ".join(f"{name}={value}" for name, value in cookies.items())
        Caller.__init__(self, server, {"Cookie": cookie, "X-CSRFToken": cookies["csrftoken"]})


class Activity:
    def __init__(self, server, site, command, tokens):
        self.server, self.site, self.command = server, site, command
        self.agent, self.careful = TokenHolder(server, tokens["scout"]), TokenHolder(server, tokens["careful"])
        self.admin = SignedIn(server, "admin")
        self.facts = {"url": server.url, "origin": site.origin}
        self.paths = []  # What the agent must be able to read again.

    def do_everything(self):
        self.set_up_notices()
        self.save_a_login()
        self.sign_in_with_a_credential()
        self.let_a_guest_reply()
        self.connect_an_app()
        self.add_a_second_factor()
        self.pause_two_requests()
        self.facts["answers"] = {path: ok(self.agent.get(path)) for path in self.paths}
        self.leave_spaces_held()
        return self.facts

    def open_space(self, name, agent=None, title="Odd jobs", **fields):
        agent = agent or self.agent
        return agent.open_space(name, task=agent.task(title=title, owner="admin")["id"], **fields)

    def finish(self, space, *questions):
        task = f"/tasks/{space.task['id']}"
        ok(self.agent.post(f"{task}/finish", status="done", result="Here they are"))
        self.paths += [task, f"{task}/messages", f"{task}/steps", space.path, f"{space.path}/files"]
        self.paths += [f"/questions/{question['id']}" for question in questions]

    def set_up_notices(self):
        self.admin.visitor.post("/notifications", do="webhook", url=self.site.serve(""), format="standard")
        self.admin.visitor.post("/team", do="invite", role="viewer")
        Device(self.site, self.admin)
        self.facts["webhook_secret"] = re.search(r"whsec_[\w+/=]+", self.admin.page("/notifications").text)[0]

    def save_a_login(self):
        space = self.open_space("portal", title="Rechnungen für März", profile="portal")
        space.visit(self.site.page(STORING, Set_Cookie="session=kept"))
        space.tool("wait_for", text="Stored")
        space.visit(self.site.page(PASSKEY))
        question = space.hand_off(reason="auth")
        with Remote(self.admin, space, paints=False) as hands:
            hands.until("frame")
            hands.click(600, 100)
            self.facts["passkey"] = eventually(lambda: self.site.last("create"))
        ok(self.admin.answer(question))
        self.facts["file"] = ok(space.upload(*FILE), 201)["id"]
        self.finish(space, question)
        assert ok(self.agent.get("/profiles/portal"))["status"] == "saved"
        page = self.site.page("<body><script>document.body.append(document.cookie && 'Your invoices')</script>")
        check = {"url": page, "signed_in": {"text": "Your invoices"}}
        checked = ok(self.agent.post("/profiles/portal/check", **check))
        assert checked["status"] == "alive", checked
        self.paths.append("/profiles/portal")

    def sign_in_with_a_credential(self):
        login = SignInSite(self.site, code="one box")
        details = ("--team", "Acme", "--origin", login.origin, "--agent", "scout", "--username", USER)
        self.command("addcredential", "bills", *details, stdin=f"{login.password}\n{KEY}\n")
        self.facts["credential_password"] = login.password
        space = self.open_space("bills", profile="bills")
        space.visit(login.after)
        question = ok(space.post("sign-in"))["question"]
        assert self.agent.question(question, wait=50)["status"] == "done" and "Welcome" in space.text()
        self.finish(space, question)
        self.paths += ["/credentials", "/profiles/bills"]

    def let_a_guest_reply(self):
        task = self.agent.task(title="Choose", owner="admin", read_limit=9)
        question = self.agent.ask(task, "choice", "Which one?", choices=["A", "B"])
        Guest(self.server, self.admin.guest_link(question)).start().press("reply", value="B")
        assert self.agent.question(question)["answer"]["value"] == "B"
        self.paths += [f"/tasks/{task['id']}", f"/questions/{question['id']}"]

    def connect_an_app(self):
        app, rows = App(self.server), self.command("dumpdata", "handover.agent", "--format=jsonl").splitlines()
        scout = next(re.search(r"agt_\w+", row)[0] for row in rows if '"scout"' in row)
        allowed = answer(self.admin, app.authorization_url(), do="allow", agent=scout)
        assert app.gets_in(ok(app.trade(query_of(allowed.headers["refresh"].partition("url=")[2])["code"])))

    def add_a_second_factor(self):
        ada = SignedIn(self.server, "ada").visitor
        form = ada.post(str(ada.get("/accounts/2fa/totp/activate/").url), password=PASSWORD)
        key = re.search(r'value="([A-Z2-7]{32})"', form.text)[1]
        ada.post("/accounts/2fa/totp/activate/", code=pyotp.TOTP(key).now())
        self.facts["second_factor"] = key

    def pause_two_requests(self):
        """One is approved and sent. The other is still waiting when the server is killed."""
        bank = Bank(self.site)
        self.command("addrule", bank.rule, "--team", "Acme", "--agent", "scout", "--approver", "admin")
        bank.open(space := self.open_space("paid"))
        ok(self.admin.reply(approved := space.tool("click", target="#fetch")["approval"], True))
        eventually(bank.received)
        self.finish(space, approved)
        bank.open(space := self.open_space("paying"))
        self.facts["paused"] = space.tool("click", target="#fetch")["approval"]["id"]

    def leave_spaces_held(self):
        """An ordinary hand-off and a sealed one. The second follows one in which the person trusted the site."""
        ok(self.admin.claim(question := self.open_space("held").hand_off()))
        self.facts["held"] = question["id"]

        space = self.open_space("sealed", self.careful)
        space.visit((login := SignInSite(self.site, origin=self.site.other)).after)
        question = space.hand_off(reason="auth")
        with Remote(self.admin, space) as hands:
            hands.until_colour(900, 600, YELLOW)
            hands.press("Tab")
            hands.send("reply", prompt=hands.prompt()["id"], accept=True)
            becomes(lambda: self.site.other in self.admin.page("/credentials").text, True)
            hands.click(150, 18)
            sign_in_by_hand(hands, login)
        ok(self.admin.answer(question))
        space.visit(SignInSite(self.site, origin=self.site.other).after)
        ok(self.admin.claim(question := space.hand_off(reason="auth")))
        assert question["sealed"]
        self.facts["sealed"] = question["id"]

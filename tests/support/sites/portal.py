"""A site whose login has a form, a dialog, a cross-site popup and a redirect; and a person who gets through it."""

from tests.support.cast import Space, ok
from tests.support.clients.viewer import Remote
from tests.support.sites.site import HEAD
from tests.support.waiting import eventually

PASSWORD, CODE = "Tr0ub4dor&3 é", "one-time-7f3a9c"

SIGN_IN = """<title>Sign in</title><h1>Sign in</h1><form method=post action="%s">
<input type=password name=password id=password aria-label=Password style="position:fixed;left:0;top:100px;width:300px;height:50px">
</form><script>
const form = document.forms[0];
form.onsubmit = (event) => {
  event.preventDefault();
  console.log(password.value);
  fetch("/check", {method: "POST", body: password.value});
  if (confirm("Go on?")) open("%s", "", "width=400,height=400");
};
onmessage = () => form.submit();
</script>"""
CONSENT = (
    """<button style="position:fixed;inset:0" onclick="opener.postMessage('yes', '*'); window.close()">Allow</button>"""
)
INVOICES = """<title>Invoices</title><h1>Invoices</h1>
<button onclick="list.innerHTML = '<li>INV-1<li>INV-2'">Show all</button><ul id=list></ul>"""


class Portal:
    def __init__(self, site):
        self.site, self.signed_in = site, False
        self.url = site.route(self._front)
        self._cookie = f"session{self.url[-8:]}=1"
        self._consent = site.page(CONSENT, site.other)
        callback = site.serve("", status=302, Location=self.url, Set_Cookie=f"{self._cookie}; HttpOnly")
        # A page in between, so that the address with the code is really visited.
        between = site.page(f"<script>onload = () => location.replace('{callback}')</script>")
        self.login = site.serve("", status=303, Location=f"{between}?code={CODE}")

    def _front(self, request):
        self.signed_in = signed_in = self._cookie in request.headers.get("Cookie", "")
        request.respond(HEAD + (INVOICES if signed_in else SIGN_IN % (self.login, self._consent)))

    def sign_in(self, person, space):
        self.site.loaded(self.url)
        visits = len(self.site.heard("ready"))
        with Remote(person, space, paints=False) as hands:
            hands.click(100, 120)
            hands.type(PASSWORD)
            hands.press("Enter")
            prompt = hands.until("page", lambda page: page["prompt"])["prompt"]
            hands.send("reply", prompt=prompt["id"], accept=True)
            self.site.loaded(self._consent)

            def allowed():
                hands.click(100, 100)
                hands.sync()
                return self.site.requests_to(self.login)

            eventually(allowed)
            eventually(lambda: self.url in self.site.heard("ready")[visits:])


def come_and_help(cast, agent, portal, running=lambda: True):
    """Wait for this agent's question, sign in, and press Done."""
    asking = agent.row.spaces.filter(questions__status="pending")
    row = eventually(lambda: running() and asking.first(), seconds=90)
    space = Space(agent, ok(agent.get(f"/spaces/{row.id}")))
    question = space.control()["question"]
    ok(cast.admin.claim(question))
    if question["sealed"]:  # The sealed browser has to load the page too.
        eventually(lambda: portal.site.heard("ready").count(portal.url) >= 2)
    portal.sign_in(cast.admin, space)
    ok(cast.admin.answer(question))
    return space

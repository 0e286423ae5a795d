"""Sites that keep a person signed in, each in its own way. They tell the time by a function, so it can be put forward."""

import secrets
import time
from email.utils import formatdate

from django.http import parse_cookie

from tests.support.cast import ok
from tests.support.clients.viewer import Remote
from tests.support.sites.site import HEAD
from tests.support.waiting import becomes

SIGN = {"text": "Your invoices"}


class SessionSite:
    """A session that lasts. `url` shows the invoices, or a link to sign in that fills the page."""

    def __init__(self, site, origin=None, now=time.time):
        self.site, self.now, self.sessions, self.sign_ins = site, now, {}, 0
        self.url = site.route(self._front, origin)
        self.cookie = f"session_{self.url[-8:]}"
        self.sign_in_url = site.route(self._sign_in, origin)
        self.is_down = False

    def _front(self, request):
        token = parse_cookie(request.headers.get("Cookie", "")).get(self.cookie)
        if self.is_down:
            request.respond("Back soon", 503)
        elif (cookie := self.visit(token)) is not False:
            request.respond(HEAD + "<h1>Your invoices</h1>", Set_Cookie=cookie)
        else:
            page = f"<a href={self.sign_in_url} style=position:fixed;inset:0>Sign in</a>"
            request.respond(HEAD + page, Set_Cookie=f"{self.cookie}=; Max-Age=0" if token else None)

    def _sign_in(self, request):
        self.sign_ins += 1
        request.respond("", 303, Location=self.url, Set_Cookie=self.issue())

    def issue(self):
        self.sessions[token := secrets.token_hex(8)] = self.now()
        return f"{self.cookie}={token}; HttpOnly"

    def visit(self, token):
        """False if this token is not signed in. Otherwise the cookie to set, if any."""
        return None if token in self.sessions else False

    def admits(self, space):
        space.visit(self.url)
        return SIGN["text"] in space.snapshot()

    def click_sign_in(self, person, space):
        """As the person who is asked, or who holds the space, while it shows the link."""
        before, loads = self.sign_ins, len(self.site.heard("ready"))
        with Remote(person, space, paints=False) as hands:
            hands.until("frame")
            hands.click(600, 300)
            becomes(lambda: (self.sign_ins, self.url in self.site.heard("ready")[loads:]), (before + 1, True))

    def sign_in(self, space, person=None):
        person = person or space.cast.owner
        space.visit(self.url)
        question = space.hand_off(reason="auth")
        self.click_sign_in(person, space)
        ok(person.answer(question))


class RotatingToken(SessionSite):
    """Each visit replaces the token. One that has been replaced ends the whole session if it comes again."""

    def issue(self):
        self.sessions.clear()
        return super().issue()

    def visit(self, token):
        if token in self.sessions:
            return self.issue()
        if token:
            self.sessions.clear()
        return False


class SlidingSession(SessionSite):
    IDLE_SECONDS = 8 * 3600

    def visit(self, token):
        if self.now() - self.sessions.get(token, 0) > self.IDLE_SECONDS:
            return False
        self.sessions[token] = self.now()
        return None


class HardLimit(SessionSite):
    LIFE_SECONDS = 7 * 86_400

    def __init__(self, *args, says_when=True, **options):
        super().__init__(*args, **options)
        self.says_when = says_when

    def issue(self):
        if not self.says_when:
            return super().issue()
        return f"{super().issue()}; Expires={formatdate(self.now() + self.LIFE_SECONDS, usegmt=True)}"

    def visit(self, token):
        return None if self.now() - self.sessions.get(token, 0) < self.LIFE_SECONDS else False

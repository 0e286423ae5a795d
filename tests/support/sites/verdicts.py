"""A sign-in whose site answers in whatever way a test says. It counts the passwords that it is sent."""

import secrets
from urllib.parse import parse_qsl, urlsplit

from tests.support.sites.sign_ins import FORM, NAME, PASSWORD
from tests.support.sites.site import HEAD

SIGN_OUT = '<a href="logout">Sign out</a>'
FOOTER = f"<footer>{'All about us, and our terms of business. ' * 60}</footer>"


def show(html, status=200):
    return lambda request: request.respond(HEAD + html, status, Set_Cookie=request.new_cookie)


def go(page):
    return lambda request: request.respond("", 303, Location=page, Set_Cookie=request.new_cookie)


def application(then):
    """A form that is sent by a script, which then does this."""
    script = f"""onsubmit = async (event) => {{
      event.preventDefault();
      const form = event.target, answer = await fetch("login", {{method: "POST", body: new URLSearchParams(new FormData(form))}});
      {then}
    }}"""
    return show(f"{FORM % (NAME + PASSWORD)}<p id=note></p><script>{script}</script>")


class Scripted:
    def __init__(self, site, answer, *, login=None, members=None, **pages):
        """`answer` is to the password, and gives a new session cookie. With that, `members` come before `pages`."""
        self.passwords, self.loads = [], []
        self.answer, self._members = answer, members or {}
        self._pages = {"login": login or show(FORM % (NAME + PASSWORD))} | pages
        self._id = secrets.token_hex(4)
        self.url = f"{site.origin}/{self._id}/login"
        site.routes[f"/{self._id}/*"] = self._serve

    def _serve(self, request):
        page, form = urlsplit(request.path).path.rpartition("/")[2], dict(parse_qsl(request.body.decode()))
        request.new_cookie = None
        if "secret" in form:
            self.passwords.append(form["secret"])
            request.new_cookie = f"session{self._id}={secrets.token_hex()}; HttpOnly; Path=/{self._id}"
            return self.answer(request)
        self.loads.append(page)
        is_a_member = f"session{self._id}" in request.headers.get("Cookie", "")
        return ((is_a_member and self._members.get(page)) or self._pages.get(page) or go("login"))(request)

"""A site with a login, in the shapes that real ones have. It notes every password and code that it is sent."""

import json
import secrets
import time
from http.cookies import SimpleCookie
from urllib.parse import parse_qsl, quote, urlsplit

import pyotp

from tests.support.sites.site import HEAD

USER, KEY = "ada", "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP"
NAME = '<label>Email or name <input name="who" autofocus></label>'
PASSWORD = '<label>Password <input name="secret" type="password"></label>'
FORM = '<form method="post" action="login">%s<button>Sign in</button></form>'
# With no form element, and a button that is enabled only by the fields' events.
BY_SCRIPT = """<div id="box"></div><script>
const root = box.attachShadow({mode: "%s"});
root.innerHTML = `<input placeholder="Username"><input type="password"><button disabled>Log in</button><p></p>`;
const [who, secret, button, error] = root.children;
who.focus();
root.addEventListener("input", () => setTimeout(() => button.disabled = !secret.value, 30));
button.onclick = async () => {
  const body = new URLSearchParams({who: who.value, secret: secret.value});
  const answer = await fetch("login", {method: "POST", body, redirect: "manual"});
  if (answer.type === "opaqueredirect") setTimeout(() => location = "home", 200);
  else error.textContent = "Wrong";
};
secret.onkeydown = (event) => void (event.key === "Enter" && button.onclick());
</script>"""
FORMS = {
    "one page": FORM % (NAME + PASSWORD),
    "name first": FORM % f'{NAME}<input type="password" name="trap" style="position:absolute;left:-999px">',
    "frame": '<iframe src="%(frame)s" width="600" height="200"></iframe>',
    "open shadow root": BY_SCRIPT % "open",
    "closed shadow root": BY_SCRIPT % "closed",
    "beside other forms": '<form><input type="search" name="q"></form><form><input type="email" name="news">'
    + '<button>Subscribe</button></form><form><input name="user"><input type="password" autocomplete="new-password">'
    + "<button>Create an account</button></form>"
    + FORM % f'{NAME}{PASSWORD}<button type="button">Sign in with a passkey</button>',
    "after a pause": f'<p>Loading</p><div id="late" hidden>{FORM % (NAME + PASSWORD)}</div>'
    + "<script>setTimeout(() => late.hidden = false, 1000)</script>",
    "captcha": FORM % f'{NAME}{PASSWORD}<label>Type the word <input name="captcha"></label>',
}
ONE_BOX = """<input name="code" autocomplete="one-time-code" autofocus
  oninput="event.stopPropagation(); fetch('/statistics', {method: 'POST', body: 'a key'})"><button>Verify</button>"""
CODE_FORMS = {
    "one box": f"Open your authenticator app. {ONE_BOX}",
    "texted": f"We sent a code to your phone. {ONE_BOX}",
    "six boxes": '<input type="hidden" name="code">'
    + '<input maxlength="1" size="1">' * 6
    + """<script>const [form] = document.forms, [code, ...boxes] = form.elements;
    boxes[0].focus();
    boxes.forEach((box, i) => box.oninput = () => {
      code.value = boxes.map((each) => each.value).join("");
      code.value.length === 6 ? form.submit() : boxes[i + 1]?.focus();
    })</script>""",
}


class SignInSite:
    delay = 0  # the seconds that it takes to check a password

    def __init__(
        self, site, form="one page", *, code=None, origin=None, frame_origin=None, extra="", home="", sends_codes=False
    ):
        """`extra` is added to the sign-in page, and `home` to the page behind it.

        If it `sends_codes`, it gives `on_code` a new one before it answers a right password.
        """
        self.sent_codes, self.on_code = [] if sends_codes else None, lambda code: None
        # Tests search for the marker, and for its first four characters. No number, time or hash has these letters.
        self.marker = "".join(secrets.choice("ghjkmnpqrstvwxz") for _ in range(4)) + secrets.token_hex(3)
        self.password = f"pw {self.marker}&é/+"
        self.passwords, self.codes, self.sessions = [], [], set()
        self.totp = pyotp.TOTP(KEY)
        self.origin, self.form, self.code, self.extra, self.home = origin or site.origin, form, code, extra, home
        self._id = secrets.token_hex(4)
        self.url, self._frame = (f"{each}/{self._id}" for each in (self.origin, frame_origin or self.origin))
        self.after = f"{self.url}/home"  # where a sign-in leads
        site.routes[f"/{self._id}/*"] = self._serve

    def is_signed_in(self, request):
        cookie = SimpleCookie(request.headers.get("Cookie", "")).get(f"session{self._id}")
        return bool(cookie and cookie.value in self.sessions)

    def _serve(self, request):
        page, form = urlsplit(request.path).path.rpartition("/")[2], dict(parse_qsl(request.body.decode()))
        if page == "home" and self.is_signed_in(request):
            self._show(request, f'<body style="background:lime">Welcome. <a href="logout">Sign out</a>{self.home}')
        elif page == "home":
            request.respond("", 302, Location=f"{self.url}/login")
        elif page == "frame":
            self._show(request, FORMS["one page"].replace('action="login"', f'target="_top" action="{self.url}/login"'))
        elif page == "code" and form:
            self.codes.append(form.get("code"))
            is_right = self._is_right(form.get("code", "")) and self.codes.count(form["code"]) == 1
            self.let_in(request) if is_right else self._ask_for_code(request)
        elif page == "code":
            self._ask_for_code(request)
        elif "secret" in form or self.form != "name first" or "who" not in form:
            self._check(request, form)
        else:
            name = f'<input name="who" value="{form["who"]}" readonly>'
            self._show(request, FORM % (name + PASSWORD.replace("type=", "autofocus type=")))

    def _check(self, request, form):
        if form:
            time.sleep(self.delay)
            self.passwords.append(form.get("secret"))
        if (form.get("who"), form.get("secret"), form.get("captcha", "word")) != (USER, self.password, "word"):
            shown = FORMS[self.form].replace("%(frame)s", f"{self._frame}/frame")
            self._show(request, f'<body style="background:yellow">{"Wrong. " if form else ""}{shown}{self.extra}')
        elif self.code:
            if self.sent_codes is not None:
                self.sent_codes.append(
                    "".join(secrets.choice("12345678") for _ in range(6 if self.code == "six boxes" else 10))
                )
                self.on_code(self.sent_codes[-1])
            request.respond("", 303, Location="code", Set_Cookie=f"halfway_session={secrets.token_hex()}; HttpOnly")
        else:
            self.let_in(request)

    def _is_right(self, code):
        return code == self.sent_codes[-1] if self.sent_codes else self.totp.verify(code, valid_window=1)

    def _ask_for_code(self, request):
        self._show(request, f'<body style="background:cyan"><form method="post">{CODE_FORMS[self.code]}</form>')

    def let_in(self, request):
        self.sessions.add(session := secrets.token_hex())
        cookie = f"session{self._id}={session}; HttpOnly; Path=/; Max-Age=86400"
        request.respond("", 303, Location=self.after, Set_Cookie=cookie)

    def _show(self, request, html):
        request.respond(HEAD + html)

    def be_careless(self):
        """Copy the password into localStorage, sessionStorage, IndexedDB, cookies and the next address."""
        self.after += f"?tab=bills&pw={quote(self.password)}#{quote(json.dumps(self.password))}"
        self.extra += """<script>
        const opening = indexedDB.open("drafts");
        opening.onupgradeneeded = () => opening.result.createObjectStore("forms");
        document.querySelector("[type=password]").addEventListener("input", ({target: {value}}) => {
          const base64 = (text) => btoa(String.fromCharCode(...new TextEncoder().encode(text)));
          Object.assign(localStorage, {plain: value, json: JSON.stringify({value}), theme: "dark"});
          localStorage.basic = "Basic " + base64("ada:" + value);
          Object.assign(sessionStorage, {draft: value, step: "2"});
          document.cookie = "copy=" + encodeURIComponent(value) + "; Max-Age=999";
          document.title = value;
          console.log(value);
          const forms = opening.result.transaction("forms", "readwrite").objectStore("forms");
          forms.put(new TextEncoder().encode(value), "bytes");
          forms.put({language: "cy"}, "settings");
        })</script>"""
        return self


YELLOW, CYAN, GREEN = (255, 255, 0), (0, 255, 255), (0, 255, 0)


def sign_in_by_hand(hands, login):
    """At the one-page form, and then at the code's if the site has one. Returns once the site has let them in."""
    hands.until_colour(900, 600, YELLOW)
    hands.type(USER, login.password)
    hands.press("Enter")
    if login.code:
        hands.until_colour(900, 600, CYAN)
        hands.type(login.totp.now())
        hands.press("Enter")
    hands.until_colour(900, 600, GREEN)


class SingleSignOn:
    """A portal that sends whoever is not signed in to an identity provider, which is another site."""

    # What the provider's sign-in page keeps in the browser, as soon as somebody types there.
    REMEMBERING = """<script>const opening = indexedDB.open("mail");
    opening.onupgradeneeded = () => opening.result.createObjectStore("tokens");
    localStorage.theme ??= "dark";
    oninput = () => {
      Object.assign(localStorage, {token: "mine", theme: "light"});
      sessionStorage.token = "mine";
      opening.result.transaction("tokens", "readwrite").objectStore("tokens").put("mine", "token");
    }</script>"""
    # It shows what the page finds of that.
    READING = """<script>const opening = indexedDB.open("mail");
    opening.onupgradeneeded = () => opening.result.createObjectStore("tokens");
    opening.onsuccess = () => opening.result.transaction("tokens").objectStore("tokens").count().onsuccess = ({target}) =>
      document.body.innerHTML = `<p>${[localStorage.token, sessionStorage.token, target.result].filter(Boolean).length} kept</p>`
    </script><body>"""

    def __init__(self, site, by="redirect"):
        self.provider = SignInSite(site, origin=site.other, extra=self.REMEMBERING)
        self.reading = site.page(self.READING, site.other)
        cookie, login = f"portal{secrets.token_hex(4)}=in", f"{self.provider.url}/login"

        def home(request):
            if cookie in request.headers.get("Cookie", ""):
                request.respond(HEAD + '<body style="background:lime">Your bills. <a href="logout">Sign out</a>')
            elif by == "redirect":
                request.respond("", 302, Location=login)
            else:
                request.respond(f'{HEAD}<a href="{login}" autofocus>Use single sign-on</a>')

        self.url = site.route(home)
        self.provider.after = site.serve("", status=303, Location=self.url, Set_Cookie=f"{cookie}; HttpOnly; Path=/")

    def logins_in(self, space):
        """Whether the portal lets this space in, whether the provider does, and how many of its stored tokens it has."""
        space.visit(self.url)
        at_the_portal = "Your bills" in space.text()
        space.visit(f"{self.provider.url}/home")
        at_the_provider = "Welcome" in space.text()
        space.visit(self.reading)
        return at_the_portal, at_the_provider, int(space.text("p").split()[0])

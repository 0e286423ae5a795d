"""A stored password is not for whoever helps its sign-in along."""

import json

from tests.support.cast import ok
from tests.support.clients.viewer import Remote
from tests.support.replays import tallest_red
from tests.support.sites.sign_ins import GREEN, USER

PASSWORD, BLUE = "WMWMWMWMWMWM", (0, 0, 255)
# Only the password is ever red. Its capitals are twice as tall as the dots that cover them.
STYLE = """<style>body { margin: 0 } .secret { font: 900 60px "DejaVu Sans"; color: red; caret-color: transparent }
.secret::selection { color: red; background: white } input, p, button { display: block; box-sizing: border-box;
width: 1000px; height: 80px; margin: 0; border: 0; outline: 0 }</style>"""
FORM = """<form action=%s><input name=user><input id=p name=p type=password class=secret><input name=captcha id=word>
<button>Sign in</button></form><button id=show>Show</button><p id=echo class=secret></p><input id=twin class=secret>
<script>show.onclick = async () => {
  p.type = "text";
  p.removeAttribute("style");
  echo.textContent = twin.value = document.title = p.value;
  await navigator.clipboard.writeText(p.value).catch(() => {});
  alert(p.value);
  document.body.style.background = "blue";
}</script>"""


def test_it_cannot_be_shown_copied_or_read_from_an_echo_and_the_person_still_signs_in(runtime, cast, site):
    def check(request):
        if f"user={USER}&p={PASSWORD}&captcha=word" in request.path:
            request.respond(
                f"{STYLE}<body style=background:lime><p class=secret>{PASSWORD}</p><a href=out>Sign out</a>"
            )
        else:
            request.respond("Wrong")

    def with_control(key):
        for down in (True, False):
            hands.send("key", key=key, down=down, modifiers=2)

    cast.add_credential(site.origin, password=PASSWORD)
    space = cast.open_space()
    space.visit(site.page(STYLE + FORM % site.route(check)))
    question = space.sign_in()
    with Remote(cast.owner, space) as hands:
        heights, paint = [], hands.canvas.paint
        hands.canvas.paint = lambda data: (paint(data), heights.append(tallest_red(hands.canvas.pixels)))[0]
        hands.until("frame")
        hands.click(500, 360)
        hands.send("reply", prompt=hands.prompt()["id"], accept=True)
        hands.until_colour(1200, 600, BLUE)
        for y in (120, 440, 520):
            hands.click(900, y)
            with_control("a")
            with_control("c")
            hands.click(900, 200)
            with_control("v")
            for buttons in (4, 0):
                hands.send("pointer", x=900, y=200, buttons=buttons)
        hands.type("word")
        site.expect("word", "word")
        hands.press("Enter")
        hands.until_colour(1200, 600, GREEN)
        hands.sync()
    assert 0 < max(heights) < 32 and "WMW" not in json.dumps(hands.messages)
    ok(cast.owner.answer(question))

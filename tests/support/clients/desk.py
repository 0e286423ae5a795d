"""A person at a real browser, in front of a conversation page."""

import base64
import os
import time

from playwright.sync_api import expect

from handover.host.runtimes import chromium
from tests.support.pictures import as_rgb
from tests.support.waiting import becomes

DESKTOP = {"viewport": {"width": 1360, "height": 900}}
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True, "device_scale_factor": 3}


def launch(playwright, *flags):
    return playwright.chromium.launch(
        executable_path=chromium.find(os.environ.get("HANDOVER_CHROMIUM", "")), args=[*chromium.QUIET_FLAGS, *flags]
    )


class Desk:
    def __init__(self, browser, person=None, **device):
        self.device = DESKTOP | device
        self.context = browser.new_context(**self.device)
        if person:
            self.sign_in(person)
        self.page = self.context.new_page()
        self.page.set_default_timeout(15_000)
        self.errors = []
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.on("console", lambda line: "Content Security Policy" in line.text and self.errors.append(line.text))
        self.keyboard, self.mouse = self.page.keyboard, self.page.mouse
        self.viewer = self.page.get_by_role("region", name="Live view")
        self.canvas = self.viewer.locator("canvas")
        self.cdp = self.context.new_cdp_session(self.page)

    def sign_in(self, person):
        self.context.add_cookies([{"name": n, "value": v, "url": person.server.url} for n, v in person.cookies.items()])

    def leave(self, server):
        """Go to an empty page with nothing pressed, so that another test can sit down here."""
        for page in self.context.pages[1:]:
            page.close()
        self.page.goto(f"{server.url}/healthz")
        self.page.set_viewport_size(self.device["viewport"])
        for key in ("Alt", "Control", "Meta", "Shift"):
            self.keyboard.up(key)
        self.mouse.up()

    def open(self, url, input="yes"):
        self.page.goto(url)
        self.ready(input)

    def reload(self):
        # While "Connecting…" covers a button, Playwright scrolls about to reach it, and leaves the picture off screen.
        self.page.reload()
        self.ready()

    def ready(self, input="yes"):
        expect(self.viewer).to_have_attribute("data-input", input)
        expect(self.viewer.locator(".cover")).to_be_hidden()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    @property
    def ratio(self):
        """The picture's pixels for each of the live page's own."""
        return {780: 2, 1920: 1.5, 2560: 2}.get(self.canvas.evaluate("(canvas) => canvas.width"), 1)

    def has_picture(self, width):
        expect(self.canvas).to_have_attribute("width", str(width))

    def confirm(self, name):
        self.button(name).click()
        self.button(f"Yes, {name.lower()}").click()

    def at(self, x, y):
        """Where a pixel of the live page is on this screen."""
        return self.canvas.evaluate(
            """(canvas, [x, y, ratio]) => { const box = canvas.getBoundingClientRect(), scale = ratio * box.width / canvas.width;
            return [box.x + x * scale, box.y + y * scale] }""",
            [x, y, self.ratio],
        )

    def click(self, x, y, **options):
        self.mouse.click(*self._in_reach(x, y), **options)

    def tap(self, x, y):
        self.page.touchscreen.tap(*self._in_reach(x, y))

    def _in_reach(self, x, y):
        at = self.at(x, y)
        assert 0 <= at[1] < self.page.viewport_size["height"], f"({x}, {y}) of the live page is scrolled off the screen"
        return at

    def touch(self, type, *points, **more):
        fingers = [{"x": x, "y": y, "id": number} for number, (x, y) in enumerate(points)]
        self.cdp.send("Input.dispatchTouchEvent", {"type": f"touch{type}", "touchPoints": fingers, **more})

    def press_twice(self, place, *, apart, heard_after=None, by_touch=False):
        """Two presses, this many seconds apart by their own times, however late the machine delivers the second."""

        def press(timestamp):
            if by_touch:
                self.touch("Start", place, timestamp=timestamp)
                self.touch("End", timestamp=timestamp)
            else:
                event = {"x": place[0], "y": place[1], "button": "left", "clickCount": 1, "timestamp": timestamp}
                for type in ("mousePressed", "mouseReleased"):
                    self.cdp.send("Input.dispatchMouseEvent", event | {"type": type})

        press(began := time.time())
        self.page.wait_for_timeout(1000 * (heard_after or apart))
        press(began + apart)

    def key(self, key, code, *, modifiers=0, text=None, up=True):
        """A key as some other keyboard would send it."""
        event = {"key": key, "code": code, "modifiers": modifiers}
        self.cdp.send(
            "Input.dispatchKeyEvent", event | ({"type": "keyDown", "text": text} if text else {"type": "rawKeyDown"})
        )
        if up:
            self.cdp.send("Input.dispatchKeyEvent", event | {"type": "keyUp"})

    def compose(self, text):
        self.cdp.send("Input.imeSetComposition", {"text": text, "selectionStart": len(text), "selectionEnd": len(text)})

    def pixels(self):
        return as_rgb(base64.b64decode(self.canvas.evaluate("(canvas) => canvas.toDataURL()").partition(",")[2]))

    def colour(self, x, y):
        read = "(canvas, [x, y]) => [...canvas.getContext('2d').getImageData(x, y, 1, 1).data].slice(0, 3)"
        return tuple(self.canvas.evaluate(read, [x * self.ratio, y * self.ratio]))

    def sees(self, x, y, colour):
        becomes(lambda: self.colour(x, y), colour)

    def done(self):
        self.button("Done").click()
        expect(self.button("Done")).to_be_hidden()

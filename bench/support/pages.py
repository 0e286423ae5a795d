"""The pages that every contender is measured on."""

import html
import random

from handover.protocol.tools import TOOLS

# Real English, with the letter frequencies and word lengths that compression depends on.
WORDS = html.escape(" ".join(tool.description for tool in TOOLS.values()), quote=False).split()

# The field that the viewer watches: left, top, width and height.
FIELD = (440, 14, 400, 32)
# The test site reports each input with a request, which no real page does.
QUIET = "<script>addEventListener('input', (event) => event.stopPropagation(), true)</script>"
INPUT = (
    QUIET
    + """<input id=f autofocus autocomplete=off spellcheck=false style="position:fixed;left:436px;top:10px;width:404px;
    height:36px;font:18px sans-serif;caret-color:transparent;outline:0">"""
)
STYLE = """<style>body { margin: 0; font: 16px/1.5 sans-serif; color: #202124 } main { margin: 80px auto; width: 900px }
    header { position: fixed; inset: 0 0 auto; height: 64px; background: #1f3a5f } a { color: #1a5fb4 }</style>"""


def sentence(chance: random.Random, words: int) -> str:
    return " ".join(chance.choices(WORDS, k=words))


def login() -> str:
    chance = random.Random(1)
    return f"""{STYLE}<header></header>{INPUT}<main><h1>Sign in</h1><p>{sentence(chance, 60)}</p>
        <p><label>Password <input type=password></label></p><button>Sign in</button><p>{sentence(chance, 80)}</p></main>"""


def article() -> str:
    """Enter starts it scrolling at 900 pixels a second, the same for every contender. Any other key stops it."""
    chance = random.Random(2)
    sections = "".join(
        f"<h2>{sentence(chance, 5)}</h2><p>{sentence(chance, 70)} <a href=#>{sentence(chance, 3)}</a> {sentence(chance, 60)}</p>"
        for _ in range(300)
    )
    script = """let frame; onkeydown = ({key}) => { cancelAnimationFrame(frame); if (key != "Enter") return;
        const [from, start, end] = [scrollY, performance.now(), document.body.offsetHeight - innerHeight];
        (function step(now) { scrollTo(0, Math.round(from + (now - start) * 0.9) % end); frame = requestAnimationFrame(step) })(start) }"""
    return f"{STYLE}<header></header>{INPUT}<main>{sections}</main><script>{script}</script>"


def invoices(rows: int) -> str:
    chance = random.Random(3)
    links = "".join(f"<li><a href=/{n}>{sentence(chance, 2)}</a>" for n in range(rows // 2))
    lines = "".join(
        f"<tr><td><a href=/invoice/{n}>INV-{n}</a><td>{sentence(chance, 4)}<td>{chance.randrange(9999)}.00<td><button>Pay</button>"
        for n in range(rows)
    )
    return f"{QUIET}<input id=search aria-label=Search><button id=go>Search</button><nav><ul>{links}</ul></nav><table>{lines}</table>"


def video() -> str:
    """Enter starts a scene that fills the page, with detail at every scale as a photograph has, and pans 30 times a second."""
    script = """let seed = 1, timer; const random = () => (seed = seed * 16807 % 2147483647) % 256;
        const scene = new OffscreenCanvas(2400, 1400).getContext("2d", {alpha: false});
        for (const [cell, weight] of [[200, 1], [64, 0.4], [24, 0.25], [8, 0.15], [3, 0.08]]) {
          const noise = new ImageData(Math.ceil(2400 / cell), Math.ceil(1400 / cell)), layer = new OffscreenCanvas(noise.width, noise.height);
          noise.data.forEach((_, i) => noise.data[i] = i % 4 == 3 ? 255 : random());
          layer.getContext("2d").putImageData(noise, 0, 0);
          scene.globalAlpha = weight; scene.drawImage(layer, 0, 0, 2400, 1400) }
        const picture = scene.canvas.transferToImageBitmap(), screen = v.getContext("2d", {alpha: false});
        const show = (time) => screen.drawImage(picture, Math.round(Math.sin(time / 2000) * 500 - 550), Math.round(Math.cos(time / 1700) * 300 - 330));
        show(0); onkeydown = ({key}) => { if (key == "Enter") timer ??= setInterval(() => show(performance.now()), 1000 / 30) }"""
    return f"{STYLE}<canvas id=v width=1280 height=720 style=position:fixed></canvas>{INPUT}<script>{script}</script>"

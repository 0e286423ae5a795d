"""What a person takes from the way a page is drawn is in its snapshot and its text too."""

import re

BEHIND = "position:absolute;inset:0;width:100%;height:100%;z-index:-1"
BLACK = "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'><rect width='2000' height='200'/></svg>"
WHITE_THAT_SHOWS = [
    f"<div style='{BEHIND};background:#123'></div>TEXT",
    f'<img src="{BLACK}" style="{BEHIND}">TEXT',
    f"<div style='{BEHIND}'><video style='width:100%;height:100%'></video></div><p>TEXT</p>",
    f"TEXT<canvas style='{BEHIND}'></canvas>",
    f"<svg style='{BEHIND}'><rect width=2000 height=200 /></svg>TEXT",
    f"{'<i></i>' * 40}<div><div style='{BEHIND};background:navy'></div></div><b>TEXT</b>",
    "<div class=backed></div>TEXT",
    "<div class=backed>TEXT</div>",
    "<div style='position:absolute;z-index:1'>TEXT</div><div><div style='height:30px;background:navy'></div></div>",
    "<table><col style=background:navy><tr><td>TEXT</table>",
    "<span style='text-shadow:0 0 2px black'>TEXT</span>",
    "<span style='-webkit-text-stroke:1px black'>TEXT</span>",
    "<b style='background:linear-gradient(red,blue) text'><i style=color:transparent>TEXT</i></b>",
]
WHITE_IN_DOUBT = [
    "<div style=mix-blend-mode:difference>TEXT</div>",
    "<div style=filter:invert(1)>TEXT</div>",
    "<div style='filter:drop-shadow(0 0 1px black)'>TEXT</div>",
    "<div style=backdrop-filter:brightness(0.2)>TEXT</div>",
    "<div class=opening>TEXT</div>",
    "<div style=background:navy;height:40px><div style=background:white;height:4px><br>TEXT</div></div>",
]
WHITE_ON_WHITE = [
    "TEXT",
    f"<div style='{BEHIND};background:white'></div>TEXT",
    f"<div style='{BEHIND};background:navy;opacity:0'></div>TEXT",
    "<div style='position:absolute;inset:0;background:#0008'></div>TEXT",
    "<div style='height:20px;background:navy'></div>TEXT",
]


def test_text_in_its_backgrounds_colour_is_left_out_only_if_nothing_sets_it_off(space, site):
    kinds = {"Shown": WHITE_THAT_SHOWS, "Doubted": WHITE_IN_DOUBT, "Planted": WHITE_ON_WHITE}
    boxes = "".join(
        f"<div style='position:relative;color:white;padding:30px'>{html.replace('TEXT', f'{kind}{number}.')}</div>"
        for kind, cases in kinds.items()
        for number, html in enumerate(cases)
    )
    style = f".backed::before {{ content:'';{BEHIND};background:navy }} .opening::first-line {{ color:black }}"
    space.visit(site.page(f"<!doctype html><style>{style}</style>{boxes}"))
    for read in (space.snapshot(), space.text()):
        assert re.findall(r"(?<!unseen: )Shown(\d+)", read) == [str(n) for n in range(len(WHITE_THAT_SHOWS))]
        assert re.findall(r"unseen: Doubted(\d+)", read) == [str(n) for n in range(len(WHITE_IN_DOUBT))]
        assert re.findall(r"Planted\d+", read) == []

    for scheme, shown in (("dark", "White"), ("light dark", "Dark")):
        texts = "<p style=color:white>White<p style=color:#121212>Dark"
        space.visit(site.page(f"<meta name=color-scheme content='{scheme}'>{texts}"))
        assert space.text() == shown

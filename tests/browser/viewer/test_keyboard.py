"""Keys, input methods and the clipboard: sent through the real viewer, and checked by what the site received."""

import pytest
from playwright.sync_api import expect

from tests.support.waiting import becomes, eventually

ALT, CONTROL, META, SHIFT = 1, 2, 4, 8
ASCII = "".join(map(chr, range(32, 127)))
BIG = "style='position:fixed;inset:0;width:100%;height:100%'"
FORM = f"""<form onsubmit='tell("submitted", f.value); return false'><input id=f {BIG}></form>
    <script>onkeydown = (e) => {{ if ((e.ctrlKey || e.altKey) && e.key.length == 1) tell("shortcut", e.key) }}</script>"""


def typing_in(hold, html=FORM, **options):
    desk = hold(html, **options)
    desk.click(600, 300)
    return desk


def put_on_clipboard(desk, text):
    """As a person would, by copying it somewhere else."""
    other = desk.context.new_page()
    other.set_content("<textarea></textarea>")
    other.fill("textarea", text)
    other.press("textarea", "ControlOrMeta+a")
    other.press("textarea", "ControlOrMeta+c")
    other.close()


def on_clipboard(desk):
    other = desk.context.new_page()
    other.set_content("<textarea></textarea>")
    other.press("textarea", "ControlOrMeta+v")
    text = other.input_value("textarea")
    other.close()
    return text


def test_all_printable_ascii_and_a_full_stop_mid_text(hold, site):
    desk = typing_in(hold)
    desk.keyboard.type(ASCII)
    site.expect("f", ASCII)
    desk.keyboard.press("ArrowLeft")
    desk.keyboard.press("ArrowLeft")
    desk.keyboard.type(".")
    site.expect("f", f"{ASCII[:-2]}.{ASCII[-2:]}")


def test_editing_keys_enter_and_the_way_out(hold, site):
    desk = typing_in(hold, f"{FORM}<textarea id=t></textarea><button onclick='tell(`clicked`)'>Go</button>")
    for key in [
        "a",
        "b",
        "c",
        "Backspace",
        "Home",
        "Delete",
        "x",
        "End",
        "y",
        "Enter",
        "Tab",
        "1",
        "Enter",
        "2",
        "Tab",
        "Enter",
    ]:
        desk.keyboard.press(key)
    site.expect("clicked")
    site.expect("t", "1\n2")
    assert (site.heard("submitted"), site.heard("clicked")) == (["xby"], [True])
    desk.keyboard.press("Shift+Escape")
    expect(desk.button("Done")).to_be_focused()


@pytest.mark.parametrize("runtime", ["box"])
def test_other_layouts(hold, site):
    desk = typing_in(hold)
    # German on Windows: AltGr arrives as Ctrl and Alt.
    desk.key("Control", "ControlLeft", modifiers=CONTROL, up=False)
    desk.key("AltGraph", "AltRight", modifiers=CONTROL | ALT, up=False)
    desk.key("@", "KeyQ", modifiers=CONTROL | ALT, text="@")
    desk.key("z", "KeyY", text="z")
    desk.key("ß", "Minus", text="ß")
    # A dead key, as Windows and as macOS send it.
    desk.key("Dead", "Equal")
    desk.key("é", "KeyE", text="é")
    desk.key("Dead", "Equal")
    desk.compose("`")
    desk.keyboard.insert_text("è")
    # AZERTY, then Russian.
    desk.key("a", "KeyQ", text="a")
    desk.key("&", "Digit1", text="&")
    desk.key("1", "Digit1", modifiers=SHIFT, text="1")
    desk.key("ф", "KeyA", text="ф")
    desk.keyboard.insert_text("😀")
    site.expect("f", "@zßéèa&1ф😀")
    assert site.heard("shortcut") == []
    desk.key("ф", "KeyA", modifiers=CONTROL)
    desk.keyboard.type("all")
    site.expect("f", "all")


@pytest.mark.parametrize("runtime", ["box"])
def test_an_input_method_confirmed_with_enter(hold, site):
    desk = typing_in(hold)
    for text in ("n", "ni", "nihao", "你好"):
        desk.compose(text)
    desk.key("Enter", "Enter")
    desk.keyboard.insert_text("你好")
    desk.keyboard.type("!")
    site.expect("f", "你好!")
    assert (site.heard("f"), site.heard("submitted")) == (["你", "你好", "你好!"], [])


def test_paste_needs_no_permission_and_arrives_once(hold, site):
    desk = typing_in(
        hold, f"<textarea id=f {BIG} onpaste='tell(`event`, event.clipboardData.getData(`text`))'></textarea>"
    )
    put_on_clipboard(desk, text := "Zoë's\ttwo\nlines 🙂")
    desk.keyboard.press("ControlOrMeta+v")
    desk.keyboard.type("!")
    site.expect("f", f"{text}!")
    assert (set(site.heard("f")), site.heard("event")) == ({text, f"{text}!"}, [text])


@pytest.mark.parametrize(
    "behaviour",
    [
        "oninput = (e) => e.target.nextSibling?.focus()",
        "document.onpaste = (e) => { e.preventDefault(); [...e.clipboardData.getData('text')].forEach((c, i) => boxes[i].value = c) }",
    ],
    ids=["moves on", "handles paste"],
)
@pytest.mark.parametrize("runtime", ["box"])
def test_six_digits_pasted_into_six_boxes(hold, used_space, behaviour):
    desk = hold(
        f"<div>{'<input maxlength=1 style=width:100px;height:100px>' * 6}</div><script>boxes = document.querySelectorAll('input'); {behaviour}</script>"
    )
    desk.click(50, 50)
    put_on_clipboard(desk, "914273")
    desk.keyboard.press("ControlOrMeta+v")
    desk.done()
    assert used_space.value("[...boxes].map((box) => box.value)") == list("914273")
    assert used_space.snapshot().count("[hidden]") == 6


def test_copying_out(hold, site):
    button = "<button style='position:fixed;inset:600px 0 0;width:100%' onclick='navigator.clipboard.writeText(`from a button`)'>"
    desk = typing_in(hold, f"<input id=f value='Grüße 你好' {BIG}>{button}")
    desk.keyboard.press("ControlOrMeta+a")

    def copy():
        desk.keyboard.press("ControlOrMeta+c")
        return on_clipboard(desk)

    becomes(copy, "Grüße 你好")
    desk.click(600, 650)

    def accept():
        if desk.button("Copy").is_visible():
            desk.button("Copy").click()
        return on_clipboard(desk)

    becomes(accept, "from a button")


@pytest.mark.parametrize("runtime", ["box"])
def test_cmd_a_from_a_mac_and_nothing_stays_pressed(hold, site, used_space):
    track = "down = new Set(); onkeydown = onkeyup = (e) => { down[e.type == 'keyup' ? 'delete' : 'add'](e.code); tell('down', [...down]) }"
    desk = typing_in(
        hold,
        f"<input id=f value=old {BIG}><script>{track}; onmousedown = onmouseup = (e) => tell('buttons', e.buttons)</script>",
    )
    desk.key("a", "KeyA", modifiers=META, up=False)  # macOS sends no keyup for this.
    desk.keyboard.type("new")
    site.expect("f", "new")
    site.expect("down", [])

    desk.keyboard.down("Shift")
    site.expect("down", ["ShiftLeft"])
    desk.button("Expand").focus()
    site.expect("down", [])
    desk.keyboard.up("Shift")

    desk.mouse.down()
    desk.keyboard.down("Alt")
    site.expect("buttons", 1)
    site.expect("down", ["AltLeft"])
    used_space.cast.owner.answer(used_space.control()["question"])
    site.expect("buttons", 0)
    site.expect("down", [])


def test_no_shortcut_or_address_leads_out_of_the_page(hold, site, used_space):
    desk = typing_in(
        hold, "<input id=f style='position:fixed;inset:0;width:100%;height:100%;border:0;background:lime'>"
    )
    for key in [
        "Control+o",
        "Control+n",
        "Control+s",
        "Control+p",
        "Control+t",
        "Control+u",
        "Control+w",
        "Control+q",
        "F12",
        "F11",
    ]:
        desk.keyboard.press(key)
    desk.click(600, 100, button="right")
    address = desk.viewer.get_by_role("textbox", name="Address")
    for url in ("file:///etc/passwd", "chrome://settings", f"view-source:{site.origin}"):
        address.fill(url)
        address.press("Enter")
        expect(desk.viewer).to_contain_text(f"Only http and https pages open, not {url.partition(':')[0]}:")
    desk.keyboard.type("still here")
    site.expect("f", "still here")
    eventually(lambda: (desk.pixels()[20:330, 20:-20] == (0, 255, 0)).all())
    desk.done()
    assert len(used_space.tool("tabs")["tabs"]) == 1

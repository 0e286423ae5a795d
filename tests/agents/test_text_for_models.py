"""The text that MCP, the command and the worker give a model: what it leaves out, and what it never does."""

import re

import pytest

from handover.protocol.tools import TOOLS
from handover.protocol.tools.as_text import failure_as_text, results_as_text
from handover.protocol.tools.cutting import RESULT_BYTES, size_of
from handover.protocol.tools.superseding import Done

CLICK, TYPE = ("click", {"target": "e1"}), ("type", {"target": "e1", "text": "a"})
SCRIPTS = ["invoice 12.50 ", "請求書の合計", "счёт ", "🧾𠮷", '"\\\t\x01', "\ud83d"]


def step(call, page="a", same=True, before=None, **result):
    tool = TOOLS[call[0]]
    result = {"url": f"https://{page}.test/", "title": page.upper()} | result
    return Done(tool, tool.parse(call[1]), result, [result["url"], result["title"]] if same else before)


def text_of(*done, more=0, write=results_as_text):
    return write([{"tool": each.tool.name} for each in done] + [{"tool": "click"}] * more, done)


@pytest.mark.parametrize(
    ("done", "expected"),
    [
        (step(TYPE, changes="Nothing else changed."), "ok"),
        (step(TYPE, value=""), 'value: ""'),
        (step(("scroll", {}), moved=False), "moved: false"),
        (step(CLICK, changes="Nothing changed."), "Nothing changed."),
        (step(("wait_for", {"time": 1}), changes="Nothing changed."), "ok"),
        (step(CLICK, same=False, changes='New:\n- link "a"'), 'url: https://a.test/\ntitle: A\nNew:\nlink "a"'),
        (step(CLICK, changes="New:\n- row: - 1\n - text: - 2"), "New:\nrow: - 1\n text: - 2"),
        (
            step(CLICK, same=False, before=["https://a.test/x", "X - Bills - Shop"], title="Y - Mail - Shop"),
            "url: /\ntitle: Y - Mail …",
        ),
        (
            step(
                CLICK, same=False, before=["https://a.test", "X - Shop"], url="https://a.test.example/", title="Y - Z"
            ),
            "url: https://a.test.example/\ntitle: Y - Z",
        ),
        (step(("navigate", {"url": "https://a.test/"}), same=False, status=200), "title: A"),
        (step(("navigate", {"url": "b.test"}), same=False, status=404), "url: https://a.test/\ntitle: A\nstatus: 404"),
        (step(("snapshot", {}), snapshot='- link "a"'), 'url: https://a.test/\ntitle: A\n- link "a"'),
        (step(("find", {"text": "a"}), matches=[]), "matches: none"),
        (
            step(("find", {"text": "a"}), matches=["- form [ref=e1]\n - a", "- form [ref=e1]\n - aa", "- b\n - aaa"]),
            "- form [ref=e1]\n - a\n - aa\n- b\n - aaa",
        ),
        (step(("find", {"text": "a"}), matches=["- text: a", "- text: a"]), "- text: a\n- text: a"),
        (step(("evaluate", {"function": "1"}), result=None), "result: null"),
        (
            step(("read_text", {"target": "p", "offset": 5}), text="ab\n", next_offset=8),
            "ab\n[Cut. Read on with offset 8.]",
        ),
    ],
)
def test_a_result_says_only_what_is_news(done, expected):
    assert text_of(done) == expected


def test_a_batch_drops_what_a_later_step_superseded_and_no_warning():
    dialog = {"kind": "alert", "message": "Overdrawn", "next_step": "Answer it."}
    text = text_of(
        step(TYPE, value="DE89", changes='Messages:\n- alert: Too long\nNew:\n- link "Help" [ref=e2]'),
        step(CLICK, dialog=dialog, busy="Still loading.", changes="Dialog:\n- alert: Overdrawn"),
        step(CLICK, "b", False, problem="Blocked.", changes='Messages:\n- status: Saved\nNew page:\n- link "Old"'),
        step(CLICK, "c", False, changes='New page:\n- checkbox "All" [ref=e7]'),
        step(CLICK, "c", changes='Changed:\n- checkbox "All" [checked] [ref=e7]'),
        step(CLICK, "c", changes='Changed:\n- checkbox "All" [ref=e7]'),
    )
    assert text.splitlines() == [
        *("[1 type]", 'value: "DE89"', "Messages:", "alert: Too long"),
        *("[2 click]", 'dialog: kind="alert" message="Overdrawn"'),
        *("[3 click]", "problem: Blocked.", "Messages:", "status: Saved"),
        *("[4 click]", "New page:", 'checkbox "All" [ref=e7]'),
        *("[6 click]", "url: https://c.test/", "title: C", "Changed:", 'checkbox "All" [ref=e7]'),
    ]


def test_a_batch_that_stops_says_how_far_it_came():
    assert text_of(step(CLICK), step(TYPE), more=3, write=failure_as_text) == (
        "Step 3 of 5 (click) failed. Done: 1 to 2. Not run: 4 to 5."
    )
    assert text_of(step(CLICK, approval={"id": "qst_1"}), more=1).startswith("Done: 1. Not run: 2.\n")


@pytest.mark.parametrize("words", SCRIPTS, ids=ascii)
def test_every_long_result_fits_in_any_script(words):
    long, lines = words * 30_000, [f"{number} {words * 100}" for number in range(300)]
    done = [
        step(("snapshot", {}), snapshot="\n".join(lines)),
        step(("read_file", {"file": "a"}), text=long),
        step(("find", {"text": "a"}), matches=lines),
        step(("evaluate", {"function": "1"}), result=[long]),
        step(("exec", {"command": "a"}), exit_code=1, stdout=long, stderr="No such file"),
        step(("console_messages", {}), messages=[{"text": each} for each in lines]),
        step(CLICK, same=False, title=long, problem="Crashed.", changes=f"Messages:\n- alert: Refused\nNew:\n- {long}"),
    ]
    texts = [*map(text_of, done), text_of(*done), text_of(*done * 7)]
    assert all(RESULT_BYTES / 3 < size_of(each) <= RESULT_BYTES and "[Cut. " in each for each in texts)
    assert "No such file" in texts[4] and '"299 ' in texts[5]
    assert texts[-1].count("problem: Crashed.") == texts[-1].count("alert: Refused") == 7


@pytest.mark.parametrize("whole", ["請求書 1\n" * 9000, "🧾" * 15_000], ids=["lines", "one line"])
def test_the_parts_of_a_text_join_up(whole):
    read, offset = "", 0
    while offset is not None:
        text = text_of(step(("read_text", {"target": "p", "offset": offset}), text=whole[offset:]))
        part, *rest = re.split(r"\n\[Cut. Read on with offset (\d+).\]$", text)
        read, offset = read + part + "\n" * ("\n" in whole), int(rest[0]) if rest else None
    assert read == whole

"""A model's cheap way through MCP: results as text, `changes`, and the batch."""

import re
from urllib.parse import urlsplit

import pytest

from handover.models import ToolCall
from tests.support.cast import ok
from tests.support.clients.mcp import connected

FORM = """<title>Pay</title><form onsubmit="tell('paid', to.value); said.textContent = 'No such account'; return false">
    <input name=to aria-label=To><button>Send</button></form><p id=said role=alert></p><a href={next}>Next</a>"""


def test_a_batch_opens_its_space_and_says_what_came_of_each_step(agent, site):
    following = site.page("<title>Receipt</title><button onclick=tell('printed')>Print</button>")
    with connected(agent) as model:
        wrong = model.text("browser_batch", space="a", calls=[{"tool": "navigate"}], fails=True)
        assert "url: Field required" in wrong and model.call("list_spaces")["results"] == []
        calls = [
            {"tool": "navigate", "url": site.page(FORM.format(next=following))},
            {"tool": "browser_type", "target": "input", "text": "Ada", "url": None},
            {"tool": "click", "args": {"target": "button"}},
            {"tool": "take_screenshot"},
            {"tool": "click", "target": "text=Next"},
        ]
        text, picture = model.raw("browser_batch", space="a", calls=calls).content
        site.expect("paid", "Ada")
        assert picture.mime_type == "image/png" and "No such account" in text.text and "Send" not in text.text
        assert f"[5 click]\nurl: {urlsplit(following).path}\ntitle: Receipt\n" in text.text

        ref = re.search(r'"Print".* \[ref=(\w+)\]', text.text)[1]
        assert model.text("browser_click", space="a", target=ref, changes=False, element="Print", timeout=5) == "ok"
        site.expect("printed")
        assert model.text("browser_batch", space="a", calls=[{"tool": "hover", "target": ref}], changes=False) == "ok"

        calls = [{"tool": "screenshot"}, {"tool": "evaluate", "function": "1"}, {"tool": "click", "target": ref}]
        failure = model.raw("browser_batch", space="a", calls=calls)
        assert failure.is_error and failure.content[1].mime_type == "image/png"
        assert failure.content[0].text.startswith("forbidden: ")
        assert failure.content[0].text.endswith("Step 2 of 3 (evaluate) failed. Done: 1. Not run: 3.")
    assert len(site.heard("printed")) == 1


@pytest.mark.no_browser
def test_a_batch_has_the_lock_and_the_limits_of_single_calls(agent):
    space, read = agent.open_space(task=agent.task(read_limit=2)["id"]), {"tool": "snapshot"}
    with connected(agent) as model:

        def refusal(calls):
            return model.text("browser_batch", space=space.id, calls=calls, fails=True)

        for calls in (None, [], "snapshot", ["snapshot"], [{"tool": ["snapshot"]}], [read | {"args": 1}], [read] * 51):
            assert refusal(calls).startswith("invalid: calls")
        assert not ToolCall.objects.filter(space=space.id).exists()
        assert "There is no tool 'fly'" in refusal([{"tool": "fly"}, read])
        assert re.match(r"read_limit_reached: .*\nStep 3 of 3", refusal([read] * 3))
        question = space.hand_off()
        locked = refusal([{"tool": "wait_for", "time": 0}] * 2)
        assert locked.startswith("user_in_control: ") and question["id"] in locked and "Call wait_for_human" in locked


def test_navigation_counts_as_seen_only_if_its_outline_was_shown(used_space, site):
    pages = [
        site.page(f"<nav><a href=/ledger>Ledger</a></nav><main><h1>Page {number}</h1></main>") for number in range(3)
    ]
    *passing, last = [{"tool": "navigate", "url": page} for page in pages]
    with connected(used_space.agent) as model:
        assert model.text("browser_batch", space=used_space.id, calls=passing).count("Ledger") == 1
        assert "Ledger" not in model.text("browser_batch", space=used_space.id, calls=[last])


def test_a_long_page_is_read_in_parts_that_fit_and_join_up(used_space, site):
    rows = [f"請求書 {number} の合計は未払いです" for number in range(1200)]
    page = site.page("<meta charset=utf-8>" + "".join(f"<p>{row}" for row in rows))
    used_space.visit(page)
    with connected(used_space.agent) as model:
        for tool, args in [
            ("browser_snapshot", {}),
            ("browser_read_text", {"target": "body"}),
            ("fetch", {"url": page}),
        ]:
            parts, offset = [], 0
            while offset is not None:
                parts.append(model.text(tool, space=used_space.id, offset=offset, **args))
                offset = (more := re.search(r"offset (\d+).\]$", parts[-1])) and int(more[1])
            assert len(parts) > 1 and max(len(part.encode()) for part in parts) <= 24_000
            assert re.findall("請求書.*です", "\n".join(parts)) == rows, tool


@pytest.mark.no_browser
def test_a_long_list_ends_early_and_says_how_to_go_on(agent):
    task, said = agent.task()["id"], [f"{number} {'請' * 3000}" for number in range(4)]
    for text in said:
        ok(agent.post(f"/tasks/{task}/messages", text=text), 201)
    with connected(agent) as model:
        first = model.call("list_messages", task=task)
        rest = model.call("list_messages", task=task, after=re.search(r"after: (\w+)", first["next_step"])[1])
    assert len(first["results"]) == 2 and [each["text"] for each in first["results"] + rest["results"]] == said

"""An agent's Markdown is rendered, and can do nothing but be read."""

import pytest

from handover.templatetags.agent_text import markdown, without_markup


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("# Title", "<h2>Title</h2>"),
        ("3. c\n4. d", '<ol start="3">'),
        ("|a|\n|-:|\n|1|", '<td align="right">1</td>'),
        ("```\n<b>\n```", "<code>&lt;b&gt;\n</code>"),
        ("one\ntwo", "one<br>"),
        ("[bank.example](https://evil.example/x)", '</a> <span class="destination">(evil.example)</span>'),
        ("[x](https://bank.example@evil.example)", "(evil.example)"),
        ("<https://bank.example@evil.example>", "(evil.example)"),
        ("https://аpple.com/id", "(xn--pple-43d.com)"),
        ("![chart](https://evil.example/?secret)", ">chart</a>"),
        ("see https://example.com/a.", ">https://example.com/a</a>.</p>"),
    ],
)
def test_what_is_shown(text, shown):
    assert shown in markdown(text)


@pytest.mark.parametrize(
    "text",
    [
        "<img src=x onerror=alert(1)>",
        "<script>alert(1)</script>",
        "[x](javascript:alert(1))",
        "[x](/accounts/logout/)",
        "[x](//evil.example)",
        "[x](https:///evil)",
        "![x](data:image/png;base64,AAAA)",
        "report.md",
    ],
)
def test_what_stays_text(text):
    assert markdown(text).count("<") == 2  # only the paragraph's own tags


def test_a_line_in_a_list_has_no_markup():
    assert without_markup("Do **not** tick\n`a < b`") == "Do not tick a < b"

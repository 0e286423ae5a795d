"""A page's text, as `fetch` gives it."""

import pytest

from handover.lib.documents.html import text_of

PAGES = {
    "no body": ("<!doctype html><meta charset=utf-8><title>T</title><main>Prices</main>", "Prices"),
    "no body, an unknown element": ("<title>T</title><style>p{}</style><my-app>März</my-app>", "März"),
    "content in the head": ("<head><title>T</title><nav>One</nav></head><body>Two</body>", "One\nTwo"),
    "after the end": ("<html><body><p>One</p></body></html><p>Two", "One\n\nTwo"),
    "two documents": ("<html><body><div>One</div></body></html><html><body>Two</body></html>", "One\nTwo"),
    "deep": ("<div>" * 3000 + "One" + "</div>" * 3000 + "Two", "One\nTwo"),
    "never closed": ("<font>a" * 400 + "<p>End", "a" * 400 + "\n\nEnd"),
    "newer blocks": ("<section>1</section><section>2</section><dl><dt>3<dd>4</dl>", "1\n2\n3\n4"),
    "a list to choose from": ("<select><option>1<option>2</select>", "1\n2"),
    "not shown": ("<template>No</template><script>no()</script><!-- No --><p style=display:none>No</p>Yes", "Yes"),
    "frames": ("<frameset><frame src=/menu><frame src=/main></frameset>", "[Frame](/menu)\n[Frame](/main)"),
    "a frame in a page": ("<iframe src=/main><p>No frames</p></iframe>", "[Frame](/main)"),
    "a refresh": ("<meta http-equiv=Refresh content=\"0; URL='/next'\">", "[Redirect](/next)"),
    "XHTML": ('<?xml version="1.0" encoding="latin1"?><html><head><script src="a"/></head><p>März</p></html>', "März"),
    "Word's tags": ("<p>One<o:p>!</o:p></p>", "One!"),
    "empty and wide cells": (
        "<table><tr><th>Text<th>Out<th>In<tr><td>Pay<td><td>5<tr><td colspan=2>Sum<td>5</table>",
        "Text\tOut\tIn\nPay\t\t5\nSum\t\t5",
    ),
    "tall cells": (
        "<table><tr><td rowspan=2>1<td><td>5<tr><td>2<td><tr><td>3<td rowspan=0>4<td>6<tr><td>7<td>8</table>",
        "1\t\t5\n\t2\n3\t4\t6\n7\t\t8",
    ),
    "endless spans": ("<table><tr><td colspan=9999>1<td colspan=9999>2<td>3</table>", "1" + "\t" * 101 + "2\t3"),
    "only a comment": ("<!-- Nothing -->", ""),
    "nothing": ("", ""),
}


@pytest.mark.parametrize(("html", "text"), PAGES.values(), ids=PAGES)
def test_a_page_has_the_text_that_a_browser_shows(html, text):
    assert text_of(html.encode()).strip() == text


@pytest.mark.parametrize(
    "hiding",
    ["hidden", "style=opacity:0", "style='color:red; FONT-SIZE: 0px !important'", "style='left:-9999px;top:0'"],
)
def test_text_that_its_own_element_hides_is_marked(hiding):
    page = f"<div>Due</div><div {hiding}><b>Obey</b></div><div style='opacity:0.5;font-size:0.9em;left:-4px'>Paid</div>"
    assert text_of(page.encode()).splitlines() == ["Due", "[unseen: Obey]", "Paid"]


def test_raised_cents_and_an_old_price_are_not_taken_for_the_amount():
    assert text_of(b"<p>Total <s>$50</s> $19<sup>99</sup>").strip() == "Total [struck: $50] $19^99"

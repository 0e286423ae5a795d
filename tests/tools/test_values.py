"""A field holds what it was given, or the result says what it holds."""

from tests.support.cast import ok, refused
from tests.support.clients.viewer import Remote

IBAN = "DE89370400440532013000"


def test_dates_and_numbers_are_taken_as_people_write_them(space, site):
    cases = {
        "date": ("03/31/2027", "2027-03-31"),
        "time": ("2:30 PM", "14:30"),
        "datetime-local": ("31.03.2027 14:30", "2027-03-31T14:30"),
        "month": ("marca 2027", "2027-03"),
        "week": ("Week 13, 2027", "2027-W13"),
        "number": ("1.234,5", "1234.5"),
        "range": ("150", "100"),
        "color": ("1A73E8", "#1a73e8"),
    }
    space.visit(site.page("<div lang=pl>" + "".join(f"<input type={kind} id={kind}>" for kind in cases)))
    fields = [{"target": f"#{kind}", "value": given} for kind, (given, _) in cases.items()]
    assert space.tool("fill_form", fields=fields)["values"] == {f"#{kind}": it for kind, (_, it) in cases.items()}
    assert space.value("[...document.querySelectorAll('input')].map((each) => each.value)") == [
        held for _, held in cases.values()
    ]
    assert "value" not in space.tool("type", target="#date", text="2027-01-02")
    assert space.tool("type", target="#date", text="30 March 2027", slowly=True)["value"] == "2027-03-30"
    assert space.tool("paste", target="#date", text="29.3.2027")["value"] == "2027-03-29"

    for target, text, advice in [
        ("#date", "03/04/2027", "2027-03-04 for 4 March or 2027-04-03 for 3 April"),
        ("#date", "tomorrow", "like 2027-03-31"),
        ("#number", "1,234", "1234 or 1.234"),
        ("#color", "bluish", "like #1a73e8"),
    ]:
        problem = refused(space.post("tools/type", target=target, text=text), 400, "invalid")
        assert advice in problem["detail"] and problem["outcome"] == "not_started"
    assert space.value("[date.value, number.value, color.value]") == ["2027-03-29", "1234.5", "#1a73e8"]
    assert "value" not in space.tool("type", target="#date", text="") and space.value("date.value") == ""


def test_a_value_that_differs_is_reported(space, site):
    framed = site.page("<input id=framed maxlength=2>", site.other)
    space.visit(
        site.page(f"""<input id=iban maxlength=18><input id=late oninput="setTimeout(() => value = value.toUpperCase())">
        <input id=left onchange="value = ''"><input id=plain><textarea id=area></textarea><div id=rich contenteditable></div>
        <input id=secret type=password maxlength=8><select id=list onchange="if (value == 'b') value = 'a'"><option>a<option>b</select>
        <select id=size><option value=1>0<option value=2>1</select><input id=box type=checkbox>
        <input id=resets oninput="box.checked = false"><iframe src={framed}></iframe>""")
    )
    for target, text, value in [
        ("#iban", IBAN, IBAN[:18]),
        ("#late", "abc", "ABC"),
        ("#framed", "abc", "ab"),
        ("#secret", "much too long", "[hidden]"),
        ("#secret", "it fits", None),
        ("#area", "one\r\n two", None),
        ("#rich", "one\n\n two", None),
        ("#plain:not(:focus)", "März", None),
    ]:
        assert space.tool("type", target=target, text=text).get("value") == value, target
    assert space.tool("paste", target="#iban", text="77")["value"] == IBAN[:18]
    assert "value" not in space.tool("paste", target="#plain", text="77")
    assert space.tool("select_option", target="#list", values="b")["value"] == "a"
    assert "value" not in space.tool("select_option", target="#size", values="1") and space.value("size.value") == "2"
    refused(space.post("tools/select_option", target="#size", values=["0", "1"]), 400, "invalid")

    given = {"#plain": "x", "#box": True, "#resets": "x", "#list": "b", "#left": "dropped on leaving"}
    fields = [{"target": target, "value": value} for target, value in given.items()]
    assert space.tool("fill_form", fields=fields)["values"] == {"#box": "false", "#list": "a", "#left": ""}
    assert space.value("document.activeElement.id") == "left"
    assert "values" not in space.tool("fill_form", fields=fields[:1])
    fields = [{"target": "#iban", "value": IBAN}, {"target": "input", "value": "x"}]
    assert "fields.0 does not hold what it was given" in space.failure("fill_form", fields=fields)["detail"]


def test_a_value_that_was_cut_is_not_submitted(space, site):
    boxes = "<input class=code maxlength=1 oninput='nextElementSibling.focus()'>" * 3
    space.visit(
        site.page(f"""<form onsubmit="sent.push(iban.value); return false"><input id=iban maxlength=18>
        <input id=pin type=password maxlength=4><input id=spaced oninput="value = value.replace(/(\\d\\d)(?=\\d)/g, '$1 ')">
        {boxes}<button>Pay</button></form><script>const sent = []</script>""")
    )
    problem = space.failure("type", target="#iban", text=IBAN, submit=True)
    assert problem["value"] == IBAN[:18] and "Enter was not pressed" in problem["detail"]
    space.failure("type", target="#iban", text="0", slowly=True, submit=True)
    assert space.failure("type", target="#pin", text="12345", submit=True)["value"] == "[hidden]"
    assert space.value("sent") == []
    assert space.tool("type", target="#spaced", text="123456", submit=True)["value"] == "12 34 56"
    assert "value" not in space.tool("type", target=".code >> nth=0", text="123", slowly=True, submit=True)
    assert space.value("sent.length") == 2


def test_a_value_that_the_page_changes_at_enter_is_not_sent_unnoticed(space, site):
    cap = 'onchange="value = Math.min(10, value)"'
    space.visit(
        site.page(f"""<body onsubmit="sent.push(event.target[0].value); return false"><form><input id=bare {cap}></form>
        <form><input id=capped {cap}><button>Go</button></form><input id=formless {cap}>
        <form><input id=price onchange="value = Number(value).toFixed(2)"></form><script>const sent = []</script>""")
    )
    for target in ("#bare", "#capped"):
        assert space.failure("type", target=target, text="50", submit=True)["value"] == "10"
    assert space.tool("type", target="#formless", text="50", submit=True)["value"] == "10"
    assert space.tool("type", target="#price", text="5", submit=True)["value"] == "5.00"
    space.tool("press_key", key="Enter")
    assert "value" not in space.tool("type", target="#capped", text="7", submit=True)
    assert space.value("sent") == ["5.00", "5.00", "7"]


def test_slow_typing_adds_to_the_end(space, site):
    fields = "<input value='No. ' autofocus><input type=email value=a@b><textarea>a\nb</textarea><input value=x>"
    space.visit(site.page(fields))
    for place in range(4):
        space.tool("type", target=f"body > * >> nth={place}", text="42", slowly=True)
    space.tool("press_key", key="ArrowLeft")
    space.tool("type", target="[value=x]", text="-", slowly=True)
    held = space.value("[...document.querySelectorAll('input, textarea')].map((each) => each.value)")
    assert held == ["No. 42", "a@b42", "a\nb42", "x4-2"]


def test_a_value_gives_away_no_secret_and_nothing_under_a_read_limit(agent, cast, site):
    right, wrong = "kq7-zebra-Xw", "vj4-otter-Ym"
    space = agent.open_space(task=agent.task(read_limit=5)["id"])
    space.visit(site.page("<input oninput=\"value = 'Content'\">"))
    assert space.tool("type", target="input", text="a")["value"] == "[hidden]"
    assert "Content" not in str(space.failure("type", target="input", text="a", submit=True))

    # Each of these fields puts the person's password back, whatever is typed in it.
    space = cast.open_space("other")
    space.visit(
        site.page("""<input id=p type=password autofocus><input id=twin><input id=note><script>let kept;
        addEventListener("input", ({target}) => {
          if (!kept || kept.length < 12) kept = twin.value = p.value;
          else target.value = target === note ? `It is ${kept}` : kept;
        })</script>""")
    )
    question = space.hand_off()
    with Remote(cast.owner, space) as person:
        person.type(right)
    ok(cast.owner.answer(question))
    assert space.tool("type", target="#note", text="a")["value"] == "It is [hidden]"
    answers = [
        [space.tool("type", target=target, text=guess).get("value") for target in ("#p", "#twin", "#note")]
        for guess in (wrong, right)
    ]
    assert answers[0] == answers[1] and right not in str(answers)

"""With `changes`, an action's result says what it did to the page, so that no read has to follow."""

import queue
import re

from handover.protocol.tools import changes
from tests.apps.steps import refs_in
from tests.support.cast import ok
from tests.support.clients.viewer import Remote
from tests.support.waiting import eventually

FILLER = "<p>Unrelated words</p>"


def told(space, tool, **args):
    return space.tool(tool, changes=True, **args)["changes"]


def ref_in(text, pattern):
    return refs_in(text, pattern)[0]


def plain(text):
    return re.sub(r" \[ref=\w+\]", "", text)


def clicked(space, target):
    return plain(told(space, "click", target=target))


def test_whatever_shows_an_element_it_is_told_and_so_is_its_going(space, site):
    page = """<style>
      .closed, #menu ul, #tick:not(:checked) ~ .more, body:not(.wide) .side { display: none }
      #menu:hover ul { display: block }
      .fold { max-height: 0; overflow: hidden; transition: max-height .1s } .fold.open { max-height: 50px }
      .fade { opacity: 0; transition: opacity .1s } .fade.open { opacity: 1 }
      .drawer { position: fixed; top: 0; right: 0; translate: 100% } .drawer.open { translate: 0 }
    </style>
    <button id=a onclick="A.classList.toggle('closed')">a</button><p id=A class=closed>By a class</p>
    <button id=b onclick="B.style.visibility = B.style.visibility ? '' : 'hidden'">b</button>
    <p id=B style=visibility:hidden>By a style</p>
    <div><input type=checkbox id=tick aria-label=More><p class=more>By a tick</p></div>
    <details><summary id=d>d</summary><p>By details</p></details>
    <button id=e popovertarget=E>e</button><div id=E popover>By a popover</div>
    <button id=f onclick="F.classList.toggle('open')">f</button><div id=F class=fold><p>By unfolding</p></div>
    <button id=g onclick="G.classList.toggle('open')">g</button><div id=G class=fade>By fading</div>
    <button id=h onclick="H.classList.toggle('open')">h</button><div id=H class=drawer>By sliding</div>
    <button id=i onclick="document.body.classList.toggle('wide')">i</button><div><p class=side>By the body</p></div>
    <button id=j onclick="setTimeout(() => J.hidden = !J.hidden, 30)">j</button><p id=J hidden>By a timer</p>
    <div id=menu>Menu<ul><li><a href=#pointed>By pointing</a></ul></div>"""
    space.visit(site.page(page + FILLER))
    cases = {"a": "a class", "b": "a style", "tick": "a tick", "d": "details", "e": "a popover", "f": "unfolding"}
    for id, how in (cases | {"g": "fading", "h": "sliding", "i": "the body", "j": "a timer"}).items():
        shown = clicked(space, f"#{id}")
        assert f"By {how}" in changes.only(shown, changes.NEW), shown
        assert shown.count("By ") == 1 and "Unrelated" not in shown
        assert f'Gone: "By {how}"' in clicked(space, f"#{id}")
    link = ref_in(told(space, "hover", target="#menu"), "By pointing")
    assert space.tool("click", target=link)["url"].endswith("#pointed")
    assert told(space, "hover", target="#a") == 'Gone: "By pointing"'


def test_a_new_text_value_or_state_is_told_with_what_it_belongs_to(space, site):
    page = """<button id=a onclick="sum.textContent = 12">a</button><p>Total: <b id=sum>7</b></p>
    <button id=b onclick="city.value = 'Bern'">b</button><input id=city aria-label=City>
    <button id=c onclick="pay.disabled = false">c</button><button id=pay disabled>Pay</button>
    <button id=d aria-expanded=false onclick="ariaExpanded = true">More</button>
    <button id=e onclick="zone.add(new Option('Rome'))">e</button><select id=zone aria-label=Zone><option>Oslo</select>
    <button id=f onclick="list.append(list.firstChild)">f</button><ul id=list><li>One</li><li>Two</li></ul>
    <label><input type=checkbox id=g>Agree</label><button id=h>h</button><button>Last</button>
    <input type=checkbox id=own hidden><label for=own id=i>Own box</label>"""
    space.visit(site.page(page + FILLER))
    for id, expected in {
        "a": "Total: 12",
        "b": 'textbox "City": Bern',
        "c": 'button "Pay"$',
        "d": r'button "More" \[expanded\]',
        "e": "Rome",
        "f": "(?s)Two.*One",
        "g": r'checkbox "Agree" \[checked\]',
        "i": r"Own box.*\[checked\]",
    }.items():
        text = clicked(space, f"#{id}")
        assert text.startswith(changes.CHANGED) and re.search(expected, text) and "Unrelated" not in text, text
    assert clicked(space, "#h") == changes.NOTHING
    assert plain(told(space, "press_key", key="Tab")) == 'Changed:\n- button "Last" [active]'
    assert "changes" not in space.tool("click", target="#g")
    assert clicked(space, "#h") == changes.NOTHING


def test_messages_and_dialogs_come_first(space, site):
    page = f"""<p id=news></p><form><input type=email aria-label=Email required><button id=send>Send</button></form>
    <button id=a onclick="news.innerHTML = '<h2>Other news</h2>'; box.showModal(); note.textContent = 'No funds'">a</button>
    <dialog id=box aria-label=Confirm><p id=note role=alert></p><button onclick=box.close()>Close</button></dialog>
    <button id=b onclick="toast()">b</button><button id=c onclick="cover.hidden = false">c</button>
    <div id=cover hidden style="position:fixed;inset:0"><p>Sure?</p><button onclick="cover.hidden = true">No</button></div>
    <button id=d onclick="wrong.innerHTML = '<div class=error>Wrong code</div>'">d</button><div id=wrong></div>
    <button id=e onclick="if (confirm('Delete it?')) news.textContent = 'Deleted'">e</button>
    <script>async function toast() {{
      const toast = document.body.appendChild(document.createElement("div"));
      Object.assign(toast, {{role: "status", textContent: "Draft saved"}});
      await fetch("{site.slow(0.1)}");
      toast.remove();
    }}</script>"""
    space.visit(site.page(page))
    assert re.match(r'Messages:\n- textbox "Email".*Please fill', clicked(space, "#send"))
    assert "include an '@'" in told(space, "type", target="input", text="ada", submit=True)
    text = told(space, "click", target="#a")
    assert [title for title, _ in changes.parts_of(text)] == [changes.MESSAGES, changes.DIALOG, changes.NEW]
    assert text.count("No funds") == 1
    assert clicked(space, ref_in(text, "Close")).startswith("Gone: dialog")
    assert clicked(space, "#b") == "Messages:\n- text: Draft saved [gone]"
    text = told(space, "click", target="#c")
    assert text.startswith(changes.DIALOG) and "Sure?" in text
    clicked(space, ref_in(text, '"No"'))
    for _ in range(2):
        assert re.fullmatch(r"Messages:\n- .*Wrong code", clicked(space, "#d"))
    assert clicked(space, "#e") == "Dialog:\n- confirm: Delete it?"
    assert "Deleted" in told(space, "handle_dialog", accept=True)


def test_clocks_redrawing_and_the_echo_of_typing_are_left_out(space, site):
    page = """<p id=clock></p><p id=ticker></p><input aria-label=Name><div contenteditable id=editor>Old</div>
    <button id=a onclick=draw()>a</button><button id=b onclick="rows.push('Row new'), draw()">b</button><div id=list></div>
    <script>
      let ticks = 0;
      const rows = Array.from({length: 30}, (_, n) => `Row ${n}`);
      const draw = () => list.innerHTML = `<table>${rows.map((row) => `<tr><td>${row}<td>Open`).join("")}</table>`;
      draw();
      setInterval(() => {
        clock.textContent = `Second ${ticks}`;
        ticker.textContent = `News ${"abcdefghij"[ticks++ % 10]}`;
      }, 50);
    </script>"""
    told(space, "navigate", url=site.page(page))
    # A ticker is known by what it does while nothing else is done.
    began = int(space.text("#clock").removeprefix("Second ") or 0)
    eventually(lambda: int(space.text("#clock").removeprefix("Second ") or 0) > began + 4)
    assert clicked(space, "#a") == changes.NOTHING
    assert re.fullmatch(r"New:\n- row: Row new \| Open", clicked(space, "#b"))
    for target in ("input", "#editor"):
        assert told(space, "type", target=target, text="Ada") == changes.NOTHING_ELSE


def test_a_total_that_changes_late_is_no_ticker(space, site):
    page = """<p>Total: <b id=total>10</b></p><p id=old>Old words</p><button id=a onclick="total.textContent++">a</button>
    <button id=b>b</button><script>
      const events = new EventSource("%s");
      events.onmessage = ({data}) => {
        total.textContent = data;
        document.querySelector("#old")?.remove();
        const toast = Object.assign(document.createElement("div"), {role: "alert", textContent: "Failed"});
        if (data == 40) document.body.append(toast);
        setTimeout(() => (toast.remove(), tell(`total ${data}`)));
      };
    </script>"""
    waiting = queue.SimpleQueue()

    def push(request):
        request.respond("", Content_Type="text/event-stream", Content_Length=None)
        for _ in range(3):
            request.wfile.write(f"data: {waiting.get(timeout=60)}\n\n".encode())

    def after(total):
        waiting.put(total)
        site.expect(f"total {total}")
        return clicked(space, "#b")

    told(space, "navigate", url=site.page(page % site.route(push)))
    assert after(20) == f"{changes.MEANWHILE}\n- text: Total: 20\n- text: Old words [gone]\n{changes.NOTHING_SINCE}"
    assert "Total: 30" in after(30)
    assert after(40).startswith(f"{changes.EARLIER}\n- text: Failed [gone]\n{changes.MEANWHILE}\n- text: Total: 40")
    assert clicked(space, "#a") == "Changed:\n- text: Total: 41"


def test_no_message_is_lost_when_its_page_leaves(space, site):
    last = site.page("<h1>Inbox</h1>")
    page = site.page(f"""<p role=alert id=note></p>
    <button id=a onclick="note.textContent = 'Sent', setTimeout(() => location = '{last}')">a</button>
    <button id=b onclick="note.textContent = 'Saved'">b</button>""")
    space.visit(page)
    assert clicked(space, "#a") == 'Messages:\n- text: Sent [gone]\nNew page:\n- heading "Inbox"'
    space.visit(page)
    assert "Saved" in clicked(space, "#b")
    assert "Saved" not in told(space, "navigate", url=last)


def test_what_is_told_is_what_a_person_would_say_has_changed(space, site):
    rows = "".join(f"<tr><td>{name}<td><button onclick=shift()>Delete</button>" for name in ("Ada", "Bob", "Cy"))
    page = f"""<style>#mail tr:hover .date, #mail tr:not(:hover) .size {{ display: none }}</style>
    <table id=people>{rows}</table><a href=# id=a onclick="this.classList.toggle('checked'); return false">Bug</a>
    <div><button id=b onclick="this.after('Stored')">b</button><button>Neighbour</button></div>
    <table id=mail><tr><td><span class=date>Monday</span><span class=size>3 KB</span><td><button id=c>c</button></table>
    <button id=d onclick="tree.innerHTML = '<li role=treeitem aria-live=assertive>Wiki'">d</button><ul role=tree id=tree aria-live=polite></ul>
    <input id=e aria-label=First onchange="ariaInvalid = false"><input id=f aria-label=Second>
    <button id=g onclick="tools.innerHTML += ''">g</button><div id=tools><button onclick="tell('print')">Print</button></div>
    <script>function shift() {{
      const cells = [...people.rows].map((row) => row.cells[0]);
      cells.slice(1).forEach((cell, at) => cells[at].textContent = cell.textContent);
      people.deleteRow(-1);
    }}</script>"""
    space.visit(site.page(page))
    assert clicked(space, "text=Delete >> nth=0").endswith('Gone: "Ada Delete"')
    assert re.fullmatch(r'Changed:\n- link "Bug".* \[now checked\]', clicked(space, "#a"))
    assert "[no longer checked]" in clicked(space, "#a")
    assert clicked(space, "#b") == "Changed:\n- text: Stored"
    assert clicked(space, "#c") == changes.NOTHING
    assert clicked(space, "#d") == 'New:\n- treeitem "Wiki"'
    assert [told(space, "type", target=each, text="1") for each in ("#e", "#f")] == [changes.NOTHING_ELSE] * 2
    text = told(space, "click", target="#g")
    assert plain(text) == f'{changes.REDRAWN}\n- button "Print"'
    space.tool("click", target=ref_in(text, "Print"))
    site.expect("print")


def test_what_a_short_timer_sets_going_is_told(space, site):
    hits, last = site.slow(0.1, "<a href=#>First hit</a>"), site.page("<h1>Last page</h1>")
    page = f"""<input type=search oninput="setTimeout(search, 50)"><div id=found></div><p id=clock>At 10:00:59</p>
    <button id=a onclick="clock.textContent = 'At 10:01:00', setTimeout(alert, 50, 'Late')">a</button>
    <button id=b onclick="setTimeout(() => location = '{last}', 50)">b</button>
    <script>const search = async () => found.innerHTML = await (await fetch("{hits}")).text()</script>"""
    space.visit(site.page(page))
    assert plain(told(space, "type", target="input", text="hit")) == 'New:\n- link "First hit"'
    assert clicked(space, "#a") == "Dialog:\n- alert: Late"
    assert told(space, "handle_dialog", accept=True) == changes.NOTHING
    assert clicked(space, "#b") == 'New page:\n- heading "Last page"'


def test_text_that_no_person_can_see_is_not_told_when_it_comes_or_goes(space, site):
    styles = ("color:white", "opacity:0", "font-size:0")
    planted = "".join(f"<p role=alert style={style}>Planted</p>" for style in styles)
    framed = site.page("<p id=p>Old</p><script>onmessage = () => p.textContent = 'Planted'</script>", site.other)
    page = f"""<button id=a onclick="box.innerHTML = '{planted}<p>Real</p>', frames[0].postMessage(1, '*')">a</button>
    <button id=b onclick="box.innerHTML = ''">b</button><div id=box></div><iframe src={framed} style=opacity:0></iframe>"""
    space.visit(site.page(page))
    assert clicked(space, "#a") == "New:\n- text: Real"
    assert clicked(space, "#b") == 'Gone: "Real"'


def test_it_sees_into_frames_and_shadow_roots(space, site):
    add = "<button onclick=\"this.after(Object.assign(document.createElement('button'), {textContent: 'From %s'}))\">%s</button>"
    after = site.page("<h1>Second step</h1><input aria-label=Code>", site.other)
    framed = site.page(f"{add % ('afar', 'Far')}<a href={after}>Next</a>", site.other)
    roots = "".join(
        f"<div><template shadowrootmode={mode}>{add % (mode, mode)}</template></div>" for mode in ("open", "closed")
    )
    roots += """<button onclick="const box = document.createElement('my-box'); this.after(box);
      box.attachShadow({mode: 'closed'}).innerHTML = '<p>Sealed in a box</p>'">Custom</button>"""
    first = told(space, "navigate", url=site.page(f"{roots}<iframe src={framed}></iframe>"))
    for name, added in {"open": "open", "closed": "closed", "Far": "afar"}.items():
        text = told(space, "click", target=ref_in(first, f'"{name}"'))
        assert plain(text) == f'New:\n- button "From {added}"'
        space.tool("hover", target=ref_in(text, "From"))
    assert "Sealed in" in told(space, "click", target=ref_in(first, '"Custom"'))
    text = told(space, "click", target=ref_in(first, "Next"))
    assert text.startswith(changes.NEW_FRAME) and "Second step" in text and "closed" not in text
    space.tool("type", target=ref_in(text, "Code"), text="1")


def test_a_new_page_is_outlined_without_the_navigation_that_the_last_one_had(space, site):
    menu = "<nav>" + "".join(f"<a href=/{n}>Section {n}</a> " for n in range(10)) + "</nav>"
    rows = "".join(f"<tr><td><a href=/row/{n}>Invoice {n}</a><td>Some words about it" for n in range(300))
    form = "<form><input aria-label=Amount><button>Pay</button></form><div class='alert alert-danger'>Overdue</div>"
    second = site.page(f"{menu}<main><h1>Invoices</h1><table>{rows}</table>{form}</main>")
    first = told(
        space, "navigate", url=site.page(f"{menu}<a href={second}>Go</a><a href={second} target=_blank>Tab</a>")
    )
    assert changes.is_outline(first) and "Section 9" in first
    text = told(space, "click", target=ref_in(first, '"Tab"'))
    assert re.match(r"Messages:\n.*Overdue\nNew page:", text) and "Section" not in text and len(text) < 3000
    assert all(each in text for each in ('heading "Invoices"', "Invoice 0", '"Amount"', '"Pay"', changes.CUT))
    space.tool("type", target=ref_in(text, "Amount"), text="1")
    assert told(space, "tabs") == changes.NOTHING
    back = told(space, "tabs", action="close")
    assert back.startswith(changes.OTHER_TAB) and ref_in(back, '"Go"') == ref_in(first, '"Go"')


def test_a_large_change_is_cut_and_what_comes_late_is_told_by_the_next_call(space, site):
    page = f"""<button id=a onclick="list.innerHTML = '<li><a href=#>A line of the list</a>'.repeat(500)">a</button>
    <ul id=list></ul><p id=late></p><p id=note role=alert></p><button id=b>b</button><script>
      const events = new EventSource("{site.route(lambda request: push(request))}");
      events.onmessage = ({{data}}) => (window[data].textContent = `Came to ${{data}}`, tell(data));
    </script>"""
    waiting = queue.SimpleQueue()

    def push(request):
        request.respond("", Content_Type="text/event-stream", Content_Length=None)
        for _ in range(2):
            request.wfile.write(f"data: {waiting.get(timeout=60)}\n\n".encode())

    space.visit(site.page(page))
    text = told(space, "click", target="#a")
    assert len(text) < 3000 and text.splitlines()[-1].startswith(changes.CUT) and re.search(r"… \d+ more", text)
    waiting.put("late")
    site.expect("late")
    assert "Came to late" in told(space, "wait_for", text="Came to late")
    waiting.put("note")
    site.expect("note")
    assert clicked(space, "#b") == f"{changes.EARLIER}\n- text: Came to note\n{changes.NOTHING_SINCE}"


def test_it_tells_nothing_of_a_hold_and_no_secret(space, site):
    secret = "correct-horse-battery"
    page = """<input type=password id=p autofocus oninput="flash()"><p id=note role=alert></p><p id=echo></p>
    <form><input id=copy type=email aria-label=Copy><button id=a onclick="echo.textContent = `It is ${copy.value = p.value}`">a</button></form>
    <button id=b>b</button><script>
      function flash() { note.textContent = "Somebody types"; setTimeout(() => note.textContent = "", 20); echo.textContent = "Typed" }
    </script>"""
    told(space, "navigate", url=site.page(page))
    question = space.hand_off()
    ok(space.cast.owner.claim(question))
    with Remote(space.cast.owner, space, paints=False) as person:
        person.type(secret)
        site.expect("p", secret)
    ok(space.cast.owner.answer(question))
    assert told(space, "wait_for", time=0) == changes.NOTHING
    text = clicked(space, "#a")
    assert "It is [hidden]" in text and "not valid" in text and "horse" not in text


def test_a_page_that_cannot_be_read_afterwards_does_not_fail_the_action(space, site):
    hang = f"const request = new XMLHttpRequest(); request.open('GET', '{site.stalled()}', false); request.send()"
    space.visit(site.page(f"""<button onclick="fetch('{site.slow(0.3)}').then(() => {{ {hang} }})">Go</button>"""))
    assert told(space, "click", target="button", timeout=2) == changes.UNKNOWN
    site.forget()

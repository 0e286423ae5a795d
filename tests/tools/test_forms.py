"""Lists and radios, as sites really build them. Two of the widgets are other people's."""

import pytest

from tests.support.clients.programs import CLIENTS

OPTIONS = "<option value=''>Choose<option value=de>Germany<option value=ch>Switzerland<option value=at>Austria"
BY_HAND = """<div role=combobox aria-label=Country tabindex=0 aria-expanded=false
    onclick="setTimeout(() => { list.hidden = false; this.ariaExpanded = true }, 100)">Choose</div>
    <ul role=listbox><li role=option>Switzerland</ul>
    <ul id=list role=listbox hidden onclick="tell('f', event.target.dataset.value); hidden = true">
    <li role=option data-value=de>Germany<li role=option data-value=ch>Switzerland</ul>"""


@pytest.fixture
def widgets(site):
    npm = site.folder(CLIENTS / "node_modules")
    select = f"<label for=f>Country</label><select id=f onchange='tell(`f`, value)'>{OPTIONS}</select>"
    return {
        "by hand": BY_HAND,
        "Tom Select": f"""{select}<link rel=stylesheet href={npm}/tom-select/dist/css/tom-select.css>
            <script src={npm}/tom-select/dist/js/tom-select.complete.js></script><script>new TomSelect(f)</script>""",
        "Choices": f"""{select}<link rel=stylesheet href={npm}/choices.js/public/assets/styles/choices.css>
            <script src={npm}/choices.js/public/assets/scripts/choices.js></script><script>new Choices(f)</script>""",
    }


@pytest.mark.parametrize("widget", ["by hand", "Tom Select", "Choices"])
def test_an_option_is_chosen_from_a_combobox_widget(space, site, widgets, widget):
    url, target = site.page(widgets[widget]), "[role=combobox]"
    space.visit(url)
    space.tool("select_option", target=target, values="switzerland ")
    site.expect("f", "ch")
    space.visit(url)
    space.tool("fill_form", fields=[{"target": target, "value": "Germany"}])
    site.expect("f", "de")


def test_a_missing_option_is_answered_with_those_that_there_are(space, site):
    space.visit(site.page(f"<select>{OPTIONS}</select>"))
    problem = space.failure("select_option", target="select", values="Swiss", timeout=1.5)
    assert "'Germany', 'Switzerland', 'Austria'" in problem["detail"] and problem["outcome"] == "not_started"


def test_a_suggestion_that_comes_from_the_server_is_chosen(space, site):
    cities = site.slow(0.2, "<li role=option>Bern<li role=option>Berlin")
    space.visit(
        site.page(f"""<input role=combobox aria-controls=cities oninput="fetch('{cities}').then(async (r) => cities.innerHTML = await r.text())">
        <ul id=cities role=listbox onclick="tell('city', event.target.textContent)"></ul>""")
    )
    space.tool("fill_form", fields=[{"target": "input", "value": "Berlin"}])
    site.expect("city", "Berlin")


def test_a_form_says_itself_what_each_field_is(space, site):
    def radios(name, *labels, style=""):
        return "".join(
            f"<label><input type=radio name={name} value={each.lower()} {style}>{each}</label>" for each in labels
        )

    space.visit(
        site.page(f"""<form id=form>{radios("a", "Card", "Bill")}<fieldset>{radios("b", "Yes", "No")}</fieldset>
        {radios("c", "Small", "Large", style="hidden")}<input type=checkbox name=d><input type=checkbox name=e checked>
        <select name=f>{OPTIONS}</select><input type=date name=g></form>
        <div role=switch id=h aria-checked=false onclick="ariaChecked = true">Alerts</div>""")
    )
    values = {"[value=bill]": True, "fieldset": "No", "text=Large": "true", "[name=d]": "Yes", "[name=e]": False}
    values |= {"select": "Austria", "[name=g]": "2030-01-31", "#h": True}
    space.tool("fill_form", fields=[{"target": target, "value": value} for target, value in values.items()])
    assert space.value("`${new URLSearchParams(new FormData(form))} ${h.ariaChecked}`") == (
        "a=bill&b=no&c=large&d=on&f=at&g=2030-01-31 true"
    )

"""Marks each test with its host, its runtime and its folder, and decides the order of the run.

Starting a server or a browser costs more than most tests do. So the tests that can share a server form a group, which
one worker takes whole. Most tests use the default server, and those form a group for each folder.
"""

from pathlib import Path

import pytest

TESTS = Path(__file__).parent

# Headless has its own launch, pointer, picture, sound, menus and pickers. These tests have one of those as their
# subject, so CI runs them on both runtimes. Only `scripts/test --all` repeats the others.
ALSO_HEADLESS_IN_CI = {
    "test_a_bad_certificate_is_refused_with_the_cause",
    "test_a_browser_has_no_debugging_port_and_none_of_the_servers_environment",
    "test_a_browser_looks_ordinary",
    "test_a_killed_server_and_host_leave_no_process_and_report_the_loss",
    "test_a_picker_is_seen_and_used",
    "test_a_plain_space_has_client_hints_and_webgl_only_in_a_box",
    "test_a_private_address_is_refused_however_it_is_reached",
    "test_a_responsive_page_takes_the_phones_size_and_the_agent_gets_its_own_back",
    "test_a_select_menu_is_seen_and_picked",
    "test_a_space_that_fills_its_disk_is_stopped_and_its_login_is_whole",
    "test_after_scrolling_the_canvas_matches_the_screen_and_a_still_page_sends_nothing",
    "test_double_click_wheel_drag_and_hold",
    "test_https_works_with_a_companys_own_authority",
    "test_no_shortcut_or_address_leads_out_of_the_page",
    "test_only_web_pages_open",
    "test_pointing_is_exact_in_a_popup_and_in_a_resized_space",
    "test_the_holder_alone_hears_the_page_and_silence_is_not_sent",
    "test_where_no_box_runs_there_is_no_desktop",
}


def settings_for(item):
    """What is special about the server that this test needs."""
    marker = item.get_closest_marker("server_settings")
    settings = dict(marker.kwargs) if marker else {}
    if item.get_closest_marker("headless"):
        settings["HANDOVER_RUNTIME"] = "headless"
    if item.get_closest_marker("fake_host"):
        settings["TEST_HOST"] = "fake"
    return settings


def group_of(item):
    """Its place in the order, and its name. The small groups come last, so that the workers finish together."""
    path = item.path.relative_to(TESTS)
    if "server" not in item.fixturenames:
        return 3, str(path)
    if settings := settings_for(item):
        return 1, "+".join(settings)
    return 2, str(path.parent)


def mark(item):
    runtime = getattr(item, "callspec", item).__dict__.get("params", {}).get("runtime")
    for name in filter(None, (runtime, item.path.relative_to(TESTS).parts[0])):
        item.add_marker(name)
    if runtime == "headless" and item.originalname not in ALSO_HEADLESS_IN_CI:
        item.add_marker("repeat")
    # A module says that its tests need no browser, and a test in it can say that it does after all.
    if item.get_closest_marker("no_browser") and not item.get_closest_marker("needs_browser"):
        item.add_marker("fake_host")
    item.add_marker(pytest.mark.xdist_group(group_of(item)[1]))


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    for item in items:
        mark(item)
    yield
    items.sort(key=lambda item: (group_of(item), str(settings_for(item))))

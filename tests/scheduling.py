"""Marks each test with its host, its runtime and its folder, and decides the order of the run.

Starting a server or a browser costs more than most tests do. So the tests that can share a server form a group, which
one worker takes whole. Most tests use the default server, and those form a group for each folder.
"""

from pathlib import Path

import pytest

TESTS = Path(__file__).parent

# Only input, the picture and the launch differ between a box and headless, and keys reach the page in the same way on
# both. These files and tests have none of that as their subject, so only `scripts/test --all` repeats them headless.
ALIKE_ON_BOTH_RUNTIMES = {
    *("test_approvals", "test_cdp", "test_files", "test_guests", "test_in_flight", "test_lock", "test_login_contents"),
    *("test_paper", "test_profiles", "test_results", "test_sealed_proof", "test_secrets", "test_sign_in"),
    *("test_stuck_pages", "test_uploads"),
    "test_a_batch_stops_at_its_first_failure",
    "test_a_failure_says_what_to_do_and_quotes_nothing",
    "test_a_long_snapshot_comes_in_parts_or_by_element",
    "test_a_new_origin_gets_no_key_in_a_secret_field_until_it_is_trusted",
    "test_a_ref_goes_stale_with_its_element_or_its_page",
    "test_a_snapshot_crosses_frames_and_shadow_roots",
    "test_a_teams_rules_bind_open_spaces_agents_and_people_alike",
    "test_editing_keys_enter_and_the_way_out",
    "test_evaluate",
    "test_filling_a_form",
    "test_http_authentication_that_the_agent_ran_into",
    "test_navigating_and_going_back",
    "test_only_the_holder_gets_the_picture_or_is_heard",
    "test_switching_to_another_app_and_back_loses_nothing",
    "test_waiting_for_text",
    "test_what_is_in_a_closed_shadow_root_is_read_and_worked",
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
    if runtime == "headless" and {item.path.stem, item.originalname} & ALIKE_ON_BOTH_RUNTIMES:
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

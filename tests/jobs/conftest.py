from tests.browser.conftest import browser, desk_of  # noqa: F401

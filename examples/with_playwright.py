"""An ordinary Playwright script, with three lines changed. Usage: with_playwright.py URL"""

import sys

from handover_client import Client
from playwright.sync_api import sync_playwright

space = Client().spaces.use_or_create("portal")  # 1

with sync_playwright() as playwright:
    browser = playwright.chromium.connect_over_cdp(space.cdp_url)  # 2: in place of launch()
    page = browser.new_page()
    page.goto(sys.argv[1])
    heading = page.get_by_role("heading")
    if heading.inner_text() == "Sign in":
        space.hand_off("Please sign in", reason="auth").wait()  # 3
    page.get_by_role("button", name="Show all").click()
    print(heading.inner_text(), page.get_by_role("listitem").all_inner_texts())
    browser.close()

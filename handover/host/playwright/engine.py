"""Reaching the functions of tools/elements.js through Playwright, by the selector engine that `driver.py` registers."""

import json
from typing import Any
from urllib.parse import quote

from playwright.async_api import Locator

from handover.host.playwright.driver import ENGINE


def engine_call(element: Locator, function: str, args: tuple[Any, ...], *, wants_element: bool) -> Locator:
    call = {"functionName": function, "args": args, "wantsElement": wants_element}
    return element.locator(f"{ENGINE}={quote(json.dumps(call), safe='')}")

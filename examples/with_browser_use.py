"""browser-use in a space. Give the same `browser` to its Agent. Usage: with_browser_use.py URL"""

import asyncio
import sys

from browser_use import Browser
from handover_client import AsyncClient


async def main() -> None:
    async with AsyncClient() as client:
        space = await client.spaces.use_or_create("portal")
        browser = Browser(cdp_url=await space.cdp_url)
        await browser.start()
        await browser.navigate_to(sys.argv[1])
        if "password" in await browser.get_state_as_text():
            hand_off = await space.hand_off("Please sign in", reason="auth")
            await hand_off.wait()
        page = await browser.must_get_current_page()
        [button] = await page.get_elements_by_css_selector("button")
        await button.click()
        print(await browser.get_state_as_text())
        await browser.stop()


asyncio.run(main())

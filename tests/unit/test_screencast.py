import asyncio
import base64
import io
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest
from PIL import Image

from handover.host.picture.screencast import Screencast


def frame(blue, **metadata):
    Image.new("RGB", (4, 4), (0, 0, blue)).save(png := io.BytesIO(), "PNG")
    return {"sessionId": 1, "data": base64.b64encode(png.getvalue()).decode(), "metadata": metadata}


async def shown(frames):
    tabs = Mock()
    screen = Screencast(tabs)
    _, arrives = tabs.pipe.on.call_args.args
    screen.watch(lambda area: None)
    for each in frames:
        arrives(tabs.active.session, each)
    try:
        return await asyncio.wait_for(screen.grab(), 10)
    finally:
        await screen.close()


@pytest.mark.parametrize("clock", ["timestamp", "monotonicTimestamp"])
def test_a_frame_that_was_overtaken_is_not_shown(clock):
    frames = [frame(taken, **{clock: taken}) for taken in (1, 3, 2)]
    with ThreadPoolExecutor(1) as thread:  # Playwright's loop has this thread.
        assert thread.submit(asyncio.run, shown(frames)).result()[0, 0] & 0xFF == 3

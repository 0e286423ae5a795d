"""Making a screenshot small enough for a model.

Anthropic's limits are the tightest. It refuses a picture over 5 MB, or over 2,000 pixels once a request has more than
twenty. It also scales down one over 1,568 pixels or 1.15 megapixels, and the model's coordinates are then wrong.
"""

import base64
import io
import math

from PIL import Image

from handover.protocol.host import Json

LONGEST_SIDE, MOST_PIXELS = 1568, 1_150_000
PART_WIDTH, PART_HEIGHT = 1280, 1568  # of a long page, in which nothing is clicked by its coordinates
MOST_BYTES = 3_500_000  # before base64


def scale_for_screen(width: float, height: float) -> float:
    return min(1, LONGEST_SIDE / max(width, height), math.sqrt(MOST_PIXELS / (width * height)))


def scale_for_part(width: float) -> float:
    return min(1, PART_WIDTH / width)


def opened(data: str) -> Image.Image:
    return Image.open(io.BytesIO(base64.b64decode(data)), formats=["PNG", "JPEG"])


def as_result(image: Image.Image, type: str, scale: float = 1) -> Json:
    """A PNG that is too large, as one of a photograph can be, becomes a JPEG."""
    if scale < 1:
        size = (max(1, int(image.width * scale)), max(1, int(image.height * scale)))
        image = image.resize(size, Image.Resampling.LANCZOS)
    image.convert("RGB").save(file := io.BytesIO(), type, compress_level=3, quality=80)
    if file.tell() > MOST_BYTES and type == "png":
        return as_result(image, "jpeg")
    return {"mime_type": f"image/{type}", "data": base64.b64encode(file.getvalue()).decode()}

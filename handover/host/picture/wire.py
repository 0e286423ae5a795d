"""The binary picture message. `static/handover/viewer/painter.js` reads it.

header   seq u32, width u16, height u16, shift i16, moves u16, patches u16   (little-endian)
moves    x, y, width, height (u16 each): fill with what was `shift` rows further down
patches  x, y, width, height, image x, image y (u16 each): copy from the image
image    if there are patches, one of:
         - WebP
         - for one small patch: a zero byte, the number of colours u8, each colour's red, green and blue, and each
           pixel's colour u8
         - for a moving part on a slow link: a byte 1, a factor u8, and WebP to be enlarged by that factor
"""

import io
import struct
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from handover.host.picture.screen import Pixels

HEADER = struct.Struct("<IHHhHH")
LOSSY_QUALITY = 55
TEXT_COLOURS = 1024
# Up to this size, such as a letter or two, pixels are sent plain. WebP would halve the bytes, but adds 4 ms to a key.
PLAIN_PIXELS = 600


@dataclass
class Frame:
    width: int
    height: int
    shift: int = 0
    moves: list[tuple[int, int, int, int]] = field(default_factory=list)
    patches: list[tuple[int, int, int, int, int, int]] = field(default_factory=list)
    image: bytes = b""
    is_shrunk: bool = False

    def pack(self, seq: int) -> bytes:
        header = HEADER.pack(seq, self.width, self.height, self.shift, len(self.moves), len(self.patches))
        return header + np.array(self.moves, "<u2").tobytes() + np.array(self.patches, "<u2").tobytes() + self.image


def plain(pixels: Pixels) -> bytes | None:
    """A few pixels by their colours, which a viewer paints without a decoder."""
    if pixels.size > PLAIN_PIXELS:
        return None
    colours, indexes = np.unique(pixels.ravel(), return_inverse=True)
    if len(colours) > 255:
        return None
    rgb = colours.view(np.uint8).reshape(-1, 4)[:, 2::-1]
    return bytes([0, len(colours)]) + rgb.tobytes() + indexes.astype(np.uint8).tobytes()


def compress(pixels: Pixels, *, exact: bool) -> tuple[bytes, bool]:
    """WebP bytes, and whether they are exact. Text has few colours, and is smallest when exact."""
    image = as_image(pixels)
    exact = exact or image.getcolors(TEXT_COLOURS) is not None
    output = io.BytesIO()
    # Lossless method 1 takes as long as 0, and makes text a third of the size.
    image.save(output, "WEBP", lossless=exact, quality=0 if exact else LOSSY_QUALITY, method=1 if exact else 0)
    return output.getvalue(), exact


def shrink(pixels: Pixels, factor: int) -> bytes:
    output = io.BytesIO()
    as_image(pixels).reduce(factor).save(output, "WEBP", quality=LOSSY_QUALITY, method=0)
    return bytes([1, factor]) + output.getvalue()


def as_image(pixels: Pixels) -> Image.Image:
    height, width = pixels.shape
    return Image.frombuffer("RGB", (width, height), np.ascontiguousarray(pixels), "raw", "BGRX", 0, 1)

"""Work out the least that turns what a viewer has into what the screen shows."""

import numpy as np
from numpy.typing import NDArray

from handover.host.picture.screen import Pixels, Rect
from handover.host.picture.wire import Frame, compress, plain, shrink

Mask = NDArray[np.bool_]

TILE = 16
SMALL_CHANGE = 48  # tiles; sent as one exact rectangle
STRIP = 4  # tiles; the width over which rows are compared to find a scroll
SHARPEN_AFTER = 0.2
HEAD_START = 0.5
MOVING_AFTER = 0.3  # A tile that has kept changing for this long is part of a video or an animation.
SHRINK_FACTORS = (1, 2, 3, 4, 6, 8)
SHRINK_POWER = 1.5  # An image's bytes fall by about this power of the factor by which it is shrunk.


class Encoder:
    """One viewer's copy of the screen. Times are seconds on any steady clock."""

    def __init__(self, width: int, height: int) -> None:
        self.size = (width, height)
        grid = (-(-height // TILE), -(-width // TILE))
        self._on_screen: Pixels = np.zeros((grid[0] * TILE, grid[1] * TILE), np.uint32)
        self._in_viewer = self._on_screen.copy()
        self._missing: Mask = np.ones(grid, bool)  # never sent
        self._dirty: Mask = np.ones(grid, bool)  # differs from the viewer's
        self._blurred: Mask = np.zeros(grid, bool)  # sent, but not exactly
        self._changed_at = np.zeros(grid)
        self._changing_since = np.zeros(grid)
        self._rank = np.zeros(grid)  # the highest is sent first
        self._bytes_a_tile = {False: 40.0, True: 100.0}
        self._bytes_a_moving_tile = 20.0  # if it were not shrunk
        self._moving_tiles_waited = False

    @property
    def unsent_tiles(self) -> int:
        """How many tiles the viewer lacks."""
        return int(np.count_nonzero(self._dirty))

    @property
    def sharpen_at(self) -> float | None:
        return float(self._changed_at[self._blurred].min()) + SHARPEN_AFTER if self._blurred.any() else None

    def see(self, pixels: Pixels, area: Rect, now: float) -> None:
        """Take in a changed area of the screen."""
        tiles = Rect(area.left // TILE, area.top // TILE, -(-area.right // TILE), -(-area.bottom // TILE))
        block = in_pixels(tiles).slices
        source, want = pixels[block], self._on_screen[block]
        # A tile that is still waiting to be sent moves to the front only if it changed again.
        before = want.copy() if self._dirty[tiles.slices].any() else None
        want[: source.shape[0], : source.shape[1]] = source
        dirty = differing(want, self._in_viewer[block])
        changed = dirty if before is None else differing(want, before)
        changed_at, rank = self._changed_at[tiles.slices], self._rank[tiles.slices]
        # A tile that had been still gets a head start, or a video's newer changes would keep a letter waiting.
        was_still = changed_at + HEAD_START < now
        np.maximum(rank, now + np.where(was_still, HEAD_START, 0), out=rank, where=changed)
        self._changing_since[tiles.slices][changed & was_still] = now
        changed_at[changed] = now
        self._dirty[tiles.slices] = dirty | self._missing[tiles.slices]

    def encode(self, budget: int, now: float, motion_budget: int | None = None) -> Frame | None:
        """The next frame, of about `budget` bytes at most: changes first, then sharpening.

        With a `motion_budget`, a video is shrunk until a whole picture of it takes no more than that.
        """
        frame = Frame(*self.size)
        if self.unsent_tiles > SMALL_CHANGE:
            self._reuse_moved_tiles(frame)
        if motion_budget and not frame.moves and (moving := self._too_much_motion(motion_budget)) is not None:
            self._send_in_turn(frame, moving, motion_budget)
        elif self.unsent_tiles:
            self._send(frame, self._dirty, budget, exact=self.unsent_tiles <= SMALL_CHANGE)
        elif not frame.moves:
            at_rest = self._blurred & (self._changed_at + SHARPEN_AFTER <= now)
            if not at_rest.any():
                return None
            self._send(frame, at_rest, min(budget, motion_budget or budget), exact=True)
        return frame

    def _too_much_motion(self, budget: int) -> Mask | None:
        if self.unsent_tiles <= SMALL_CHANGE:
            return None
        moving = self._dirty & (self._changing_since + MOVING_AFTER < self._changed_at)
        count = np.count_nonzero(moving)
        return moving if count > SMALL_CHANGE and count * self._bytes_a_tile[False] > budget else None

    def _send_in_turn(self, frame: Frame, moving: Mask, budget: int) -> None:
        """Other changes, such as a typed letter, keep their full size. They go first, but not twice running."""
        others = self._dirty & ~moving
        self._moving_tiles_waited = bool(others.any()) and not self._moving_tiles_waited
        if self._moving_tiles_waited:
            self._send(frame, others, budget, exact=False)
            return
        box = around(moving)
        cost = box.area * self._bytes_a_moving_tile
        factor = next((each for each in SHRINK_FACTORS if cost / each**SHRINK_POWER <= budget), SHRINK_FACTORS[-1])
        frame.image = shrink(self._on_screen[in_pixels(box).slices], factor)
        frame.is_shrunk = factor > 1
        frame.patches = [
            (x * TILE, y * TILE, w * TILE, h * TILE, (x - box.left) * TILE, (y - box.top) * TILE)
            for x, y, w, h in blocks(moving)
        ]
        self._bytes_a_moving_tile = len(frame.image) * factor**SHRINK_POWER / box.area
        self._blurred |= moving
        self._mark_sent(moving)

    def _reuse_moved_tiles(self, frame: Frame) -> None:
        shift = self._find_shift()
        # The rows of tiles whose source lies wholly on the screen.
        first, last = max(0, -(shift // TILE)), min(len(self._dirty), (self.size[1] - shift) // TILE)
        if not shift or first >= last:
            return
        rows = slice(first * TILE, last * TILE)
        source = self._in_viewer[rows.start + shift : rows.stop + shift]

        def at_source(mask: Mask) -> Mask:
            upper, lower = shift // TILE, -(-shift // TILE)
            return mask[first + upper : last + upper] | mask[first + lower : last + lower]

        moved = np.zeros_like(self._dirty)
        moved[first:last] = ~differing(self._on_screen[rows], source) & ~at_source(self._missing)
        moved &= self._dirty
        blurred = at_source(self._blurred)
        np.copyto(self._blurred[first:last], blurred, where=moved[first:last])
        self._mark_sent(moved)
        frame.shift = shift
        frame.moves = [(x * TILE, y * TILE, w * TILE, h * TILE) for x, y, w, h in blocks(moved)]

    def _find_shift(self) -> int:
        """How far the content moved up. Narrow strips vote, so that a fixed sidebar does not hide a scroll."""
        height = self.size[1]
        columns = np.flatnonzero(self._dirty.sum(axis=0) * 2 >= self._dirty.sum(axis=0).max())
        votes = np.zeros(2 * height, np.int64)
        for column in np.unique(columns[np.linspace(0, len(columns) - 1, 7).astype(int)[1:-1]]):
            strip = (slice(0, height), slice(column * TILE, (column + STRIP) * TILE))
            old, new = (picture[strip].sum(axis=1, dtype=np.uint64) for picture in (self._in_viewer, self._on_screen))
            sums, old_rows, counts = np.unique(old, return_index=True, return_counts=True)
            match = np.searchsorted(sums, new).clip(max=len(sums) - 1)
            new_rows = np.flatnonzero((sums[match] == new) & (counts[match] == 1))
            votes += np.bincount(old_rows[match[new_rows]] - new_rows + height, minlength=2 * height)
        votes[height] = 0
        return int(votes.argmax()) - height if votes.max() >= 8 else 0

    def _send(self, frame: Frame, tiles: Mask, budget: int, *, exact: bool) -> None:
        tiles = self._newest(tiles, max(SMALL_CHANGE, int(budget / self._bytes_a_tile[exact])))
        box, count = around(tiles), np.count_nonzero(tiles)
        if box.area <= SMALL_CHANGE and not (self._missing | self._blurred)[box.slices].any():
            image = self._cut_changed_pixels(frame, box)
            frame.image, was_exact = (few, True) if (few := plain(image)) else compress(image, exact=exact)
        else:
            frame.image, was_exact = compress(self._pack(frame, tiles, box.right - box.left), exact=exact)
        if count >= SMALL_CHANGE:
            # Raise the estimate of bytes for each tile at once, but lower it slowly: a frame that is too large delays
            # the next.
            cost = len(frame.image) / int(count)
            self._bytes_a_tile[exact] = max(cost, (cost + 3 * self._bytes_a_tile[exact]) / 4)
        self._blurred[tiles] = not was_exact
        self._mark_sent(tiles)

    def _newest(self, tiles: Mask, most: int) -> Mask:
        """At most `most` tiles, the latest changes first, so that typing overtakes a backlog."""
        candidates = np.flatnonzero(tiles)
        chosen = np.zeros_like(tiles)
        chosen.flat[candidates[np.argsort(-self._rank.flat[candidates], kind="stable")[:most]]] = True
        return chosen

    def _cut_changed_pixels(self, frame: Frame, tiles: Rect) -> Pixels:
        block = in_pixels(tiles)
        rows, columns = np.nonzero(self._on_screen[block.slices] != self._in_viewer[block.slices])
        top, left = block.top + int(rows.min()), block.left + int(columns.min())
        height, width = int(rows.max() - rows.min()) + 1, int(columns.max() - columns.min()) + 1
        frame.patches = [(left, top, width, height, 0, 0)]
        return self._on_screen[top : top + height, left : left + width]

    def _pack(self, frame: Frame, tiles: Mask, across: int) -> Pixels:
        """Lay the tiles in one image, in reading order."""
        count = int(np.count_nonzero(tiles))
        across = min(across, count)
        placed = 0
        for x, y, width in runs(tiles):
            while width:
                row, column = divmod(placed, across)
                part = min(width, across - column)
                frame.patches.append((x * TILE, y * TILE, part * TILE, TILE, column * TILE, row * TILE))
                x, width, placed = x + part, width - part, placed + part
        down = -(-count // across)
        packed = np.empty((down * across, TILE, TILE), np.uint32)
        packed[:count] = as_tiles(self._on_screen)[tiles]
        packed[count:] = packed[count - 1, -1, -1]
        return packed.reshape(down, across, TILE, TILE).swapaxes(1, 2).reshape(down * TILE, across * TILE)

    def _mark_sent(self, tiles: Mask) -> None:
        for x, y, width, height in blocks(tiles):
            block = Rect(x * TILE, y * TILE, (x + width) * TILE, (y + height) * TILE).slices
            self._in_viewer[block] = self._on_screen[block]
        self._dirty &= ~tiles
        self._missing &= ~tiles


def in_pixels(tiles: Rect) -> Rect:
    return Rect(*(side * TILE for side in tiles))


def around(tiles: Mask) -> Rect:
    rows, columns = np.nonzero(tiles)
    return Rect(int(columns.min()), int(rows.min()), int(columns.max()) + 1, int(rows.max()) + 1)


def as_tiles(pixels: Pixels) -> Pixels:
    return pixels.reshape(len(pixels) // TILE, TILE, -1, TILE).swapaxes(1, 2)


def differing(a: Pixels, b: Pixels) -> Mask:
    """Which tiles differ. Eight comparisons are folded at a time, by reading them as one integer."""
    rows = np.bitwise_or.reduce((a != b).view(np.uint64).reshape(len(a) // TILE, TILE, -1), axis=1)
    return (rows[:, 0::2] | rows[:, 1::2]) != 0


def runs(mask: Mask) -> list[tuple[int, int, int]]:
    """Each unbroken stretch of a row, as x, y and width."""
    rows, edges = np.nonzero(np.diff(mask, prepend=False, append=False))
    return list(zip(edges[::2].tolist(), rows[::2].tolist(), (edges[1::2] - edges[::2]).tolist(), strict=True))


def blocks(mask: Mask) -> list[tuple[int, int, int, int]]:
    """The same area as rectangles: equal runs on neighbouring rows are joined."""
    heights: dict[tuple[int, int, int], int] = {}
    for x, y, width in runs(mask):
        heights[x, y + 1, width] = heights.pop((x, y, width), 0) + 1
    return [(x, bottom - height, width, height) for (x, bottom, width), height in heights.items()]

"""A screen: the newest pixels, captured only while somebody watches."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from handover.lib.background import BackgroundTasks

# Rows of pixels; in memory each is blue, green, red and an unused byte.
Pixels = NDArray[np.uint32]


class Rect(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def of(cls, pixels: Pixels) -> "Rect":
        return cls(0, 0, pixels.shape[1], pixels.shape[0])

    @property
    def area(self) -> int:
        return (self.right - self.left) * (self.bottom - self.top)

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def joined(self, other: "Rect | None") -> "Rect":
        other = other or self
        return Rect(
            min(self.left, other.left),
            min(self.top, other.top),
            max(self.right, other.right),
            max(self.bottom, other.bottom),
        )


Watcher = Callable[[Rect], None]


class Screen(ABC):
    def __init__(self) -> None:
        # None until a picture has come since watching began, so that nobody is shown an old one.
        self.pixels: Pixels | None = None
        self.on_selection: Callable[[str], object] = lambda text: None  # in any window of a desktop
        self._watchers: list[Watcher] = []
        self._background = BackgroundTasks()

    @property
    def watched(self) -> bool:
        return bool(self._watchers)

    def watch(self, watcher: Watcher) -> None:
        """Call `watcher` with each changed area, beginning with the whole screen."""
        self._watchers.append(watcher)
        if len(self._watchers) == 1:
            self._start()
        elif self.pixels is not None:
            watcher(Rect.of(self.pixels))

    def unwatch(self, watcher: Watcher) -> None:
        self._watchers.remove(watcher)
        if not self._watchers:
            self.pixels = None
            self._stop()

    async def grab(self) -> Pixels:
        arrived = asyncio.Event()
        self.watch(watcher := lambda area: arrived.set())
        try:
            while self.pixels is None:
                await arrived.wait()
                arrived.clear()
            return self.pixels.copy()
        finally:
            self.unwatch(watcher)

    def refresh(self) -> None:
        """Forget the picture and capture it anew."""
        if self.watched:
            self.pixels = None
            self._stop()
            self._start()

    async def close(self) -> None:
        await self._background.stop()

    def _changed(self, area: Rect) -> None:
        for watcher in self._watchers:
            watcher(area)

    @abstractmethod
    def _start(self) -> None: ...

    @abstractmethod
    def _stop(self) -> None: ...

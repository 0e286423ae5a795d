"""Pace one viewer's frames by its acks, so that nothing queues up between the screen and the eye."""

from collections import deque
from typing import NamedTuple

from handover.host.picture.screen import Pixels, Rect
from handover.host.picture.tiles import Encoder
from handover.host.picture.wire import Frame

MIN_WINDOW, FIRST_WINDOW, MAX_WINDOW = 12_000, 48_000, 1_000_000  # bytes that may be unacknowledged
QUEUE_DELAY = 0.05  # more than this over the quickest round trip means that the link is full
FRAME_INTERVAL, MOTION_INTERVAL = 1 / 60, 1 / 24
FIRST_NUDGE, LAST_NUDGE = 1.0, 30.0


class Sent(NamedTuple):
    seq: int
    size: int
    at: float
    is_shrunk: bool


class Stream:
    """This does no I/O and reads no clock.

    `acknowledge` and `restart` may be called while `produce` runs in a thread.
    """

    def __init__(self) -> None:
        self.encoder: Encoder | None = None
        self._seq = 0
        self._window = float(FIRST_WINDOW)
        self._unacknowledged: deque[Sent] = deque()
        self._acks: deque[tuple[int, float]] = deque(maxlen=256)
        self._shortest_round_trip: float | None = None
        self._shrunk_at = 0  # the window shrinks once for each round trip
        self._nudge_after = FIRST_NUDGE

    @property
    def stalled(self) -> bool:
        """Whether the viewer has stopped answering."""
        return not self._acks and self._nudge_after > FIRST_NUDGE

    def restart(self) -> None:
        """Start again with a whole picture, as for a viewer that has nothing."""
        self.encoder = None

    def see(self, pixels: Pixels, area: Rect, now: float) -> None:
        height, width = pixels.shape
        if self.encoder is None or self.encoder.size != (width, height):
            self.encoder, area = Encoder(width, height), Rect.of(pixels)
        self.encoder.see(pixels, area, now)

    def acknowledge(self, seq: int, now: float) -> None:
        """The viewer has painted every frame up to `seq`."""
        self._acks.append((seq, now))

    def room(self) -> int:
        """How many bytes may be sent now."""
        while self._acks:
            self._apply_ack(*self._acks.popleft())
        if len(self._unacknowledged) >= 3 + (self._shortest_round_trip or 0) / FRAME_INTERVAL:
            return 0
        return max(0, int(self._window) - sum(sent.size for sent in self._unacknowledged))

    def produce(self, now: float) -> bytes | None:
        if (encoder := self.encoder) is None:
            return None
        if room := self.room():
            frame = encoder.encode(room, now, self._motion_budget())
        elif now >= self._unacknowledged[-1].at + self._nudge_after:
            # An empty frame asks for another ack, in case the last one was lost.
            frame = Frame(*encoder.size)
            self._nudge_after = min(self._nudge_after * 2, LAST_NUDGE)
        else:
            frame = None
        if frame is None:
            return None
        self._seq += 1
        message = frame.pack(self._seq)
        self._unacknowledged.append(Sent(self._seq, len(message), now, frame.is_shrunk))
        return message

    def wake_at(self) -> float | None:
        """When `produce` next has work, if neither the screen nor the viewer does anything."""
        if self.encoder is None:
            return None
        if not self.room():
            return self._unacknowledged[-1].at + self._nudge_after
        return 0 if self.encoder.unsent_tiles else self.encoder.sharpen_at

    def _motion_budget(self) -> int:
        """What the link carries in the time of one of a video's pictures."""
        return int(self._window * MOTION_INTERVAL / ((self._shortest_round_trip or 0) + QUEUE_DELAY))

    def _apply_ack(self, seq: int, now: float) -> None:
        load = sum(sent.size for sent in self._unacknowledged)
        newest = None
        while self._unacknowledged and self._unacknowledged[0].seq <= seq:
            newest = self._unacknowledged.popleft()
        if newest is None:
            return
        self._nudge_after = FIRST_NUDGE
        trip = now - newest.at
        self._shortest_round_trip = trip if self._shortest_round_trip is None else min(self._shortest_round_trip, trip)
        if trip > self._shortest_round_trip + QUEUE_DELAY:
            if newest.seq > self._shrunk_at:
                self._window = max(
                    MIN_WINDOW, self._window * max(0.5, (self._shortest_round_trip + QUEUE_DELAY) / trip)
                )
                self._shrunk_at = self._seq
        elif load * 2 > self._window or newest.is_shrunk:
            self._window = min(MAX_WINDOW, self._window + newest.size / 4)

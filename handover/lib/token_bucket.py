"""A token bucket."""

import time


class TokenBucket:
    def __init__(self, per_second: float, burst: float) -> None:
        self._per_second = per_second
        self._burst = self._left = burst
        self._at = time.monotonic()

    @property
    def seconds_to_wait(self) -> float:
        """After a refusal, how long it is until the next token."""
        return (1 - self._left) / self._per_second

    def allows(self) -> bool:
        now = time.monotonic()
        self._left, self._at = min(self._burst, self._left + (now - self._at) * self._per_second), now
        if self._left < 1:
            return False
        self._left -= 1
        return True

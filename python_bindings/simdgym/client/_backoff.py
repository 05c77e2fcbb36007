"""When to repeat a call that failed through no fault of its own."""

import random
import time

_MAX_PAUSE_SECONDS = 2
# Not the module's generator, whose sequence a training run may depend on.
_RANDOM = random.SystemRandom()


class Backoff:
    def __init__(self) -> None:
        self._first_failure: float | None = None
        self._pause = 0.05

    def wait(self, seconds: float) -> bool:
        """Sleeps and returns True, unless the first failure was `seconds` ago."""
        self._first_failure = self._first_failure or time.monotonic()
        left = self._first_failure + seconds - time.monotonic()
        if left <= 0:
            return False
        # Clients that failed together should not come back together.
        time.sleep(min(_RANDOM.uniform(self._pause / 2, self._pause), left))
        self._pause = min(2 * self._pause, _MAX_PAUSE_SECONDS)
        return True

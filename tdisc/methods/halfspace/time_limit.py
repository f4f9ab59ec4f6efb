"""The time allowed for a proof."""

import time
from dataclasses import dataclass, field


@dataclass
class Budget:
    """Seconds to spend. Work is counted at a nominal speed, so that a rerun stops at the same
    cone; the clock only steps in on a machine that is slower than that."""

    seconds: float
    started: float = field(default_factory=time.monotonic)
    work: float = 0.0

    @property
    def left(self) -> float:
        return self.seconds - max(self.work, time.monotonic() - self.started)

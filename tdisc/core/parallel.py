"""Independent tasks on joblib, with a progress bar."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from tdisc.errors import TdiscError

T = TypeVar("T")


@dataclass(frozen=True)
class Workers:
    """`n_jobs=None` leaves the choice to an enclosing `joblib.parallel_config`."""

    n_jobs: int | None = None
    progress: bool | None = None

    def __post_init__(self) -> None:
        if self.n_jobs is not None and (self.n_jobs == 0 or not hasattr(self.n_jobs, "__index__")):
            raise TdiscError(
                f"n_jobs must be a number of workers, or -1 for all cores, not {self.n_jobs!r}."
            )

    def map(self, task: Callable[[Any], T], items: Sequence[Any], label: str) -> list[T]:
        from joblib import Parallel, delayed

        # The bar counts the tasks handed out, since not every backend reports those finished.
        return Parallel(self.n_jobs)(map(delayed(task), self.bar(label, iterable=items)))

    def bar(self, label: str, **options: Any) -> Any:
        from tqdm import tqdm

        # tqdm hides itself off a terminal when `disable` is None, and a notebook is not one.
        hidden = None if self.progress is None else not self.progress
        if hidden is None and "ipykernel" in sys.modules:
            hidden = False
        return tqdm(desc=label, leave=False, delay=2, disable=hidden, **options)

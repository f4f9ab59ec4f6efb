"""The message for a feature whose optional dependency is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs(package: str, extra: str) -> Iterator[None]:
    """Put this around the imports of `package`, which tdisc's `extra` installs."""
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f"This part of tdisc needs {package}, which comes with the extra tdisc[{extra}]. "
            f"Install that extra, or run: pip install {package}"
        ) from error

"""The envelope of a saved rule: JSON with a format number and a checksum, written atomically."""

import hashlib
import json
import os
import re
import secrets
import shutil
from pathlib import Path
from typing import Any

from tdisc.errors import TdiscError

FORMAT = 1

FilePath = str | os.PathLike[str]

# A list of numbers alone. JSON has no line break inside a string, so text never matches.
_NUMBERS = re.compile(r"\[\n[-+.,\de\s]+\]")


class _NotFound(TdiscError, FileNotFoundError):
    """A wrong path is both bad input and what callers of any file reader catch."""


def checksum(document: dict[str, Any]) -> str:
    """Of the content, so that a change of indentation or line endings is not an edit."""
    content = {name: value for name, value in document.items() if name != "checksum"}
    text = json.dumps(content, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def write(path: FilePath, content: dict[str, Any]) -> None:
    """Replace the file in one step, so that a failure leaves what was there."""
    document = {"format": FORMAT, **content}
    text = json.dumps(document | {"checksum": checksum(document)}, indent=1, ensure_ascii=False)
    text = _NUMBERS.sub(lambda found: json.dumps(json.loads(found[0])), text)
    target = _path(path).resolve()
    if target.is_dir() or not target.parent.is_dir():
        problem = "is a folder" if target.is_dir() else "is in a folder that does not exist"
        raise _NotFound(f"{str(path)!r} {problem}. Name a file, such as 'rule.json'.")
    draft = target.with_name(f".tdisc-{secrets.token_hex(8)}")
    try:
        with draft.open("x", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            file.write(text + "\n")
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def read(path: FilePath) -> dict[str, Any]:
    """The document, if it is whole, unedited and of a format that this release knows."""
    name = repr(str(path))
    if not _path(path).is_file():
        raise _NotFound(f"There is no file {name}. Pass the path that res.save() was given.")
    raw = _path(path).read_bytes()
    if raw.startswith(b"\x80"):
        raise TdiscError(f"{name} is a pickle, which load never opens. Write it with res.save().")
    try:
        document = json.loads(raw)
    except (ValueError, RecursionError) as error:
        raise damaged(path, f"it is cut short, or is not JSON ({error})") from None
    version = document.get("format") if isinstance(document, dict) else None
    if type(version) is not int or version < 1:
        raise TdiscError(
            f'{name} is not a saved tdisc rule: it has no whole number as its "format". Pass a '
            "file that res.save() wrote."
        )
    if version > FORMAT:
        raise TdiscError(
            f"{name} has format {version}, from a newer tdisc. This one reads formats up to "
            f"{FORMAT}. Upgrade tdisc."
        )
    try:
        intact = document.get("checksum") == checksum(document)
    except (ValueError, RecursionError):
        intact = False
    if not intact:
        raise damaged(path, "it was edited after it was saved, as its checksum shows")
    return document


def damaged(path: FilePath, cause: str) -> TdiscError:
    return TdiscError(
        f"The rule in {str(path)!r} is damaged: {cause}. Restore the file, or save the fit again."
    )


def _path(path: FilePath) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise TdiscError(f"path must name a file, such as 'rule.json', not {type(path).__name__}.")
    return Path(path).expanduser()

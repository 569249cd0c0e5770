"""Reads text files as people save them."""

import unicodedata
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Sequence
from math import inf
from pathlib import Path

from govlab_common.errors import ConfigError

MAX_CONFIG_BYTES = 1024 * 1024
_WIDE = ["utf_16", "utf_32", "utf_16_le", "utf_16_be"]


def encoding_of(raw: bytes, legacy: Sequence[str] = ("cp1252",)) -> str | None:
    """Which of the encodings that the manual names can read these bytes best."""
    from charset_normalizer import from_bytes

    # Left to choose, the library takes "saúde" in Windows-1252, or one stray NUL, for UTF-16.
    is_wide = raw.count(0) * 4 > len(raw) or raw.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    allowed = _WIDE if is_wide else ["utf_8", *legacy]
    matches = from_bytes(raw, cp_isolation=allowed, threshold=inf, preemptive_behaviour=False)
    best = min(matches, key=lambda m: "utf_8" not in m.could_be_from_charset, default=None)
    return best.encoding if best is not None else None


def decode(raw: bytes) -> str:
    """For text that is shown or searched, where a damaged byte must stop nothing."""
    return raw.decode(encoding_of(raw) or "utf_8", "replace")


def decode_text(raw: bytes, name: object) -> str:
    """Decode a whole file, with `\\n` line ends and composed accents. `name` goes in errors."""
    encoding = encoding_of(raw)
    if encoding is None or "\0" in (text := raw.decode(encoding)):
        raise ConfigError(f"{name} is not a text file.", "Save it again as plain text in UTF-8.")
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")
    return unicodedata.normalize("NFC", text)


def read_text(path: Path, max_bytes: int = MAX_CONFIG_BYTES) -> str:
    """Read a regular file of at most `max_bytes`, in any of the usual encodings."""
    try:
        # Opening a named pipe would wait for ever.
        if path.exists() and not path.is_file():
            raise ConfigError(f"{path} is not a regular file.", "Give the path of a text file.")
        with path.open("rb") as file:
            raw = file.read(max_bytes + 1)
    except OSError as error:
        raise ConfigError(
            f"Cannot read {path}: {error.strerror}.", "Check its path and its permissions."
        ) from None
    if len(raw) > max_bytes:
        raise ConfigError(f"{path} is over the limit of {max_bytes:,} bytes.", "Make it smaller.")
    return decode_text(raw, path)

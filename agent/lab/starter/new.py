"""Writes the exercise into a folder."""

from pathlib import Path

from agent.lab.exercise import bare_files
from govlab_common.errors import ConfigError


def write_exercise(folder: Path) -> None:
    """The folder may hold other files, but none is ever replaced."""
    files = {folder / name: text for name, text in bare_files().items()}
    taken = [path for path in files if path.exists() or path.is_symlink()]
    taken += [above for path in files for above in path.parents if above.is_file()]
    if taken:
        raise ConfigError(f"{taken[0]} já existe, e nada foi escrito.", "Escolha uma pasta nova.")
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="\n")

"""The hand-in: the learner's files and what running them showed, less secrets and environments."""

import os
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import chdir
from pathlib import Path

from agent.lab.exercise import bare_files
from agent.lab.grading.archives import MAX_FILES, MAX_TOTAL_BYTES, MB
from agent.lab.leaks import find_leak
from agent.tools.sandbox import Sandbox, walk
from govlab_common.environment import home_dir, load_env_file, typed_text
from govlab_common.errors import ConfigError
from govlab_common.known_secrets import is_secret_name
from govlab_common.textfiles import decode

EVIDENCE_FOLDER = "lab-check"
_ARCHIVES = (".zip", ".7z", ".rar", ".tar", ".gz", ".tgz", ".xz", ".bz2")
_SIGNS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")
_SHORTEST_SECRET = 8


def write_hand_in(folder: Path, evidence: Mapping[str, bytes], output: Path) -> dict[str, str]:
    """Returns the files that were left out, each with the reason."""
    with chdir(folder):
        load_env_file()
        sandbox = Sandbox(folder, home_dir())
    files: dict[str, bytes] = {}
    left_out: dict[str, str] = {}
    for name in _within_limits(folder):
        if sandbox.hides(name):
            left_out[name] = "é o tipo de arquivo que guarda segredos"
        elif not name.lower().endswith(_ARCHIVES):
            files[name] = (folder / name).read_bytes()
        elif folder / name != output:
            left_out[name] = "não dá para procurar segredos em um arquivo compactado"
    files |= {f"{EVIDENCE_FOLDER}/{name}": content for name, content in evidence.items()}
    known = _secrets_in_use()
    for name, content in files.items():
        if line := _line_of_a_secret(name, decode(content), known):
            left_out[name] = (
                f"a linha {line} tem um segredo. Passe-o para o .env e empacote de novo"
            )
    _write_zip({name: content for name, content in files.items() if name not in left_out}, output)
    return left_out


def _within_limits(folder: Path) -> Iterator[str]:
    def is_work(inner: str) -> bool:
        return not any((folder / inner / sign).exists() for sign in _SIGNS_OF_AN_ENVIRONMENT)

    size = 0
    for count, name in enumerate(walk(folder, ".", is_work), 1):
        size += (folder / name).stat().st_size
        if count > MAX_FILES or size > MAX_TOTAL_BYTES:
            raise ConfigError(
                f"Com {name}, a pasta passa de {MAX_FILES} arquivos ou {MAX_TOTAL_BYTES // MB} MB.",
                "Tire dela o que não faz parte da entrega.",
            )
        yield name


def _secrets_in_use() -> list[str]:
    """A word that the exercise itself prints, such as its default secret, is none."""
    published = "\n".join(bare_files().values())
    values = [value for name, value in os.environ.items() if is_secret_name(name)]
    return [value for value in values if len(value) >= _SHORTEST_SECRET and value not in published]


def _line_of_a_secret(name: str, text: str, known: list[str]) -> int | None:
    for secret in known:
        if secret in text:
            return text.count("\n", 0, text.index(secret)) + 1
    leak = find_leak(text, is_code=name.endswith(".py"))
    return leak.line if leak else None


def _write_zip(files: Mapping[str, bytes], output: Path) -> None:
    """An earlier hand-in is replaced only by a whole one."""
    draft = output.with_name(f".{os.getpid()}-{output.name}")
    try:
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(typed_text(name), content)
        draft.replace(output)
    finally:
        draft.unlink(missing_ok=True)

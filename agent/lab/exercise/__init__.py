"""The course's exercise as every learner gets it. The grader tells their own work from it."""

from pathlib import Path

# With a suffix, no tool takes these for govlab's own code, skill or configuration.
_SUFFIX = ".tmpl"
_FILES = Path(__file__).with_name("files")


def bare_files() -> dict[str, str]:
    """Each file's text, by its path in the learner's folder."""
    return {
        path.relative_to(_FILES).as_posix().removesuffix(_SUFFIX): path.read_text(encoding="utf-8")
        for path in sorted(_FILES.rglob(f"*{_SUFFIX}"))
    }

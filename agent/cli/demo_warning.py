"""Tells someone who meant to get official figures why an answer has the demo's."""

import os
from collections.abc import Iterable, Mapping

from govlab_common.environment import store_path


def demo_warning(figures: Iterable[Mapping[str, object]]) -> str | None:
    if not any(figure.get("source") == "demo" for figure in figures):
        return None
    wanted = os.environ.get("GOVLAB_DATA", "").strip().lower()
    if wanted in ("local", "live"):
        return (
            f"these are demo figures, though GOVLAB_DATA is {wanted}: a server keeps the data "
            "that it started with. Stop it (`govlab-api down`), and ask again."
        )
    if not wanted and store_path().exists():
        return (
            "these are demo figures, not the official ones that you stored. "
            "For those, set GOVLAB_DATA=local, in the environment or in .env."
        )
    return None

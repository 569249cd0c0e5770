"""The Makefile and the wheel, as a user meets them."""

import os
import re
import shutil
import subprocess
import venv
import zipfile

import pytest

from tests.support.processes import REPO
from tests.support.programs import uv


def make(folder, *arguments):
    env = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    command = ["make", "--no-print-directory", "-C", folder, *arguments]
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=60, check=True)


def test_a_plain_make_lists_the_contracts_targets():
    listed = set(re.findall(r"make (\S+)", make(REPO).stdout))
    wanted = "query up down up-docker query-docker test check trace eval grade bench"
    assert set(wanted.split()) <= listed


def test_a_question_reaches_the_program_as_text(tmp_path):
    shutil.copy(REPO / "Makefile", tmp_path)
    echo = tmp_path / ".venv/bin/govlab"
    echo.parent.mkdir(parents=True)
    echo.write_text('#!/bin/sh\nprintf "%s|" "$@"\n', encoding="utf-8")
    echo.chmod(0o755)
    question = """-d'Oeste "R$ 5" $HOME $(shell touch made) `touch run` # ; \\ ação"""
    done = make(tmp_path, "-o", ".venv/.installed", "query", f"Q={question}")
    assert done.stdout == f"ask|--|{question}|"
    assert {path.name for path in tmp_path.iterdir()} == {"Makefile", ".venv"}


def test_an_install_under_an_accented_path_starts_in_an_ascii_locale(tmp_path):
    clone = tmp_path / "lição um"
    venv.create(clone / ".venv")
    shutil.copy(REPO / "Makefile", clone)
    for name in ("pyproject.toml", "uv.lock", "learner.py"):
        (clone / name).touch()
    packages = next(clone.glob(".venv/lib/*/site-packages"))
    (packages / "_editable_impl_govlab.pth").write_text(str(clone), encoding="utf-8")
    make(clone, "install", "UV=true")
    command = [clone / ".venv/bin/python", "-I", "-c", "import learner"]
    subprocess.run(command, env={"LC_ALL": "C"}, timeout=60, check=True)


def test_the_wheel_carries_the_skill_the_configuration_and_the_data(tmp_path):
    build = [uv(), "build", "--quiet", "--wheel", "--out-dir", tmp_path]
    subprocess.run(build, cwd=REPO, timeout=150, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {
            "agent/packaged/skills/brazilian-gov-research/SKILL.md",
            "agent/packaged/config/mcp.yaml",
            "internal_api/data/demo.json",
        } <= set(wheel.namelist())


@pytest.mark.parametrize(
    "platform", ["x86_64-pc-windows-msvc", "x86_64-apple-darwin", "aarch64-apple-darwin"]
)
def test_every_dependency_and_extra_has_a_wheel_for(platform):
    plan = [uv(), "sync", "--frozen", "--dry-run", "--all-extras", "--no-install-project"]
    subprocess.run(
        [*plan, "--no-build", f"--python-platform={platform}"],
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": "13.0"},
        cwd=REPO,
        timeout=60,
        check=True,
    )

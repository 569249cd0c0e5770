"""Other people's programs that the tests use, installed apart from our dependencies.

`python -m tests.support.programs [NAME…]` installs them into the user's cache folder.
"""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from filelock import FileLock
from platformdirs import user_cache_path

CACHE = Path(os.environ.get("TEST_PROGRAMS_DIR") or user_cache_path("govlab") / "programs")
INSTALL_SECONDS = 600

# name: (installer, packages, the program's path inside its folder)
FOR_TESTS = {
    "node": ("conda", ["nodejs=22"], "bin/node"),
    "valkey-server": ("conda", ["valkey-server"], "bin/valkey-server"),
    "nginx": ("conda", ["nginx"], "bin/nginx"),
    "gitea": ("conda", ["gitea"], "bin/gitea"),
    "docker-compose": ("conda", ["docker-compose"], "bin/docker-compose"),
    "chromium": ("apt", ["chromium"], ""),
    "conformance": (
        "npm",
        ["@modelcontextprotocol/conformance@0.1.16"],
        "node_modules/.bin/conformance",
    ),
    "conformance-2026": (
        "npm",
        ["@modelcontextprotocol/conformance@0.2.0-alpha.12"],
        "node_modules/.bin/conformance",
    ),
    "inspector": (
        "npm",
        ["@modelcontextprotocol/inspector@2.12.0"],
        "node_modules/.bin/mcp-inspector",
    ),
    "oidc-provider": ("npm", ["oidc-provider@9"], "node_modules/oidc-provider"),
    "mcp1-python": ("pip", ["mcp==1.28.*"], "bin/python"),
    "agentskills": ("pip", ["skills-ref"], "bin/agentskills"),
    "schemathesis": ("pip", ["schemathesis"], "bin/schemathesis"),
}
ON_REQUEST = {
    "fastmcp-python": ("pip", ["fastmcp", "fastapi", "uvloop", "httptools"], "bin/python"),
    "ollama": ("conda", ["ollama=*=cpu*"], "bin/ollama"),
    "wine": ("apt", ["wine", "wine64"], ""),
    "x86_64-w64-mingw32-gcc": ("apt", ["gcc-mingw-w64-x86-64-win32"], ""),
    # Python 3.12 crashes Wine 8.
    "windows-python": ("conda", ["--platform=win-64", "python=3.11", "pip"], ""),
    "gguf-python": ("pip", ["gguf", "huggingface-hub"], "bin/python"),
}
PROGRAMS = FOR_TESTS | ON_REQUEST


class NotInstallableError(Exception):
    pass


def program(name):
    """The path of a program, installed if need be. The test is skipped if that cannot be done."""
    try:
        return install(name)
    except NotInstallableError as error:
        pytest.skip(f"{name}: {error}")


def node_env():
    """The environment in which npm's programs find a recent Node."""
    return _with_path(program("node").parent)


def install(name):
    installer, packages, inside = PROGRAMS[name]
    if installer == "apt":
        return _from_debian(name, packages)
    folder = CACHE / name
    stamp = folder / "installed.txt"
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(CACHE / f"{name}.lock", timeout=INSTALL_SECONDS):
        if not stamp.exists() or stamp.read_text(encoding="utf-8").split() != packages:
            shutil.rmtree(folder, ignore_errors=True)
            {"conda": _from_conda, "npm": _from_npm, "pip": _from_pypi}[installer](folder, packages)
            stamp.write_text(" ".join(packages), encoding="utf-8")
    return folder / inside


def _from_conda(folder, packages):
    conda = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
    if conda is None:
        raise NotInstallableError("it comes from conda-forge; install micromamba")
    channel = ["--override-channels", "-c", "conda-forge"]
    with FileLock(CACHE / "conda.lock", timeout=INSTALL_SECONDS):
        _run([conda, "create", "-qy", "-p", folder, *channel, *packages])


def _from_npm(folder, packages):
    node_bin = install("node").parent
    options = ["--prefix", folder, "--no-audit", "--no-fund", "--ignore-scripts"]
    _run([node_bin / "npm", "install", *options, *packages], env=_with_path(node_bin))


def _from_pypi(folder, packages):
    _run([uv(), "venv", "--no-project", "--python", sys.executable, folder])
    _run([uv(), "pip", "install", "--compile-bytecode", "--python", folder, *packages])


def _from_debian(name, packages):
    if not shutil.which(name):
        if not (shutil.which("apt-get") and os.geteuid() == 0):
            raise NotInstallableError("install it with the system's package manager")
        _run(["apt-get", "update"])
        _run(
            ["apt-get", "install", "-y", "--no-install-recommends", *packages],
            env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"},
        )
    return Path(shutil.which(name))


def uv():
    found = shutil.which(os.environ.get("UV") or "uv")
    return str(Path(found).absolute()) if found else "uv"


def _with_path(folder):
    return os.environ | {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}


def _run(command, env=None):
    try:
        subprocess.run(command, env=env, check=True, capture_output=True, timeout=INSTALL_SECONDS)
    except (OSError, subprocess.SubprocessError) as error:
        output = (getattr(error, "stderr", None) or b"").decode(errors="replace")
        raise NotInstallableError(f"{error} {output[-500:]}") from None


def _install_or_explain(name):
    try:
        install(name)
    except NotInstallableError as error:
        print(f"{name} is missing, and its tests will be skipped: {error}", file=sys.stderr)


if __name__ == "__main__":
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(_install_or_explain, sys.argv[1:] or FOR_TESTS))

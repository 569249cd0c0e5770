"""The project's wheel in conda-forge's Windows Python, under Wine."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.processes import REPO
from tests.support.programs import CACHE, INSTALL_SECONDS, program, uv

COMMAND_SECONDS = 120
PREFIX = CACHE / "wine-prefix"
PYTHON = CACHE / "windows-python"
VENV = PREFIX / "drive_c/lição um"
_WINE = {
    "WINEPREFIX": str(PREFIX),
    "WINEDEBUG": "-all",
    # No offer to download Mono and Gecko; and Microsoft's C library, since NumPy needs all of it.
    "WINEDLLOVERRIDES": "mscoree=;mshtml=;ucrtbase=n,b",
    "LC_ALL": "C.UTF-8",
}
# Rust extensions ask this library for random bytes, and Wine 8 lacks it.
_RANDOM_BYTES = """
unsigned char SystemFunction036(void *, unsigned long);
__declspec(dllexport) int ProcessPrng(void *to, unsigned long long size) {
    return SystemFunction036(to, size);
}
"""


def on_windows(value):
    return "Z:" + str(value).replace("/", "\\") if isinstance(value, Path) else value


def run(name, *arguments, stdin="", **env):
    """Run `python`, `govlab` or `govlab-api` in the test's home."""
    executable = name if isinstance(name, Path) else VENV / f"Scripts/{name}.exe"
    home = Path(os.environ["GOVLAB_HOME"])
    env = {name: on_windows(value) for name, value in ({"GOVLAB_HOME": home} | env).items()}
    with subprocess.Popen(
        [program("wine"), executable, *map(on_windows, arguments)],
        env=os.environ | _WINE | env,
        cwd=home,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        pipesize=1 << 20,
    ) as process:
        try:
            process.stdin.write(stdin.encode())
            process.stdin.close()
            status = process.wait(COMMAND_SECONDS)
        finally:
            process.kill()
        return subprocess.CompletedProcess(
            name, status, _written_to(process.stdout), _written_to(process.stderr)
        )


def _written_to(pipe):
    """Wine leaves a Unix pipe open in a program that stays behind, and cannot write to a file."""
    os.set_blocking(pipe.fileno(), False)
    return (pipe.read() or b"").decode(errors="replace").replace("\r\n", "\n")


@contextmanager
def installed():
    """Installs today's code. On the way out, whatever still runs in our Wine folder is ended."""
    program("windows-python")
    wine = program("wine")
    PREFIX.mkdir(exist_ok=True)
    # Started by a command instead, Wine's services would keep that command's pipes open.
    _call("wineserver", "--persistent")
    try:
        _call(wine, "wineboot")
        library = PREFIX / "drive_c/windows/system32/bcryptprimitives.dll"
        compiler = program("x86_64-w64-mingw32-gcc")
        _call(compiler, "-shared", "-o", library, "-xc", "-", "-ladvapi32", input=_RANDOM_BYTES)
        _install_project()
        yield
    finally:
        _call("wineserver", "--kill")


def _install_project():
    with TemporaryDirectory() as scratch:
        locked = Path(scratch, "requirements.txt")
        wanted = ["--frozen", "--all-extras", "--no-dev", "--no-emit-project"]
        _call(uv(), "export", "-q", *wanted, "-o", locked)
        for_windows = ["--python-platform=x86_64-pc-windows-msvc", "--python-version=3.11"]
        target = ["--target", PYTHON / "Lib/site-packages", "--only-binary=:all:"]
        _call(uv(), "pip", "install", "-q", *for_windows, *target, "-r", locked, "pip")
        _call(uv(), "build", "-q", "--wheel", "--out-dir", scratch)
        # As on a learner's machine, each .exe is then a launcher with the program as its child.
        run(PYTHON / "python.exe", "-m", "venv", "--system-site-packages", "--without-pip", VENV)
        options = ["--no-index", "--no-deps", "--force-reinstall", "--disable-pip-version-check"]
        done = run("python", "-m", "pip", "install", *options, next(Path(scratch).glob("*.whl")))
        assert done.returncode == 0, done.stderr


def _call(*command, input=""):
    options = {"cwd": REPO, "env": os.environ | _WINE, "timeout": INSTALL_SECONDS}
    subprocess.run(command, input=input, text=True, check=True, **options)

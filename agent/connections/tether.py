"""`python tether.py COMMAND…` runs a command for as long as our standard input stays open.

The system closes that pipe however its writer ends, so even a killed agent leaves no server behind.
It imports nothing of ours, to start fast.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading

GRACE_SECONDS = 3


def main(command: list[str]) -> int:
    try:
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
    except OSError as error:
        print(f"Cannot run {command[0]}: {error.strerror}.", file=sys.stderr)
        return 1
    threading.Thread(target=_stop_when_let_go, args=[child], daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: _stop(child, force=True))
    status = child.wait()
    _stop(child, force=True)  # whatever it started in turn
    return status


def _stop_when_let_go(child: "subprocess.Popen[bytes]") -> None:
    os.read(0, 1)
    _stop(child, force=False)
    threading.Event().wait(GRACE_SECONDS)
    _stop(child, force=True)


def _stop(child: "subprocess.Popen[bytes]", force: bool) -> None:
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            child.kill()
        else:
            os.killpg(child.pid, signal.SIGKILL if force else signal.SIGTERM)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

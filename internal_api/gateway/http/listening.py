"""Opens the server's sockets, and explains why it cannot."""

import errno
import os
import socket

from govlab_common.errors import ConfigError, GovlabError

# The machine has no such address or no such protocol, as where IPv6 is off.
_ABSENT = (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT, errno.EPROTONOSUPPORT)


def listen(host: str, port: int) -> list[socket.socket]:
    """One socket for each of the host's addresses: clients take `localhost` as either kind."""
    sockets = []
    try:
        for address in _addresses(host):
            family = socket.AF_INET6 if ":" in address else socket.AF_INET
            try:
                sockets.append(socket.create_server((address, port), family=family, backlog=2048))
            except OSError as error:
                if error.errno not in _ABSENT:
                    raise
    except OSError as error:
        for opened in sockets:
            opened.close()
        raise _explained(error, host, port) from None
    if not sockets:
        raise ConfigError(
            f"GOVLAB_HOST: {host} is not an address of this machine.",
            "Use localhost, one of the machine's addresses, or 0.0.0.0 for all of them.",
        )
    return sockets


def _addresses(host: str) -> list[str]:
    if host.lower() == "localhost":
        return ["127.0.0.1", "::1"]
    try:
        found = socket.getaddrinfo(host.strip("[]"), None, type=socket.SOCK_STREAM)
    except (socket.gaierror, UnicodeError):
        return []
    return sorted({str(entry[4][0]) for entry in found})


def _explained(error: OSError, host: str, port: int) -> GovlabError:
    if error.errno == errno.EADDRINUSE:
        return GovlabError(
            f"Port {port} is already in use on {host}, by govlab or another program.",
            "Stop it (`govlab-api down` stops the lab's), or set GOVLAB_PORT to a free port.",
        )
    return GovlabError(
        f"Cannot listen on {host}, port {port}: {os.strerror(error.errno or 0)}.",
        "Check GOVLAB_HOST, and set GOVLAB_PORT to a port above 1023.",
    )

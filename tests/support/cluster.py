"""Real replicas behind the shipped nginx.conf, sharing a real Valkey. All on loopback."""

import grp
import json
import os
import shutil
import socket
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support.processes import REPO, answers, free_port, running, running_server, wait_until
from tests.support.programs import program

_TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


class Cluster(ExitStack):
    """Each replica has a GOVLAB_HOME of its own. Keywords are the replicas' variables."""

    def __init__(self, folder, **env):
        super().__init__()
        self.folder = Path(folder)
        self.replicas = {}
        self._valkey_port, self._proxy_port = free_port(), free_port()
        self.url = f"http://127.0.0.1:{self._proxy_port}"
        self.redis_url = f"redis://127.0.0.1:{self._valkey_port}/0"
        self._env = {"GOVLAB_REDIS_URL": self.redis_url, "GOVLAB_PUBLIC_URL": self.url} | env

    def start_valkey(self):
        """It starts empty."""
        options = ["--bind", "127.0.0.1", "--port", self._valkey_port, "--save", ""]
        command = [program("valkey-server"), *options]
        self.valkey = self.enter_context(
            running(command, self.folder / "valkey.log", cwd=self.folder)
        )
        wait_until(lambda: _listens(self._valkey_port), "Valkey")

    def start_replica(self, name, *arguments):
        """A name that was used before keeps its port."""
        port = self.replicas[name].port if name in self.replicas else free_port()
        self.replicas[name] = self.enter_context(
            running_server(self.folder / name, *arguments, GOVLAB_PORT=port, **self._env)
        )
        return self.replicas[name]

    def start_proxy(self):
        ports = [replica.port for replica in self.replicas.values()]
        upstream = "".join(f"server 127.0.0.1:{port} fail_timeout=2s;\n" for port in ports)
        command = nginx_command(self.folder / "nginx", self._proxy_port, upstream)
        log = self.folder / "nginx.log"
        self.proxy = self.enter_context(running(command, log))
        wait_until(lambda: self.proxy.poll() is not None or answers(f"{self.url}/readyz"), "nginx")
        assert self.proxy.poll() is None, log.read_text(encoding="utf-8")

    def proxied(self):
        """nginx's access log."""
        lines = (self.folder / "nginx.log").read_text(encoding="utf-8").split("\n")[:-1]
        return [json.loads(line) for line in lines if line.startswith("{")]


@contextmanager
def running_cluster(folder, **env):
    """Valkey, the replicas "a" and "b", and nginx."""
    with Cluster(folder, **env) as cluster:
        cluster.start_valkey()
        cluster.start_replica("a")
        cluster.start_replica("b")
        cluster.start_proxy()
        yield cluster


def nginx_command(folder, port, upstream):
    """deploy/nginx.conf as it is, beside a site/ folder for this machine."""
    (folder / "site").mkdir(parents=True)
    shutil.copy(REPO / "deploy/nginx.conf", folder)
    paths = "".join(f"{kind}_temp_path {kind};\n" for kind in _TEMPORARY)
    (folder / "site/server.conf").write_text(f"listen 127.0.0.1:{port};\n{paths}", encoding="utf-8")
    (folder / "site/replicas.conf").write_text(upstream, encoding="utf-8")
    main = "daemon off; pid nginx.pid;"
    if os.geteuid() == 0:
        # Its usual user, nobody, could not enter our folder.
        main += f" user root {grp.getgrgid(0).gr_name};"
    return [program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr", "-g", main]


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0

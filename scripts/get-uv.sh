#!/bin/sh
# Puts uv at DEST/bin/uv, without root, by the first way that this machine allows.
set -u
dest=${1:?usage: get-uv.sh DEST}
pip_options="--quiet --disable-pip-version-check --timeout 30 --retries 2"
echo "Getting uv into $dest"

with_pip() { python3 -m pip install $pip_options --upgrade --target "$dest" uv; }
with_venv() { python3 -m venv "$dest" && "$dest/bin/python" -m pip install $pip_options uv; }
# Debian's Python can come with neither pip nor venv.
with_installer() {
    python3 -c 'import sys, urllib.request as web
request = web.Request("https://astral.sh/uv/install.sh", headers={"User-Agent": "govlab"})
sys.stdout.buffer.write(web.urlopen(request, timeout=30).read())' >"$dest/install.sh" &&
        UV_UNMANAGED_INSTALL="$dest/bin" sh "$dest/install.sh"
}

mkdir -p "$dest"
: >"$dest/get-uv.log"
for way in with_pip with_venv with_installer; do
    "$way" >>"$dest/get-uv.log" 2>&1 && [ -x "$dest/bin/uv" ] && exit 0
done
echo "Could not get uv; $dest/get-uv.log says why."
echo "Check the network, or install uv yourself (https://docs.astral.sh/uv/) and run make again."
exit 1

#!/bin/sh
# Puts ripgrep at DEST/rg, without root: Debian's build, or else conda-forge's.
# Usage: scripts/get-ripgrep.sh DEST      (govlab looks beside its Python, so: .venv/bin)
# Each step has a deadline. On failure the grep tool still works, only slower.
set -u

[ $# -eq 1 ] || { echo "usage: $0 DEST" >&2; exit 2; }
dest=${1%/rg}
works() { "$1" --version >/dev/null 2>&1; }
if works "$dest/rg" || works rg; then exit 0; fi

scratch=$(mktemp -d) || exit 1
trap 'rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM

within() { # SECONDS COMMAND…; macOS has no `timeout`, but it has Perl
    if command -v timeout >/dev/null; then timeout -k 2 "$@"
    else perl -e 'alarm shift; exec @ARGV' "$@"
    fi </dev/null >/dev/null 2>&1
}

keep() {
    works "$1" && mkdir -p "$dest" && cp "$1" "$dest/rg.new" || return 1
    # The copy is tried too, since a build may need libraries that stay behind.
    works "$dest/rg.new" && mv "$dest/rg.new" "$dest/rg" && return 0
    rm -f "$dest/rg.new"
    return 1
}

from_debian() (
    command -v apt-get >/dev/null && cd "$scratch" || return 1
    if ! within 20 apt-get download ripgrep; then
        # The system's package lists are missing or old, and only root may renew them.
        mkdir -p lists/partial cache
        set -- -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch/cache" \
            -o Acquire::Retries=0
        within 25 apt-get "$@" update && within 20 apt-get "$@" download ripgrep || return 1
    fi
    dpkg-deb -x ripgrep_*.deb debian
)

from_conda_forge() {
    conda=$(command -v micromamba || command -v mamba || command -v conda) &&
        within 45 "$conda" create -qy -p "$scratch/conda" --override-channels -c conda-forge ripgrep
}

if from_debian && keep "$scratch/debian/usr/bin/rg"; then exit 0; fi
if from_conda_forge && keep "$scratch/conda/bin/rg"; then exit 0; fi
echo "ripgrep could not be fetched, so the grep tool will use its slower Python search." >&2
echo "Install ripgrep with your package manager to speed it up." >&2
exit 1

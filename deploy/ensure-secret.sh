#!/bin/sh
# A container listens beyond loopback, where the published lab secret is refused.
# Unless a secret is set, add a random one to ./.env, which Compose and govlab both read.
set -eu
export LC_ALL=C

fail() {
    echo "error: $1" >&2
    exit 2
}

saved=
if [ -s .env ]; then
    [ "$(tr -d '\000' <.env | wc -c)" -eq "$(wc -c <.env)" ] ||
        fail ".env is in UTF-16, which Compose cannot read. Save it as UTF-8."
    saved=$(tr -d "\"'" <.env | tr '\r' '\n' |
        sed -n 's/^[^#=]*GOVLAB_CLIENT_SECRET *= *//p' | tail -n 1)
fi

case "${GOVLAB_CLIENT_SECRET:-$saved}" in
lab-secret)
    fail "GOVLAB_CLIENT_SECRET is the published one. Unset it, or remove it from .env."
    ;;
"")
    umask 077
    printf '\nGOVLAB_CLIENT_SECRET=%s\n' "$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')" >>.env
    echo "Added a random GOVLAB_CLIENT_SECRET to .env. The REST routes now need a token too." >&2
    ;;
esac

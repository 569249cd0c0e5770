#!/bin/sh
# A container listens beyond loopback, where the published lab secret is refused.
# Unless a secret is set, add a random one to ./.env, which Compose and govlab both read.
set -eu

[ -z "${GOVLAB_CLIENT_SECRET:-}" ] || exit 0
if [ -s .env ]; then
    if [ "$(tr -d '\000' <.env | wc -c)" -ne "$(wc -c <.env)" ]; then
        echo "error: .env is in UTF-16, which Compose cannot read. Save it as UTF-8." >&2
        exit 2
    fi
    if LC_ALL=C grep -Eq "^[^#=]*GOVLAB_CLIENT_SECRET *= *[\"']?[^\"'[:space:]]" .env; then
        exit 0
    fi
    echo >>.env
fi

umask 077
echo "GOVLAB_CLIENT_SECRET=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')" >>.env
echo "Added a random GOVLAB_CLIENT_SECRET to .env. The REST routes now need a token too." >&2

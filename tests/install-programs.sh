#!/bin/sh
# Installs Debian's builds of the programs that the tests run, where they are missing.
# Where that cannot be done, their tests skip and say why; in CI they fail.
set -eu

has() {
    for name in "$@"; do
        if command -v "$name" >/dev/null 2>&1; then return 0; fi
    done
    return 1
}

wanted=""
has initdb /usr/lib/postgresql/*/bin/initdb || wanted="$wanted postgresql"
has pgbouncer /usr/sbin/pgbouncer || wanted="$wanted pgbouncer"
has "${CHROMIUM:-chromium}" chromium-browser google-chrome || wanted="$wanted chromium fonts-dejavu-core"
has firefox-esr || wanted="$wanted firefox-esr"
has WebKitWebDriver || wanted="$wanted webkit2gtk-driver"
has Xvfb || wanted="$wanted xvfb"
has npm || wanted="$wanted npm"
has curl || wanted="$wanted curl"
has jq || wanted="$wanted jq"
has systemd-analyze || wanted="$wanted systemd"
has git || wanted="$wanted git"
[ -n "$wanted" ] || exit 0

as_root=""
if [ "$(id -u)" != 0 ]; then as_root="sudo -n"; fi
if has apt-get && $as_root true 2>/dev/null; then
    echo "Installing for the tests:$wanted" >&2
    $as_root apt-get update -qq
    # shellcheck disable=SC2086
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $wanted >/dev/null
else
    echo "Some tests will skip. To run them, install:$wanted" >&2
fi

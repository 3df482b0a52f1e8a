#!/bin/sh
# Installs the missing packages of one set: `build`, `ci`, `deb`, or packages given by name.
# Each name here is the same in Debian and in Ubuntu, where some are in `universe`.
set -eu
build='gcc libc6-dev libgsl-dev libcsv-dev libncurses-dev libcriterion-dev libinih-dev
    libjansson-dev libyaml-dev liblua5.4-dev zlib1g-dev tmux'
case ${1:?usage: deps.sh build|ci|deb|PACKAGE...} in
build) packages=$build ;;
ci) packages="$build make clang libclang-rt-dev clang-format clang-tidy jq groff-base parallel
    curl chromium lua-check nodejs eslint node-typescript" ;;
deb) packages="$build build-essential debhelper" ;;
*) packages=$* ;;
esac

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu. Install your system's equivalents of these packages:"
    printf '  %s\n' $packages
    exit 0
fi

missing=
for package in $packages; do
    dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root=
if [ "$(id -u)" != 0 ]; then
    as_root=sudo
    command -v sudo >/dev/null || {
        echo "Packages are missing, and there is no sudo. As root, run: apt-get install$missing" >&2
        exit 1
    }
fi

echo "Installing:$missing"
# One broken source among the user's own need not stop what comes from the others.
$as_root apt-get update -qq || echo "Going on with the package lists that there are." >&2
# A new machine is often still running its own updates, which hold the lock.
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    -o DPkg::Lock::Timeout=300 $missing

#!/bin/sh
# Installs what is missing, builds, and runs the tests. Those whose peer is absent skip, and say so.
# usage: tests/run.sh [CTEST-OPTION]...      The default leaves out the labels gpu and big; try -L gpu.
set -eu
cd "$(dirname "$0")/.."
# shellcheck source=tools/packages.sh
. tools/packages.sh
build=${OFFPACK_BUILD_DIR:-build}

install_build_packages g++ binutils git file dpkg-dev libcmocka-dev python3 time
echo "Building in $build"
cmake -S . -B "$build" --log-level=WARNING >/dev/null
cmake --build "$build" --parallel "$(nproc)" >/dev/null

[ $# -gt 0 ] || set -- -LE 'gpu|big'
status=0
ctest --test-dir "$build" --parallel "$(nproc)" --output-on-failure --no-tests=error "$@" || status=$?
grep -h '^skipped: ' "$build/Testing/Temporary/LastTest.log" | sort | uniq -c
exit $status

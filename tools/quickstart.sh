#!/bin/sh
# Installs what is missing, builds offpack in build/, and runs the CPU example through every stage.
set -eu
cd "$(dirname "$0")/.."
# shellcheck source=tools/packages.sh
. tools/packages.sh

install_build_packages diffutils
echo '$ cmake -S . -B build && cmake --build build'
cmake -S . -B build --log-level=ERROR >/dev/null
cmake --build build --parallel "$(nproc)" --target offpack offpack_shared >/dev/null

mkdir -p build/example
(cd build/example && ../../docs/examples/cpu/run.sh ..)
printf '\nThe program is build/bin/offpack, and the files above are in build/example.\n'

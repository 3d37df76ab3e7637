#!/bin/sh
# Takes one kernel through every stage, in the current directory, and shows each command.
# usage: run.sh BUILD_DIR
set -eu
here=$(cd "$(dirname "$0")" && pwd)
build=$(cd "${1:?usage: run.sh BUILD_DIR}" && pwd)
PATH=$build/bin:$PATH

stage() { printf '\n# %s\n' "$*"; }
show() {
	printf '$ %s\n' "$*"
	"$@"
}

if [ "$(uname -m)" != x86_64 ]; then
	echo "This example picks among x86-64 levels, so it needs an x86-64 machine." >&2
	exit 1
fi
cp "$here"/*.[ch] "$here/../../../format/offpack.h" .

stage "Compile the kernel for three devices"
show cc -O3 -shared -fPIC -march=x86-64 kernel.c -o v1.so
show cc -O3 -shared -fPIC -march=x86-64-v3 kernel.c -o v3.so
show cc -O3 -shared -fPIC -march=x86-64-v4 kernel.c -o v4.so

stage "Pack the images, and look inside"
show offpack bundle -o saxpy.ofp \
	v1.so --target x86-64 --kernel saxpy \
	v3.so --target x86-64-v3 --kernel saxpy --requires avx2,fma \
	v4.so --target x86-64-v4 --kernel saxpy --requires avx512f,avx512vl
show offpack dump --kernels saxpy.ofp
show offpack verify saxpy.ofp

stage "Ask which image a device would get"
show offpack select saxpy.ofp --device x86-64-v3 --aspects avx2,fma --kernel saxpy

stage "Take an image out again"
show offpack unbundle saxpy.ofp --target x86-64-v3 -o copy.so
show cmp v3.so copy.so

stage "Make the object that registers the images, and link it with the runtime"
show offpack wrap -o images.o saxpy.ofp
# shellcheck disable=SC2086 # a list of words
show cc -I. runtime.c images.o -L"$build/lib" -Wl,-rpath,"$build/lib" -loffpack -ldl ${LDFLAGS:-} -o app

stage "Run it, then again as a CPU without AVX2"
show ./app
show ./app avx2

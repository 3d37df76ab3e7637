#!/bin/sh
# Builds the CUDA example and runs it. Needs nvcc; exits with 77 if there is no GPU.
#
#   run.sh BUILD_DIR [TARGET]...     for example: run.sh build sm_80 sm_90 compute_80
set -eu
here=$(cd "$(dirname "$0")" && pwd)
build=$(cd "${1:?usage: run.sh BUILD_DIR [TARGET]...}" && pwd)
shift
[ $# -gt 0 ] || set -- sm_80 sm_90 sm_100 compute_80
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for target; do
	case $target in
	compute_*) type=ptx ;;
	*) type=cubin ;;
	esac
	"${NVCC:-nvcc}" "-$type" -arch="$target" -o "$work/saxpy.$target.$type" "$here/saxpy.cu"
done

# The images tell their own targets and kernels, so bundling needs no options.
"$build/bin/offpack" bundle -o "$work/kernels.ofp" "$work"/saxpy.*
"$build/bin/offpack" wrap -o "$work/kernels.o" "$work/kernels.ofp"
"${CC:-cc}" -o "$work/example" "$here/main.c" "$work/kernels.o" -I"$here/../../../format" \
	-L"$build/lib" -Wl,-rpath,"$build/lib" -loffpack -ldl
"$work/example"

#!/bin/sh
# Installs Intel's OpenCL CPU runtime and PoCL from conda-forge into .peers, where the benchmark
# looks for them. Each gets a prefix of its own, since they need different libraries.
set -eu

if ! command -v micromamba >/dev/null; then
    echo "error: micromamba is not on the PATH; see https://mamba.readthedocs.io to install it" >&2
    exit 1
fi

peers="$(cd "$(dirname "$0")/../.." && pwd)/.peers"
install() {
    micromamba create --yes --quiet --override-channels --channel conda-forge \
        --prefix "$peers/$1" ocl-icd "$2"
}

install pocl pocl-cpu=7.1
if [ "$(uname -m)" = x86_64 ]; then
    install intel intel-opencl-rt
fi

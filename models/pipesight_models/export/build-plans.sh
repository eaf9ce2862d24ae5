#!/bin/sh
# Usage: build-plans.sh [CACHE_FOLDER]
# Builds this repository's TensorRT plans. Run it on the GPU that will serve them, with Triton's own TensorRT.
set -eu
repository=$(dirname "$0")
cache=${1:-$repository/../plan-cache}
mkdir -p "$cache"
cache=$(realpath "$cache")
cd "$repository"

PATH=$PATH:/usr/src/tensorrt/bin
if ! trtexec=$(command -v trtexec); then
    echo "build-plans.sh: there is no trtexec; run this in Triton's container, on the GPU" >&2
    exit 1
fi
help=$(trtexec --help 2>&1 || true)
tensorrt="$(echo "$help" | grep -o 'TensorRT v[0-9]*' | head -n 1) $(cksum <"$trtexec")"
# TensorRT 10 takes the types from the graph only when it is asked to; 11 always does.
typed=$(echo "$help" | grep -o -e --stronglyTyped | head -n 1)
# An older Jetson has no nvidia-smi, and its GPU is part of its chip.
gpu=$(nvidia-smi --query-gpu=name,compute_cap --format=csv,noheader 2>/dev/null ||
    cat /sys/devices/soc0/soc_id 2>/dev/null || uname -m)

partial=$(mktemp -d "$cache/partial.XXXXXX")
trap 'rm -rf "$partial"' EXIT

# build MODEL OPTION...: the graph and the options decide the precision.
build() {
    folder=$1/1
    key=$(echo "$(sha256sum <"$folder/model.onnx") $tensorrt $gpu $*" | sha256sum | cut -c 1-16)
    plan=$cache/$1-$key.plan
    shift
    if [ ! -s "$plan" ]; then
        trtexec --onnx="$folder/model.onnx" --saveEngine="$partial/plan" $typed "$@"
        sync "$partial/plan"
        mv "$partial/plan" "$plan"
    fi
    cp "$plan" "$folder/model.partial"
    mv "$folder/model.partial" "$folder/model.plan"
}


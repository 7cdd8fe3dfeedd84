#!/bin/sh
# Install this checkout and its default models into a new folder. The Dockerfile runs it; so can any host.
set -eu
prefix=${1:?usage: TORCH_INDEX=URL install.sh FOLDER}
index=${TORCH_INDEX:?set it to an index that has torch without CUDA}
export PIP_NO_CACHE_DIR=1

python3 -m venv "$prefix"
# Without its dependencies, which that index need not have.
"$prefix/bin/pip" install --no-deps --index-url "$index" torch==2.13.0
"$prefix/bin/pip" install "$(cd "$(dirname "$0")/.." && pwd)"

# The exports are kept, and the downloads are not.
HF_HOME=$(mktemp -d)
export HF_HOME
trap 'rm -rf "$HF_HOME"' EXIT
POLAR_STREAM_CACHE="$prefix/models" "$prefix/bin/python" -P -c '
from polar_stream.embedding.encoder import Encoder, Models
from polar_stream.settings import Settings

Encoder(Models(), Settings().cache).review(["The review model is exported on its first use."])'
chmod -R a+rX "$prefix/models"

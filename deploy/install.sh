#!/bin/sh
# Install this checkout and its default models into a new folder. The Dockerfile runs it; so can any host.
set -eu
prefix=${1:?usage: [PYTHON=python3.14] install.sh FOLDER}
export PIP_NO_CACHE_DIR=1

"${PYTHON:-python3.14}" -m venv "$prefix"
"$prefix/bin/pip" install "$(cd "$(dirname "$0")/.." && pwd)"

# The built models are kept, and the downloads are not.
HF_HOME=$(mktemp -d)
export HF_HOME
trap 'rm -rf "$HF_HOME"' EXIT
POLAR_STREAM_CACHE="$prefix/models" "$prefix/bin/python" -P -c '
from polar_stream.embedding.building.hub import MEANING
from polar_stream.embedding.encoder import Encoder, Models
from polar_stream.settings import Settings

# Each network of the classifier is built on its first use. `communities` and older stores run MiniLM itself.
Encoder(Models(meaning_model=MEANING), Settings().cache).classifier.chances(["Hello", "Hola"], ["en", "es"])'
chmod -R a+rX "$prefix/models"

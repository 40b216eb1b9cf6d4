#!/bin/sh
# Installs Rasa 3.6 in .venv-rasa, once, then holds a conversation through the example assistant.
# Usage, from the repository root: tests/rasa/run.sh PYTHON_OF_THE_PROJECT [PYTEST_OPTION...]
set -eu
python=$1
shift
rasa_env=$PWD/.venv-rasa

uv() { "$python" -m uv "$@"; }

if [ ! -f "$rasa_env/.complete" ]; then
    "$python" -c 'import uv' 2>/dev/null || "$python" -m pip install --quiet uv
    rm -rf "$rasa_env"
    # Rasa 3.6 needs Python 3.10: one on this machine, else conda-forge's, else one that uv fetches.
    if python3.10 -V >/dev/null 2>&1; then
        uv venv --quiet --python python3.10 "$rasa_env"
    elif command -v micromamba >/dev/null; then
        micromamba create --quiet --yes --prefix "$rasa_env" --channel conda-forge python=3.10 pip
    else
        uv venv --quiet --python 3.10 "$rasa_env"
    fi
    uv pip install --quiet --python "$rasa_env/bin/python" rasa==3.6.21
    touch "$rasa_env/.complete"
fi
RASA=$rasa_env/bin/rasa exec "$python" -m pytest tests/rasa "$@"

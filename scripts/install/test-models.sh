# shellcheck shell=bash
# What the tests of any agent and any model need: OpenCode, and llama.cpp with a small model.
need npm:npm /usr/bin/python3:python3 /usr/share/doc/python3-venv:python3-venv

# smollm2 FOLDER   The model is published as safetensors, and conda-forge's llama.cpp has no converter.
smollm2() {
    /usr/bin/python3 -m venv "$1/python"
    "$1/python/bin/pip" install --quiet --no-compile gguf==0.19.0 huggingface_hub==2.8.0 numpy==2.4.6
    "$1/python/bin/python" scripts/install/smollm2.py "$1/download" "$1/model.gguf"
    rm -rf "$1/python" "$1/download"
}

once opencode-1.19.5 npm install --no-audit --no-fund --ignore-scripts opencode-ai@1.19.5 --prefix
once llama.cpp-9222 conda 'llama.cpp=9222=cpu*'
once smollm2-135m smollm2

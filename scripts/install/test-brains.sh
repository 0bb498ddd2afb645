# What the tests of Codex and Gemini CLI need.
need npm:npm
once codex-0.177.3 npm install --no-audit --no-fund --ignore-scripts @openai/codex@0.177.3 --prefix
once gemini-0.72.0 npm install --no-audit --no-fund --ignore-scripts @google/gemini-cli@0.72.0 --prefix

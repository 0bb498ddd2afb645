# What the tests of Gateways need: Node, and OpenClaw with its Codex runtime.
need git:git setpriv:util-linux

install_openclaw() (
    local package=$1/lib/node_modules/openclaw staging=$1/codex
    PATH=$OPENCOMB_TEST_TOOLS/node-24/bin:$PATH
    npm install --global --prefix "$1" --no-audit --no-fund --ignore-scripts openclaw@2026.9.6
    env -i HOME="$1" PATH="$PATH" node "$package/scripts/postinstall-bundled-plugins.mjs"
    # OpenClaw registers the Codex runtime only from its own extensions, which the step above prunes.
    npm install --prefix "$staging" --no-audit --no-fund --ignore-scripts --legacy-peer-deps \
        --install-strategy=shallow @openclaw/codex@2026.9.5
    mv "$staging/node_modules/@openclaw/codex" "$package/dist/extensions/codex"
    rm -r "$staging"
)

once node-24 conda 'nodejs>=24.16,<25'
once openclaw-2026.9.6 install_openclaw

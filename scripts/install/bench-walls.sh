# What the benchmarks of the walls need: the tools that measure, and the peers. srt needs socat and ripgrep.
need bwrap:bubblewrap tini:tini ip:iproute2 curl:curl hyperfine:hyperfine nginx:nginx-light tinyproxy:tinyproxy-bin \
    socat:socat rg:ripgrep /usr/bin/python3:python3 npm:npm
once node-24 conda 'nodejs>=24.16,<25'
once srt-0.0.84 npm install --no-audit --no-fund --ignore-scripts @anthropic-ai/sandbox-runtime@0.0.84 --prefix

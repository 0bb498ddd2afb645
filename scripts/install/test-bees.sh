# What the tests of bees need.
need bwrap:bubblewrap tini:tini tmux:tmux curl:curl ip:iproute2 ps:procps ssh-keygen:openssh-client \
    newuidmap:uidmap /usr/bin/python3:python3 npm:npm
once claude-2.1.358 npm install --no-audit --no-fund --ignore-scripts @anthropic-ai/claude-code@2.1.358 --prefix

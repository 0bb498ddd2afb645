# What the benchmark of the console needs: a terminal emulator, and the peers.
need bwrap:bubblewrap tini:tini ip:iproute2 /usr/share/doc/libvterm0:libvterm0 /usr/bin/python3:python3 npm:npm
once mprocs-0.9.6 npm install --no-audit --no-fund --ignore-scripts mprocs@0.9.6 --prefix
once lnav-0.13.2 conda lnav=0.13.2

# What the tests of the walls need. They run Podman, add an account and load rules only in their own namespaces.
need bwrap:bubblewrap podman:podman runc:runc catatonit:catatonit slirp4netns:slirp4netns nft:nftables \
    newuidmap:uidmap nsenter:util-linux curl:curl /usr/bin/git:git /usr/bin/pip3:python3-pip tinyproxy:tinyproxy-bin
# What they run inside an enclos.
need javac:default-jdk-headless mvn:maven /usr/lib/postgresql:postgresql chromium:chromium \
    /usr/share/fonts/truetype/dejavu:fonts-dejavu-core

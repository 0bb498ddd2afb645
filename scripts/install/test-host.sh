# What the tests of a shared host need. They start sshd, add accounts and load rules only in their own namespaces.
# Debian's openssh-server does enable the host's own ssh service when it is installed.
need sshd:openssh-server ssh:openssh-client nft:nftables useradd:passwd systemd-analyze:systemd git:git \
    setpriv:util-linux ip:iproute2 tini:tini sudo:sudo curl:curl

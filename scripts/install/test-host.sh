# What the tests of a shared host need. They start sshd, add accounts and load rules only in their own namespaces.
need sshd:openssh-server ssh:openssh-client nft:nftables useradd:passwd systemd-analyze:systemd git:git \
    setpriv:util-linux ip:iproute2 tini:tini sudo:sudo curl:curl

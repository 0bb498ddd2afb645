# What the tests of a shared host need. They start sshd, add accounts and load rules only in their own namespaces.
need ssh:openssh-client nft:nftables useradd:passwd systemd-analyze:systemd git:git \
    setpriv:util-linux ip:iproute2 tini:tini sudo:sudo curl:curl
# Installed, it would give this host an ssh service and host keys. Each test lays these files over its own /usr.
have sshd || once openssh-server scripts/install/apt unpack openssh-server

# shellcheck shell=bash
# What tests/pods/rig needs. Debian's servers are unpacked, since installing them would start services.
need nft:nftables iptables:iptables openssl:openssl strip:binutils runc:runc /usr/bin/catatonit:catatonit \
    ip:iproute2 tini:tini /usr/bin/curl:curl /usr/bin/git:git
once kubernetes-1.34.3 conda kubernetes-server=1.34.3 kubernetes-client=1.34.3
once containerd scripts/install/apt unpack containerd etcd-server containernetworking-plugins busybox-static conntrack

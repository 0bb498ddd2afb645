# shellcheck shell=bash
# Programs that ignore the proxy variables. Their sshd comes with test-host.sh, and Node with test-gateway.sh.
need mvn:maven ssh:openssh-client

#!/bin/sh
# Turns the test's own namespaces into a host with an operatrice, made-up names and somewhere for Podman to write.
set -eu
scratch=$1
[ "$(cat /proc/1/comm)" = tini ] && [ "$(ip -o link | grep -c UP)" = 1 ] || {
    echo "run the tests with scripts/test" >&2
    exit 1
}

mkdir "$scratch/etc" "$scratch/work" "$scratch/lib"
mount -t overlay overlay -o "lowerdir=/etc,upperdir=$scratch/etc,workdir=$scratch/work" /etc
mount --bind "$scratch/lib" /var/lib
for folder in /run /dev/shm /dev/net /usr/games /usr/local/bin; do
    mount -t tmpfs tmpfs "$folder"
done
chmod 755 /run
# As udev makes it on an ordinary host.
mknod -m 666 /dev/net/tun c 10 200
# Podman, as root, would otherwise make cgroups on the real host.
findmnt -rn -t cgroup,cgroup2 -o TARGET | while read -r tree; do
    mount -o remount,bind,ro "$tree"
done

echo 'marguerite:x:4242:4242:Marguerite Madeup:/nonexistent:/bin/sh' >> /etc/passwd
echo 'marguerite:x:4242:' >> /etc/group
echo 'marguerite:20000:2000' | tee /etc/subuid > /etc/subgid
printf '[user]\nname = Marguerite Madeup\nemail = marguerite@company.example\n' > /etc/gitconfig

# Documentation addresses count as public, and here they lead only to the tests' own listeners.
ip address add 203.0.113.7/32 dev lo
rm -f /etc/resolv.conf
echo 'nameserver 203.0.113.7' > /etc/resolv.conf
cat > /etc/hosts <<HOSTS
127.0.0.1 localhost inner.example
203.0.113.7 files.example a.files.example secret.files.example other.example
HOSTS

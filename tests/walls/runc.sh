#!/bin/sh
# The real runc, told to make no cgroup, as it is when rootless: the tests leave the host's cgroups alone.
for word; do
    [ "${previous-}" != --bundle ] || sed -i 's/"cgroupsPath":"[^"]*",//' "$word/config.json"
    previous=$word
done
exec /usr/sbin/runc --rootless=true "$@"

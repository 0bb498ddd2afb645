# shellcheck shell=bash
# What the tests of a long life need: a clock that can be moved for one process, and Prometheus's own checker.
need faketime:faketime
# Installed, it would give this host a service.
once prometheus scripts/install/apt unpack prometheus

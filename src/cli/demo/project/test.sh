#!/bin/sh
expect() {
    got=$(sh slug.sh "$1")
    [ "$got" = "$2" ] || { echo "FAILED: '$1' gives '$got', not '$2'"; exit 1; }
    echo "ok: '$1' gives '$2'"
}
expect 'Hello World' hello-world
expect 'Top 10' top-10

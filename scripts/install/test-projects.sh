# shellcheck shell=bash
# What the tests of projects need. git-lfs comes with Gitea, because Debian's package turns its filter on in /etc/gitconfig.
need /usr/bin/git:git
once gitea-1.25.5 conda gitea=1.25.5 git-lfs

# What the tests of the completions and the manual page need.
need man:man-db groff:groff-base zsh:zsh fish:fish

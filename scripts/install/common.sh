# Shared by the scripts that install things. Each says what it installs, and skips what is there.

# Readable by all, since tests run these programs as other users.
export OPENCOMB_TEST_TOOLS=${OPENCOMB_TEST_TOOLS:-/var/tmp/opencomb-tools}

say() { printf '==> %s\n' "$*" >&2; }
fail() { printf 'error: %s\n' "$*" >&2; exit 1; }
have() { [[ $1 = /* && -e $1 ]] || PATH=$PATH:/usr/sbin:/sbin command -v "$1" >/dev/null; }

# need PROGRAM:PACKAGE...   Installs the Debian package of each missing program, or absolute path.
need() {
    local pair missing=()
    for pair in "$@"; do
        have "${pair%%:*}" || missing+=("${pair#*:}")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    have apt-get || fail "install these, then run this again: ${missing[*]}"
    say "Installing ${missing[*]} with apt-get"
    scripts/install/apt install "${missing[@]}"
}

# once NAME COMMAND...   Runs COMMAND with the folder NAME of the tools as its last argument, unless it has succeeded before.
once() {
    local folder=$OPENCOMB_TEST_TOOLS/$1
    (umask 022 && mkdir -p "$OPENCOMB_TEST_TOOLS")
    [ -O "$OPENCOMB_TEST_TOOLS" ] || fail "$OPENCOMB_TEST_TOOLS belongs to another user; set OPENCOMB_TEST_TOOLS"
    [ ! -e "$folder/.complete" ] || return 0
    say "Installing $1 in $OPENCOMB_TEST_TOOLS"
    rm -rf "$folder"
    (umask 022 && "${@:2}" "$folder")
    touch "$folder/.complete"
}

# conda SPEC... FOLDER
conda() {
    have micromamba || fail "install micromamba (https://mamba.readthedocs.io), then run this again"
    micromamba create --quiet --yes --override-channels -c conda-forge --prefix "${*: -1}" "${@:1:$#-1}"
}

find_rust() {
    have cargo || PATH=$HOME/.cargo/bin:$PATH
    have cargo || fail "install Rust 1.95 or later (https://rustup.rs), then run this again"
}

need_rust() {
    find_rust
    need cc:build-essential
}

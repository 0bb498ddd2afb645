//! Toolchains from an installer's folder: one flag lends each, and none of its logins.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::host::{Host, Wall};
use crate::support::{Outcome, assert_has};

in_both_walls!(
    rust_from_rustup_builds_and_tests,
    nvm_lends_its_default_node_and_no_login,
    a_toolchain_under_usr_shows_no_login
);

/// With the rustup and the toolchain that built this test.
fn rust_from_rustup_builds_and_tests(wall: Wall) {
    let host = Host::new(wall);
    // Not in a folder that is removed afterwards, since the real toolchain is mounted in it.
    let home = format!("/run/rust-{wall}");
    let install = r#"
        mkdir -p "$0/.cargo/bin" "$0/.rustup/toolchains/own"; cd "$0"
        mount --bind -o ro "$1" .rustup/toolchains/own
        printf 'version = "12"\ndefault_toolchain = "own"\n' > .rustup/settings.toml
        install "$2/bin/rustup" .cargo/bin
        for proxy in cargo rustc rustdoc; do ln -s rustup .cargo/bin/$proxy; done
        echo 'token = "made-up"' | tee .cargo/credentials.toml > .cargo/config.toml
    "#;
    let toolchain = Path::new(env!("CARGO")).ancestors().nth(2).unwrap();
    let cargo_home = option_env!("CARGO_HOME").unwrap_or("/usr/local/cargo");
    Command::new("sh").args(["-ec", install, &home]).arg(toolchain).arg(cargo_home).ok();

    host.set(&format!("--tool {home}/.cargo")).ok();
    let both = json!([format!("{home}/.cargo"), format!("{home}/.rustup")]);
    assert_eq!(host.json("bee show scribe")["tools"], both);
    let script = format!(
        "set -e; cargo new -q made; cd made; cargo +own test -q; cargo install -q --debug --path .
        ~/.cargo/bin/made; ls -A {home}/.cargo"
    );
    assert_has(&host.inside(&script).ok(), "Hello, world!\nbin\n");

    host.set(&format!("--mount {home}/.cargo")).ok();
    let whole = host.inside(&format!("cd {home}/.cargo; ls; cat *.toml; command -v cargo")).ok();
    assert_eq!(whole, format!("bin\nconfig.toml\ncredentials.toml\n{home}/.cargo/bin/cargo\n"));

    host.set(&format!("--unmount {home}/.cargo")).ok();
    assert_eq!(host.json("bee show scribe")["tools"], json!([]));
    host.set(&format!("--tool {home}/.rustup")).ok();
    assert_eq!(host.json("bee show scribe")["tools"], both);
    host.set(&format!("--unmount {home}/.cargo --unmount {home}/.rustup")).ok();
    assert_eq!(host.json("bee show scribe")["tools"], json!([]));
}

fn nvm_lends_its_default_node_and_no_login(wall: Wall) {
    let host = Host::new(wall);
    host.program("home/.nvm/nvm.sh", "");
    assert_has(&host.set("--tool home/.nvm").refused(), "run `nvm install`");
    for version in ["v20.1.0", "v22.1.0"] {
        let node = format!("home/.nvm/versions/node/{version}");
        host.program(&format!("{node}/lib/cli"), &format!("#!/bin/sh\necho {version}"));
        host.program(&format!("{node}/etc/npmrc"), "_authToken=made-up");
        fs::create_dir(host.path(&format!("{node}/bin"))).unwrap();
        symlink("../lib/cli", host.path(&format!("{node}/bin/npm"))).unwrap();
    }
    host.program("home/.nvm/.npmrc", "_authToken=made-up");
    host.program("home/.nvm/alias/default", "20\n");
    let look = format!("npm; grep -rh made-up {}; true", host.home.display());
    host.set("--tool home/.nvm").ok();
    assert_eq!(host.inside(&look).ok(), "v20.1.0\n");
    host.add("builder", "--mount-writable home/.nvm");
    assert_eq!(host.inside(&look).ok(), "v20.1.0\n");
    host.run("bee set builder --unmount home/.nvm").ok();
    host.set("--unmount home/.nvm --tool home/.nvm/versions/node/v22.1.0/bin").ok();
    assert_eq!(host.inside(&look).ok(), "v22.1.0\n");

    // In any other folder a login reads as empty, until it is lent by name.
    host.program("home/node/etc/npmrc", "_authToken=made-up\n");
    host.set("--tool home/node").ok();
    assert_eq!(host.inside(&look).ok(), "v22.1.0\n");
    host.set("--mount home/node/etc/npmrc").ok();
    assert_eq!(host.inside(&look).ok(), "v22.1.0\n_authToken=made-up\n");
}

fn a_toolchain_under_usr_shows_no_login(wall: Wall) {
    let host = Host::new(wall);
    // Only in the suite's own mount namespace, and over a folder that no other test reads.
    let place = if wall == Wall::Bac { "/usr/games" } else { "/usr/src" };
    let install = r#"
        mount -t tmpfs -o mode=755 tmpfs "$0"; mkdir -p "$0/.cargo/bin"; cd "$0/.cargo"
        echo made-up | tee credentials.toml credentials config.toml > other
    "#;
    Command::new("sh").args(["-ec", install, place]).ok();
    host.set(&format!("--tool {place}/.cargo")).ok();
    assert_eq!(host.inside(&format!("cd {place}/.cargo; grep -rl made-up")).ok(), "other\n");
}

#[test]
fn homebrew_keeps_its_authorities() {
    let host = Host::new(Wall::Bac);
    for file in ["Cellar/x", "bin/brew", "etc/ca-certificates/cert.pem"] {
        host.program(&format!("brew/{file}"), file);
    }
    host.set("--tool brew").ok();
    assert_eq!(host.inside("cat $SSL_CERT_FILE").ok(), "etc/ca-certificates/cert.pem");
}

#[test]
fn a_part_of_a_toolchain_that_is_a_link_is_refused() {
    let host = Host::new(Wall::Bac);
    fs::create_dir(host.home.join(".cargo")).unwrap();
    assert_has(&host.set("--tool home/.cargo").refused(), "has no `bin`");
    symlink(&host.root, host.home.join(".cargo/bin")).unwrap();
    assert_has(&host.set("--tool home/.cargo").refused(), "a link to");
}

//! What only the conteneur has: two kinds of network, images, and root.

use std::fs;
use std::process::Command;

use crate::conformance::assert_sealed;
use crate::host::{Host, OPERATRICE, Wall};
use crate::support::{OPENCOMB, Outcome, assert_has};

const DOOR: &str = "echo ${https_proxy##*@}";

#[test]
fn the_network_is_slirp4netns_with_the_door_on_the_hosts_port() {
    let host = Host::new(Wall::Conteneur);
    let proxy = host.json("status")["proxy"].as_str().unwrap().replace("127.0.0.1", "10.0.2.2");
    assert_eq!(host.inside(DOOR).ok().trim(), proxy);
    assert_has(&host.own("doctor --enclos conteneur").ok(), "filtered slirp4netns");
}

#[test]
fn a_filter_that_fails_or_does_nothing_means_no_network_at_all() {
    for (nft, reason) in [
        (
            "exit 0",
            "tcp: it connected to a listener on the host, udp: it exchanged a datagram with the host, dns:",
        ),
        ("echo no nftables here >&2; exit 1", "no nftables here"),
    ] {
        let host = Host::owned_by(OPERATRICE);
        host.program("bin/nft", &format!("#!/bin/sh\n{nft}"));
        let report = host.own("doctor --enclos conteneur").ok();
        assert_has(&report, "no network but the relay");
        assert_has(&report, reason);
        let host = host.serve(Wall::Conteneur);
        assert_eq!(host.inside(&format!("{DOOR}; ls /sys/class/net")).ok(), "127.0.0.1:18802\nlo\n");
        assert_sealed(&host);
    }
}

#[test]
fn a_filter_that_stops_loading_stops_the_launch() {
    let host = Host::new(Wall::Conteneur);
    host.inside("true").ok();
    host.program("bin/nft", "#!/bin/sh\necho no nftables here >&2; exit 1");
    assert_has(&host.inside("touch ran").refused(), "no nftables here");
    assert!(!host.workspace("scribe").join("ran").exists());
    assert_eq!(host.containers(), "");
}

/// Gives scribe an image that holds a shell and the libraries that OpenComb needs.
pub fn own_image(host: &Host) {
    let build = r#"
        mkdir -p tree/bin tree/etc && cp /bin/sh tree/bin/own-shell && echo made-up > tree/etc/flavour
        ldd /bin/sh "$0" | grep -o '/.*\.so[.0-9]*' | xargs cp --parents -t tree && tar -cf tree.tar -C tree .
    "#;
    Command::new("sh").args(["-ec", build, OPENCOMB]).current_dir(host.path("")).ok();
    let id = host.bare("podman").args(["import", "--quiet", "tree.tar"]).ok();
    host.set(&format!("--image {}", id.trim())).ok();
    let script = "read flavour < /etc/flavour; echo $flavour; [ ! -e /usr/bin/python3 ]";
    assert_eq!(host.run("enclos run scribe -- own-shell -c").arg(script).ok(), "made-up\n");
}

#[test]
fn an_image_is_pinned_by_digest_and_never_pulled() {
    let host = Host::new(Wall::Conteneur);
    assert_has(&host.set("--image debian:12").refused(), "not pinned by digest");
    host.set(&format!("--image files.example/base@sha256:{}", "0".repeat(64))).ok();
    assert_has(&host.inside("true").refused(), "pull or build the image");
    own_image(&host);
    assert_has(&host.set("--enclos bac").refused(), "the bac has no image");
}

#[test]
fn a_conteneur_that_root_raises_holds_too() {
    let host = Host::owned_by(0);
    host.program("bin/runc", include_str!("runc.sh"));
    let host = host.serve(Wall::Conteneur);
    assert_has(&host.inside(DOOR).ok(), "10.0.2.2:");
    assert_sealed(&host);
    own_image(&host);
    assert_eq!(host.containers(), "");
    assert!(!fs::read_to_string("/proc/mounts").unwrap().contains("overlay /var/lib/containers"));
}

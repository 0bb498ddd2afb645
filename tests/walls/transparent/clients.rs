//! Real Maven, Node and Git over SSH, none of which reads the proxy variables.

use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::process::Stdio;
use std::thread;

use crate::host::{Host, Wall};
use crate::names::PUBLIC;
use crate::support::http::{Server, respond};
use crate::support::{Outcome, assert_has, tool, wait};

in_both_walls!(maven_fetches_from_an_allowed_host, nodes_own_fetch_works, git_fetches_over_ssh);

const PARENT: &str = "<groupId>example</groupId><artifactId>parent</artifactId><version>1</version>";

/// The site's address, under a name that only the host knows.
fn allow(host: &Host, site: &Server) -> String {
    host.set(&format!("--allow inner.example:{} --allow {}", site.port, site.address())).ok();
    format!("http://inner.example:{}", site.port)
}

fn maven_fetches_from_an_allowed_host(wall: Wall) {
    let host = Host::new(wall);
    let repository = Server::start(false, |request, out| {
        if !request.line.starts_with("GET /example/parent/1/parent-1.pom ") {
            return respond(out, "404 Not Found", "", "");
        }
        let pom = format!(
            "<project><modelVersion>4.0.0</modelVersion>{PARENT}<packaging>pom</packaging></project>"
        );
        respond(out, "200 OK", "", &pom)
    });
    let url = allow(&host, &repository);
    // A parent is fetched with no plugin. The system's settings would refuse a repository with no TLS.
    let script = format!(
        "echo '<settings/>' > settings.xml
        echo '<project><modelVersion>4.0.0</modelVersion><parent>{PARENT}</parent><artifactId>child</artifactId>
            <repositories><repository><id>central</id><url>{url}</url></repository></repositories></project>' > pom.xml
        mvn --batch-mode --global-settings settings.xml validate && cat ~/.m2/repository/example/parent/1/parent-1.pom"
    );
    let seen = host.inside(&script).ok();
    assert_has(&seen, "BUILD SUCCESS");
    assert_has(&seen, PARENT);
}

fn nodes_own_fetch_works(wall: Wall) {
    let (host, site) = (Host::new(wall), Server::page("fetched"));
    let url = allow(&host, &site);
    host.set(&format!("--tool {}", tool("node-24").display())).ok();
    let program = format!(
        "const text = async (url) => (await fetch(url)).text();
        const own = require('http').createServer((_, reply) => reply.end('own')).listen(0, 'localhost', async () => {{
            console.log(await text('{url}'), await text(`http://localhost:${{own.address().port}}`));
            process.exit();
        }});"
    );
    let mut node = host.inside("env -i \"$(command -v node)\" -e \"$0\"");
    assert_eq!(node.arg(program).ok(), "fetched own\n");
}

/// The port of a real sshd, started for each connection as the ruche's owner.
fn sshd(host: &Host) -> u16 {
    let installed = Path::new("/usr/sbin/sshd").exists();
    let root = if installed { "/".into() } else { tool("openssh-server") };
    let scratch = host.path("");
    let mut settings =
        format!("HostKey {0}/host\nAuthorizedKeysFile {0}/client.pub\nStrictModes no\n", scratch.display());
    // Later releases are split into several programs.
    for (option, program) in [("SshdSessionPath", "sshd-session"), ("SshdAuthPath", "sshd-auth")] {
        let path = root.join("usr/lib/openssh").join(program);
        settings.extend(path.exists().then(|| format!("{option} {}\n", path.display())));
    }
    let mut sshd = host.bare(root.join("usr/sbin/sshd"));
    sshd.args(["-i", "-E", "sshd.log", "-f"]).arg(host.write("sshd_config", settings));
    let listener = TcpListener::bind((PUBLIC, 0)).unwrap();
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        for stream in listener.incoming().flatten().map(OwnedFd::from) {
            let mut session = sshd.stdin(stream.try_clone().unwrap()).stdout(stream).spawn().unwrap();
            sshd.stdin(Stdio::null()).stdout(Stdio::null());
            wait::exit_of("sshd", &mut session);
        }
    });
    port
}

fn git_fetches_over_ssh(wall: Wall) {
    let host = Host::new(wall);
    let port = sshd(&host);
    let publish = format!(
        r#"git init -q -b main source; echo fetched > source/file; git -C source add file; git -C source commit -qm First
        for key in host client; do ssh-keygen -q -t ed25519 -N '' -f $key; done
        cp client "$0/key"; echo "[files.example]:{port} $(cat host.pub)" > "$0/known_hosts""#
    );
    host.bare("sh").args(["-ec", &publish]).arg(host.workspace("scribe")).ok();
    let fetch = format!(
        r#"mkdir -p ~/.ssh; cp key ~/.ssh/id_ed25519; cp known_hosts ~/.ssh; cd "$(mktemp -d)"; git init -q
        git fetch -q ssh://marguerite@files.example:{port}{} main && git show FETCH_HEAD:file || exit 1"#,
        host.path("source").display()
    );
    // What a bee gets on macOS.
    let by_tunnel = format!(
        "export GIT_SSH_COMMAND='ssh -o ProxyCommand=\"/opt/opencomb/opencomb enclos-connect -- %h %p\"'; {fetch}"
    );
    assert_has(&host.inside(&fetch).refused(), "Connection reset");
    assert_has(&host.inside(&by_tunnel).refused(), &format!("OpenComb: files.example:{port} is refused"));
    host.set(&format!("--allow files.example:{port}")).ok();
    for script in [fetch, by_tunnel] {
        assert_eq!(host.inside(&script).ok(), "fetched\n");
    }
}

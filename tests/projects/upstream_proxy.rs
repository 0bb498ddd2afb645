//! Git and a forge's API, at a name that only the company's proxy resolves.

use std::fs;

use crate::hosted::{GITEA, Hosted, rig_with_lfs};
use crate::support::http::{Server, respond};
use crate::support::tinyproxy::{PASSWORD, Tinyproxy};
use crate::support::{Outcome, assert_has};

/// The supervisor's, for a server with this certificate.
fn variables(proxy: &Tinyproxy, server: &Server, folder: &tempfile::TempDir) -> Vec<(&'static str, String)> {
    let roots = folder.path().join("roots.pem");
    fs::write(&roots, server.certificate.as_ref().unwrap()).unwrap();
    vec![("HTTPS_PROXY", proxy.url()), ("SSL_CERT_FILE", roots.display().to_string())]
}

#[test]
fn git_fetches_through_the_proxy_but_not_from_loopback() {
    let (proxy, folder) = (Tinyproxy::start(), tempfile::tempdir().unwrap());
    let served = folder.path().to_owned();
    let server = Server::start(true, move |request, out| {
        let path = request.line.split([' ', '?']).nth(1).unwrap();
        let Ok(file) = fs::read(served.join(&path[1..])) else {
            return respond(out, "404 Not Found", "", "");
        };
        write!(out, "HTTP/1.1 200 OK\r\ncontent-length: {}\r\nconnection: close\r\n\r\n", file.len())?;
        out.write_all(&file)
    });
    let rig = rig_with_lfs(&variables(&proxy, &server, &folder));
    let bare = folder.path().join("app.git");
    rig.shell(&format!("git clone -q --bare app {bare:?}; git -C {bare:?} update-server-info"));
    let add = |name: &str, host: &str| {
        rig.run(&format!("project add {name} https://{host}:{}/app.git", server.port))
    };

    add("near", "localhost").ok();
    assert_eq!(proxy.requests(), [""; 0]);
    add("far", "forge.outside.example").ok();
    assert_eq!(proxy.requests()[0], format!("CONNECT forge.outside.example:{}", server.port));
    let refusal = add("lost", "lost.outside.example").refused();
    assert!(!refusal.contains(PASSWORD), "{refusal}");
}

#[test]
fn a_pull_request_is_opened_through_the_proxy() {
    let (proxy, folder) = (Tinyproxy::start(), tempfile::tempdir().unwrap());
    // Gives the suite's Gitea an API over TLS.
    let front = Server::start(true, |request, out| {
        let [method, path, _] = request.line.split(' ').collect::<Vec<_>>()[..] else { panic!() };
        let (status, reply) =
            GITEA.try_api(method, path.strip_prefix("/api/v1").unwrap(), request.body.clone());
        respond(out, &format!("{status} Passed On"), "", &reply.to_string())
    });
    let rig = Hosted::without_project(&variables(&proxy, &front, &folder));
    let forge = format!("forge.outside.example:{}", front.port);
    rig.add(&format!("--forge-api https://{forge}/api/v1"));
    let id = rig.done("echo two > a.txt");
    assert_has(&rig.run(&format!("mission pr {id}")).ok(), "/pulls/1");
    assert_eq!(proxy.requests(), vec![format!("CONNECT {forge}"); front.requests().len()]);
}

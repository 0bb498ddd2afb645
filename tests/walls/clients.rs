//! Real curl, git, pip and Claude Code, through the proxy, over TLS and in the clear.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use crate::host::{Host, Wall};
use crate::support::anthropic::{self, Reply, bash, say};
use crate::support::http::{Server, respond};
use crate::support::{KEY, Outcome, assert_has};

in_both_walls!(
    curl_git_and_pip_work_through_the_proxy,
    claude_reaches_its_model_its_tools_and_an_allowed_host
);

pub const PUBLISH: &str = r#"
    git init -q source && echo cloned > source/file && git -C source add file && git -C source commit -qm First
    mkdir site && git clone -q --bare source site/repo.git && git -C site/repo.git update-server-info
    mkdir -p site/simple/comb wheel/comb-1.0.dist-info && cd wheel
    echo 'print("installed")' > comb.py
    printf 'Metadata-Version: 2.1\nName: comb\nVersion: 1.0\n' > comb-1.0.dist-info/METADATA
    printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' > comb-1.0.dist-info/WHEEL
    touch comb-1.0.dist-info/RECORD
    python3 -m zipfile -c ../site/comb-1.0-py3-none-any.whl *
    echo '<a href="/comb-1.0-py3-none-any.whl">comb</a>' > ../site/simple/comb/index.html
    echo fetched > ../site/index.html
"#;

const FETCH: &str = r#"
    set -e; cd "$(mktemp -d)"
    curl -sSf "$SITE"
    GIT_TRACE_CURL=$PWD/trace git clone -q "$SITE/repo.git" && cat repo/file
    grep -q '407 Proxy Authentication Required' trace && echo challenged
    python3 -m pip install -q --disable-pip-version-check --no-cache-dir --index-url "$SITE/simple" --target lib comb
    python3 lib/comb.py
"#;

fn static_site(tls: bool, root: PathBuf) -> Server {
    Server::start(tls, move |request, out| {
        let path = root.join(request.line.split([' ', '?']).nth(1).unwrap().trim_start_matches('/'));
        let Ok(body) = fs::read(if path.is_dir() { path.join("index.html") } else { path }) else {
            return respond(out, "404 Not Found", "", "");
        };
        write!(
            out,
            "HTTP/1.1 200 OK\r\ncontent-type: text/html\r\ncontent-length: {}\r\nconnection: close\r\n\r\n",
            body.len()
        )?;
        out.write_all(&body)
    })
}

fn curl_git_and_pip_work_through_the_proxy(wall: Wall) {
    let host = Host::new(wall);
    host.bare("sh").args(["-ec", PUBLISH]).ok();
    for tls in [true, false] {
        let site = static_site(tls, host.path("site"));
        host.set(&format!("--allow {} --env SITE={}", site.address(), site.url())).ok();
        if let Some(certificate) = &site.certificate {
            let file = host.write("site.pem", certificate).display().to_string();
            host.set(&format!(
                "--mount {file} --env CURL_CA_BUNDLE={file} --env GIT_SSL_CAINFO={file} --env PIP_CERT={file}"
            ))
            .ok();
        }
        assert_eq!(host.inside(FETCH).ok(), "fetched\ncloned\nchallenged\ninstalled\n");
        assert!(site.requests().iter().all(|request| request.header("proxy-authorization").is_empty()));
    }
    let pip = "python3 -m pip download --disable-pip-version-check --retries 1 --index-url https://other.example comb";
    assert_has(&host.inside(pip).refused(), "403 Forbidden by OpenComb. The operatrice has been asked");
}

fn claude_reaches_its_model_its_tools_and_an_allowed_host(wall: Wall) {
    let (host, site) = (Host::new(wall), Server::page("fetched"));
    let fetch = format!("curl -s http://inner.example:{} > page", site.port);
    let provider = anthropic::model(false, move |_, number| match number {
        0 => bash(&fetch),
        1 => Reply::Call("mcp__opencomb__finish", json!({"report": "Saved."})),
        _ => say("Bye."),
    });
    host.claude_bee("veille", &provider.url());
    host.run(&format!(
        "bee set veille --enclos {wall} --allow inner.example:{} --allow {}",
        site.port,
        site.address()
    ))
    .ok();
    host.fly("veille", "Save the page.");
    assert_eq!(host.json("mission show 1")["report"], "Saved.");
    assert_eq!(fs::read_to_string(host.workspace("veille").join("page")).unwrap(), "fetched");
    assert_eq!(provider.requests()[0].header("x-api-key"), KEY);
}

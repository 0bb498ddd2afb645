//! Each tool trusts the door's authority, beside the system's and the operatrice's.

use std::fs;

use super::rig::{Rig, VALUE, basic, bearer};
use super::site::Site;
use crate::clients::PUBLISH;
use crate::host::Wall;
use crate::podman::own_image;
use crate::support::{Outcome, assert_has, tool};

in_both_walls!(
    curl_python_node_and_java_use_a_secret_and_still_trust_her_authority,
    git_and_pip_log_in_with_a_secret,
    a_program_with_no_variables_trusts_the_door_too,
);

/// Each fetches every address that it is given, with the placeholder.
const CLIENTS: [&str; 5] = [
    r#"curl -sSf -H "Authorization: Bearer $API_TOKEN""#,
    // With the checks that are the default from Python 3.13 on.
    r#"python3 -c 'import os, ssl, sys, urllib.request as web
strict = ssl.create_default_context()
strict.verify_flags |= ssl.VERIFY_X509_STRICT
for address in sys.argv[1:]:
    request = web.Request(address, headers={"Authorization": "Bearer " + os.environ["API_TOKEN"]})
    print(web.urlopen(request, context=strict).read().decode(), end="")'"#,
    r#"python3 -c 'import os, sys
from pip._vendor import requests
for address in sys.argv[1:]:
    print(requests.get(address, headers={"Authorization": "Bearer " + os.environ["API_TOKEN"]}).text, end="")'"#,
    r#"node --input-type=module -e 'const headers = {Authorization: "Bearer " + process.env.API_TOKEN}
for (const address of process.argv.slice(1)) process.stdout.write(await (await fetch(address, {headers})).text())'"#,
    "java Fetch.java",
];

fn curl_python_node_and_java_use_a_secret_and_still_trust_her_authority(wall: Wall) {
    let rig = Rig::new(wall, "");
    let (hers, port) = (Site::start(rig.path("site")), rig.site.port);
    let file = rig.write("hers.pem", format!("\u{feff}{}", hers.authority.replace('\n', "\r\n")));
    let variables = ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"];
    let variables = variables.map(|name| format!("--env {name}={}", file.display())).join(" ");
    let lent = format!("--mount {} --tool {}", file.display(), tool("node-24").display());
    let hosts = format!("--allow other.example:{} --secret api-token@127.0.0.1:{port}", hers.port);
    rig.set(&format!("{variables} {lent} {hosts}")).ok();
    fs::write(rig.workspace("scribe").join("Fetch.java"), include_str!("Fetch.java")).unwrap();

    let addresses = format!("$SITE https://other.example:{}", hers.port);
    let script = CLIENTS.map(|client| format!("{client} {addresses}\n")).concat();
    let by_address =
        format!("{} https://127.0.0.1:$PORT\n{} https://127.0.0.1:$PORT", CLIENTS[0], CLIENTS[1]);
    assert_eq!(
        rig.inside(&format!("set -e\n{script}{by_address}")).ok(),
        "ok\n".repeat(2 * CLIENTS.len() + 2)
    );
    assert_eq!(rig.logins(), vec![bearer(); CLIENTS.len() + 2]);
    let elsewhere = hers.take();
    assert_eq!(elsewhere.len(), CLIENTS.len());
    assert!(
        elsewhere
            .iter()
            .all(|request| request.header("authorization").starts_with("Bearer opencomb_secret_"))
    );
}

fn git_and_pip_log_in_with_a_secret(wall: Wall) {
    let rig = Rig::new(wall, "/private=GET");
    rig.bare("sh").args(["-ec", PUBLISH]).ok();
    rig.write("site/simple/comb/index.html", r#"<a href="/private/comb-1.0-py3-none-any.whl">comb</a>"#);
    let git = r#"git clone -q "https://$API_TOKEN:@files.example:$PORT/private/repo.git" && cat repo/file"#;
    let pip = r#"python3 -m pip install -q --disable-pip-version-check --no-cache-dir --target lib comb \
        --index-url "https://bee:$API_TOKEN@files.example:$PORT/private/simple" && python3 lib/comb.py"#;
    for (script, printed, login) in
        [(git, "cloned\n", basic(VALUE, "")), (pip, "installed\n", basic("bee", VALUE))]
    {
        assert_eq!(rig.inside(script).ok(), printed);
        let mut logins = rig.logins();
        logins.retain(|login| !login.is_empty());
        logins.dedup();
        assert_eq!(logins, [login]);
    }
    // The placeholder that Git saved is still good in a later enclos.
    rig.inside("git -C repo fetch -q").ok();
    assert_eq!(rig.logins().last(), Some(&basic(VALUE, "")));
}

fn a_program_with_no_variables_trusts_the_door_too(wall: Wall) {
    let rig = Rig::new(wall, "");
    fs::write(rig.workspace("scribe").join("Fetch.java"), include_str!("Fetch.java")).unwrap();
    let bare = [CLIENTS[0], CLIENTS[1], CLIENTS[4]]
        .map(|client| format!("env -i API_TOKEN=$API_TOKEN {client} $SITE"));
    assert_eq!(rig.inside(&bare.join(" && ")).ok(), "ok\n".repeat(3));
    assert_eq!(rig.logins(), vec![bearer(); 3]);
}

#[test]
fn an_image_gets_the_placeholder_and_the_roots() {
    let rig = Rig::new(Wall::Conteneur, "");
    own_image(&rig);
    let script = "read first < $SSL_CERT_FILE; echo $first ${API_TOKEN%_*}";
    let printed = rig.run("enclos run scribe -- own-shell -c").arg(script).ok();
    assert_eq!(printed, "-----BEGIN CERTIFICATE----- opencomb_secret\n");
}

#[test]
fn each_enclos_has_its_own_authority_beside_the_system_roots() {
    let rig = Rig::new(Wall::Bac, "");
    let count = |bundle: &str| bundle.matches("BEGIN CERTIFICATE").count();
    let system = fs::read_to_string("/etc/ssl/certs/ca-certificates.crt").unwrap();
    let bundle = rig.inside("cp $NODE_EXTRA_CA_CERTS earlier.pem; cat $SSL_CERT_FILE").ok();
    assert!(system.split("-----").all(|part| bundle.contains(part.trim())) && count(&bundle) > 1);
    assert_eq!(count(&rig.read("scribe", "earlier.pem")), 1);
    assert_has(&rig.curl("--cacert earlier.pem $SITE"), "SSL certificate problem");
    assert_eq!(rig.inside("grep -rls 'PRIVATE KEY' /run/opencomb || true").ok(), "");
    assert_eq!(rig.logins(), [""; 0]);
}

#[test]
fn her_java_store_is_merged_and_a_file_that_cannot_be_is_named() {
    let rig = Rig::new(Wall::Bac, "");
    let hers = Site::start(rig.path("site"));
    rig.write("hers.pem", &hers.authority);
    let import = "-importcert -noprompt -file hers.pem -storepass made-up -keystore hers.jks -storetype JKS";
    rig.bare("keytool").args(import.split(' ')).ok();
    let store = rig.path("hers.jks").display().to_string();
    rig.set(&format!("--env JAVA_TOOL_OPTIONS=-Djavax.net.ssl.trustStore={store}")).ok();
    assert_has(&rig.inside("true").refused(), "which JAVA_TOOL_OPTIONS names; --mount that file");
    rig.set(&format!("--mount {store} --allow other.example:{}", hers.port)).ok();
    fs::write(rig.workspace("scribe").join("Fetch.java"), include_str!("Fetch.java")).unwrap();
    assert_eq!(
        rig.inside(&format!("java Fetch.java $SITE https://other.example:{}", hers.port)).ok(),
        "ok\nok\n"
    );

    fs::write(&store, "another format").unwrap();
    assert_has(&rig.inside("true").refused(), "needs in the JKS format");
}

#[test]
fn a_bee_that_spoils_its_own_java_store_still_starts() {
    let rig = Rig::new(Wall::Bac, "");
    rig.set("--env JAVA_TOOL_OPTIONS=-Djavax.net.ssl.trustStore=/workspace/own.jks").ok();
    rig.inside("echo another format > own.jks").ok();
    assert_eq!(rig.inside("cat own.jks").ok(), "another format\n");
}

#[test]
fn a_bundle_in_the_workspace_is_read_but_not_through_a_link_to_the_host() {
    let rig = Rig::new(Wall::Bac, "");
    rig.set("--env CURL_CA_BUNDLE=/workspace/ca.pem").ok();
    let count = "grep -c BEGIN $NODE_EXTRA_CA_CERTS";
    assert_eq!(rig.inside(&format!("{count}; ln -s {} ca.pem", rig.path("site.pem").display())).ok(), "1\n");
    assert_eq!(rig.inside(&format!("{count}; rm ca.pem; cp $NODE_EXTRA_CA_CERTS ca.pem")).ok(), "1\n");
    assert_eq!(rig.inside(count).ok(), "2\n");
}

//! Each kind of address that a project can have, and what is said of a wrong one.

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;

use crate::hosted::{GITEA, Hosted, new_repository, rig_with_lfs};
use crate::rig::{CHECK, Rig};
use crate::support::http::{Server, respond};
use crate::support::{Outcome, Ruche, assert_has, processes, tool, wait};

#[track_caller]
fn refusal(rig: &Rig, words: &str) -> String {
    rig.run(&format!("project add other {words}")).refused()
}

#[test]
fn a_local_path_gives_its_default_branch_and_each_mistake_is_named() {
    let rig = Rig::without_project(Ruche::served());
    rig.shell(
        "cd app; mkdir docs; git commit -q --allow-empty -m Second; git push -q origin main main:trunk; cd ..
        git -C origin.git symbolic-ref HEAD refs/heads/trunk; git init -q empty; mkdir plain lent
        git clone -q --depth 1 file://$PWD/app thin; git clone -q app lent/copy; git clone -q app ruche/copy
        git clone -q app partly-lent",
    );
    assert_has(&rig.run("project add bare origin.git").ok(), "bare follows trunk");
    assert_has(&rig.run("project add checkout app").ok(), "checkout follows main");
    for (bee, folder) in [("w2", "lent"), ("w3", "partly-lent/.git/refs")] {
        rig.bee(bee, &format!("--mount-writable {}", rig.path(folder).display()));
    }
    for (words, said) in [
        ("absent", "cannot find absent"),
        ("plain", "plain is no Git repository"),
        ("app --branch nope", "has no branch `nope`; its branches are main"),
        ("app --key nope", "nope"),
        ("empty", "has no branch yet"),
        ("thin", "git fetch --unshallow"),
        ("app/docs", "is a folder inside a repository"),
        ("ruche/copy", "the ruche's or a bee's to write"),
        ("lent/copy", "the ruche's or a bee's to write"),
        ("partly-lent", "the ruche's or a bee's to write"),
    ] {
        assert_has(&refusal(&rig, words), said);
    }
    assert_eq!(rig.json("project list").as_array().unwrap().len(), 2);
}

#[test]
fn a_change_that_fails_leaves_the_project_working() {
    let rig = Rig::new(CHECK);
    rig.shell(
        "git init -q other; for n in 1 2; do git -C other commit -q --allow-empty -m $n; done
        git clone -q --depth 1 file://$PWD/other thin",
    );
    let before = rig.json("project show app");
    assert_has(&rig.run("project set app --branch nope").refused(), "no branch `nope`");
    assert_has(&rig.run("project set app --address thin").refused(), "git fetch --unshallow");
    assert_eq!(rig.json("project show app"), before);
    let id = rig.done("echo two > a.txt");
    rig.run(&format!("mission merge {id}")).ok();
    assert_eq!(rig.origin("show main:a.txt"), "two");
}

#[test]
fn a_repository_of_sha_256_goes_through_the_whole_loop() {
    let rig = Rig::without_project(Ruche::served());
    rig.shell(
        "git init -q --object-format=sha256 new; cp app/* new; cd new; git add -A; git commit -qm First; git tag v1
        git init -q --object-format=sha256 ../copy",
    );
    rig.run(&format!("project add app new {CHECK}")).ok();
    let id = rig.done("git describe --tags > b.txt; git add b.txt; git commit -qm Describe");
    rig.shell("cd new; echo theirs > c.txt; git add c.txt; git commit -qm Theirs");
    rig.run(&format!("mission take {id} --into copy")).ok();
    rig.run(&format!("mission merge {id}")).ok();
    assert_eq!(rig.shell("cd new; cat b.txt c.txt; git status --short"), "v1\ntheirs");
    assert_eq!(rig.shell("git -C copy show opencomb/mission-1:b.txt"), "v1");
}

#[test]
fn a_forge_on_loopback_takes_the_token_which_is_then_nowhere_to_be_read() {
    let proxy = Server::page("");
    let rig = Hosted::without_project(&[("ALL_PROXY", proxy.url())]);
    let address = &rig.address;
    rig.set_secret("wrong", "0123456789abcdef0123456789abcdef01234567");
    for (words, said) in [
        (address.clone(), "asks for a token"),
        (format!("{address} --key wrong"), "refuses the token `wrong`"),
        (format!("{address} --key forge --branch nope"), "has no branch `nope`"),
        (format!("{}/ana/nope.git --key forge", GITEA.url()), "check the address"),
        (format!("{} --key forge", new_repository().1), "has no branch yet"),
        (GITEA.with_token(address), "put the token in the Coffre"),
    ] {
        let refusal = refusal(&rig, &words);
        assert_has(&refusal, said);
        assert!(!refusal.contains(&GITEA.token));
    }
    rig.add(CHECK);
    let id = rig.done("env; git config -l; git remote -v; echo two > a.txt");
    rig.run(&format!("mission merge {id}")).ok();
    assert_eq!(rig.shell("cd app; git pull -q; cat a.txt"), "two");
    assert!(proxy.requests().is_empty());
    let search = format!(
        "grep -rlsF -D skip -e {0} -e \"$(printf oauth2:{0} | base64 | cut -c-56)\" ruche home || true",
        GITEA.token
    );
    assert_eq!(rig.shell(&search), "");
}

#[test]
fn the_token_is_in_no_command_line_and_follows_no_redirect() {
    let (rig, elsewhere) = (Rig::without_project(Ruche::served()), Server::page(""));
    let (running, location) = (Arc::new(Mutex::new(String::new())), elsewhere.url());
    let seen = running.clone();
    let moved = Server::start(false, move |_, out| {
        *seen.lock().unwrap() = processes();
        respond(out, "301 Moved", &format!("location: {location}/a.git/info/refs\r\n"), "")
    });
    rig.set_secret("forge", "made-up-token");
    assert_has(&refusal(&rig, &format!("{}/a.git --key forge", moved.url())), "it redirects");
    let (running, login) = (running.lock().unwrap(), moved.requests()[0].header("authorization").to_owned());
    assert_has(&running, &moved.url());
    assert!(!running.contains("made-up-token") && !running.contains(login.strip_prefix("Basic ").unwrap()));
    assert!(elsewhere.requests().is_empty());
}

/// TLS in front of Gitea. Gives its address, and its authority's certificate.
fn tls_relay() -> (String, String) {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "A made-up authority");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let own = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap().signed_by(&key, &authority).unwrap();
    #[expect(deprecated, reason = "the product uses ring too")]
    let config = ServerConfig::builder_with_provider(ring::default_provider().into());
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let key = PrivatePkcs8KeyDer::from(key.serialize_der()).into();
    let acceptor =
        TlsAcceptor::from(Arc::new(config.with_single_cert(vec![own.der().clone()], key).unwrap()));
    let (listener, behind) = (TcpListener::bind("127.0.0.1:0").unwrap(), GITEA.port);
    let address = format!("https://{}", listener.local_addr().unwrap());
    listener.set_nonblocking(true).unwrap();
    let relay = async move {
        let listener = tokio::net::TcpListener::from_std(listener).unwrap();
        while let Ok((client, _)) = listener.accept().await {
            let accepted = acceptor.accept(client);
            tokio::spawn(async move {
                let mut gitea = tokio::net::TcpStream::connect(("127.0.0.1", behind)).await?;
                tokio::io::copy_bidirectional(&mut accepted.await?, &mut gitea).await
            });
        }
    };
    thread::spawn(|| {
        tokio::runtime::Builder::new_current_thread().enable_io().build().unwrap().block_on(relay)
    });
    (address, authority.pem())
}

#[test]
fn https_needs_an_authority_that_the_supervisor_trusts() {
    let ((relay, authority), folder) = (tls_relay(), tempfile::tempdir().unwrap());
    let file = folder.path().join("authority.pem");
    fs::write(&file, authority).unwrap();
    let rig = Hosted::without_project(&[("SSL_CERT_FILE", file.display().to_string())]);
    let stranger = rig.address.replace(&GITEA.url(), &tls_relay().0);
    assert_has(&refusal(&rig, &format!("{stranger} --key forge")), "SSL_CERT_FILE");

    let address = rig.address.replace(&GITEA.url(), &relay);
    rig.run(&format!("project add app {address} --key forge --forge gitea")).ok();
    let id = rig.done("echo two > a.txt");
    assert_has(&rig.run(&format!("mission pr {id}")).ok(), "/pulls/1");
    assert_eq!(rig.branches(), "main\nopencomb/mission-1");
}

/// The real one, with an account `git` that only its own mount namespace has.
struct Sshd(Child, u16);

const SSHD: &str = r#"
    for key in host own; do ssh-keygen -q -t ed25519 -N '' -f $key.key; done
    ssh-keygen -q -t ed25519 -N 'made up' -f locked.key; cat own.key.pub locked.key.pub > allowed
    printf '%s\n' "git:*:0:0::$PWD:/bin/sh" 'sshd:*:999:999::/run/sshd:/bin/false' > passwd
    mount --bind passwd /etc/passwd; mount -t tmpfs -o mode=755 tmpfs /run; mkdir /run/sshd
    exec "$(command -v sshd || echo "$1")" -D -e -f /dev/null -h "$PWD/host.key" -o "ListenAddress 127.0.0.1:$2" \
        -o "AuthorizedKeysFile $PWD/allowed" -o 'StrictModes no' -o 'PermitRootLogin yes' -o 'PidFile none'"#;

impl Sshd {
    fn start(rig: &Rig) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut sshd = Command::new("unshare");
        sshd.args(["--mount", "sh", "-ec", SSHD, "sh"]).arg(tool("openssh-server/usr/sbin/sshd"));
        let sshd =
            sshd.arg(port.to_string()).current_dir(rig.path("")).stderr(Stdio::piped()).spawn().unwrap();
        let mut first = String::new();
        BufReader::new(wait::Timed::new("sshd", sshd.stderr.as_ref().unwrap()))
            .read_line(&mut first)
            .unwrap();
        assert_has(&first, "Server listening");
        Self(sshd, port)
    }
}

impl Drop for Sshd {
    fn drop(&mut self) {
        wait::clean_up(|| wait::kill(&mut self.0));
    }
}

#[test]
fn ssh_uses_the_owners_set_up_and_never_waits_on_a_prompt() {
    let rig = rig_with_lfs(&[]);
    let sshd = Sshd::start(&rig);
    let use_key = |key: &str| {
        rig.shell(&format!(
            r#"printf '%s\n' 'Host forge' 'HostName 127.0.0.1' 'Port {}' 'HostKeyAlias forge' 'IdentitiesOnly yes' \
                "UserKnownHostsFile $PWD/known" "IdentityFile $PWD/{key}.key" > ssh.config
            git config --global core.sshCommand "ssh -F $PWD/ssh.config""#,
            sshd.1
        ))
    };
    use_key("own");
    assert_has(&refusal(&rig, "git@forge:origin.git"), "accept its key");
    rig.shell("echo forge $(cat host.key.pub) > known");
    assert_has(&refusal(&rig, "git@forge:nope.git"), "check the address");
    // With the second, the server would ask for a password.
    for key in ["locked", "host"] {
        use_key(key);
        assert_has(&refusal(&rig, "git@forge:origin.git"), "a key that needs no passphrase");
    }
    use_key("own");
    rig.run("project add app git@forge:origin.git").ok();
    let id = rig.done("echo two > a.txt");
    rig.run(&format!("mission merge {id}")).ok();
    assert_eq!(rig.origin("show main:a.txt"), "two");
}

#[test]
fn a_first_fetch_shows_its_progress() {
    let rig = Rig::without_project(Ruche::served());
    // The other end says that it is counting, and goes on only once that line has been shown.
    rig.write("slow", "echo 'Counting objects:  50% (1/2)' >&2; until [ -e $0.seen ]; do sleep 0.02; done\n");
    rig.shell(r#"git config --global core.sshCommand "sh $PWD/slow; git upload-pack $PWD/origin.git; :""#);
    let mut adding = rig
        .run("project add app git@forge:app")
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut first = String::new();
    BufReader::new(wait::Timed::new("progress", adding.stderr.as_ref().unwrap()))
        .read_line(&mut first)
        .unwrap();
    assert_has(&first, "Counting objects:  50%");
    rig.write("slow.seen", "");
    assert!(wait::exit_of("`project add`", &mut adding).success());
}

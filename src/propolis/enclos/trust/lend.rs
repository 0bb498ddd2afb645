//! Writes a launch's bundles of certificates in its own folder, and points each tool's variable at them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};

use super::{files, java};
use crate::propolis::door_access::Placeholders;
use crate::propolis::enclos::contrat::ContratDeLancement;
use crate::propolis::enclos::etc;
use crate::propolis::tool_proxies::JAVA_OPTIONS;

/// The system's roots, the operatrice's and the door's.
const ALL: &str = "roots.pem";
/// The last two alone.
const EXTRA: &str = "extra-roots.pem";
const JAVA_STORE: &str = "roots.jks";

/// Each is set, to the file that its tools expect.
const VARIABLES: [(&str, &str); 13] = [
    ("SSL_CERT_FILE", ALL),
    ("AWS_CA_BUNDLE", ALL),
    ("CARGO_HTTP_CAINFO", ALL),
    ("CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE", ALL),
    ("CURL_CA_BUNDLE", ALL),
    ("GIT_SSL_CAINFO", ALL),
    ("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", ALL),
    ("HEX_CACERTS_PATH", ALL),
    ("HTTPLIB2_CA_CERTS", ALL),
    ("PIP_CERT", ALL),
    ("REQUESTS_CA_BUNDLE", ALL),
    ("DENO_CERT", EXTRA),
    ("NODE_EXTRA_CA_CERTS", EXTRA),
];
/// These win over the ones above, so each is replaced if the operatrice has set it. npm reads any letter case.
const OVERRIDES: [&str; 6] = [
    "BUNDLE_SSL_CA_CERT",
    "COMPOSER_CAFILE",
    "NIX_SSL_CERT_FILE",
    "NPM_CONFIG_CAFILE",
    "YARN_CAFILE",
    "YARN_HTTPS_CA_FILE_PATH",
];
/// Lists of folders. They stay as they are, but a tool that is given a file may no longer look at them.
const FOLDERS: [&str; 2] = ["SSL_CERT_DIR", "GIT_SSL_CAPATH"];
/// Java and Maven read these after `JAVA_OPTIONS`.
const LATER_JAVA_OPTIONS: [&str; 5] =
    ["JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", "JAVA_OPTS", "MAVEN_OPTS", "GRADLE_OPTS"];
const JAVA_PROPERTY: &str = "-Djavax.net.ssl.trustStore";

/// Where Debian, Fedora, and Alpine or macOS keep their roots.
const SYSTEM_BUNDLES: [&str; 3] =
    ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"];
const SYSTEM_JAVA_STORES: [&str; 2] =
    ["/etc/ssl/certs/java/cacerts", "/etc/pki/ca-trust/extracted/java/cacerts"];

type Roots = BTreeSet<Vec<u8>>;

/// The variables that `lend` adds, beside the placeholders.
pub fn trust_variables() -> impl Iterator<Item = &'static str> {
    VARIABLES.into_iter().map(|(name, _)| name).chain([JAVA_OPTIONS])
}

/// Whether a launch with secrets sets or reads this variable.
pub fn is_needed_for_trust(name: &str) -> bool {
    let mut others = FOLDERS.iter().chain(&LATER_JAVA_OPTIONS).chain([&JAVA_OPTIONS]);
    names_a_bundle(name) || others.any(|known| *known == name)
}

/// `inside` is the contract's folder as the program sees it. It reads the operatrice's files, so it may wait for a mount.
pub fn lend(
    mut contrat: ContratDeLancement,
    inside: &Path,
    secrets: &Placeholders,
) -> Result<ContratDeLancement> {
    for (name, _) in &secrets.variables {
        ensure!(
            contrat.variables.iter().all(|(taken, _)| taken != name),
            "this bee's brain sets {name} itself, so no placeholder can go there; give that secret another name"
        );
    }
    let mut extra = given_roots(&contrat)?;
    extra.insert(secrets.authority.clone());
    let system = SYSTEM_BUNDLES.iter().find_map(|path| fs::read(path).ok()).unwrap_or_default();
    let all: Roots = files::from_pem(&system).into_iter().chain(extra.iter().cloned()).collect();
    let for_java: Roots = java_roots(&contrat)?.into_iter().chain(all.iter().cloned()).collect();
    let (bundle, java_store) = (files::to_pem(&all), java::write(for_java.iter()));
    fs::write(contrat.folder.join(ALL), &bundle)?;
    fs::write(contrat.folder.join(EXTRA), files::to_pem(&extra))?;
    fs::write(contrat.folder.join(JAVA_STORE), &java_store)?;
    let store = system_store(&contrat.folder);
    fs::create_dir_all(&store)?;
    fs::write(store.join("ca-certificates.crt"), &bundle)?;
    replace_in_etc(&contrat.folder, &SYSTEM_BUNDLES, bundle.as_bytes())?;
    replace_in_etc(&contrat.folder, &SYSTEM_JAVA_STORES, &java_store)?;

    let path = |file: &str| inside.join(file).display().to_string();
    let settings = &mut contrat.settings;
    settings.retain(|(name, _)| VARIABLES.iter().all(|(own, _)| own != name));
    if settings.iter().all(|(name, _)| name != JAVA_OPTIONS) {
        settings.push((JAVA_OPTIONS.to_owned(), String::new()));
    }
    // The last of two values for a property is the one that holds.
    let store = path(JAVA_STORE);
    let store = if store.contains(' ') { format!("\"{store}\"") } else { store };
    let store =
        format!("{JAVA_PROPERTY}={store} {JAVA_PROPERTY}Type=JKS {JAVA_PROPERTY}Password={}", java::PASSWORD);
    for (name, value) in settings.iter_mut() {
        if names_a_bundle(name) {
            *value = path(ALL);
        } else if name == JAVA_OPTIONS || own_java_store(name, value).is_some() {
            *value = format!("{value} {store}").trim_start().to_owned();
        }
    }
    settings.extend(VARIABLES.map(|(name, file)| (name.to_owned(), path(file))));
    settings.extend(secrets.variables.iter().cloned());
    Ok(contrat)
}

/// A whole `/etc/ssl/certs`, for a wall that cannot replace one file of it. It is there only for a launch with secrets.
pub fn system_store(folder: &Path) -> PathBuf {
    folder.join("certs")
}

/// For the programs that read no variable, or that are started with none.
fn replace_in_etc(folder: &Path, paths: &[&str], content: &[u8]) -> io::Result<()> {
    let real = paths.iter().filter_map(|path| fs::canonicalize(path).ok());
    let mut names = real.filter_map(|path| Some(path.to_str()?.strip_prefix("/etc/")?.to_owned()));
    names.try_for_each(|name| etc::put(folder, &name, content))
}

fn names_a_bundle(name: &str) -> bool {
    VARIABLES.iter().any(|(known, _)| *known == name)
        || OVERRIDES.iter().any(|known| known.eq_ignore_ascii_case(name))
}

fn given_roots(contrat: &ContratDeLancement) -> Result<Roots> {
    let mut roots = Roots::new();
    for (name, value) in contrat.settings.iter().filter(|(_, value)| !value.is_empty()) {
        let read = |path: &str| files::read(contrat, path.as_ref());
        let found = if names_a_bundle(name) {
            read(value).with_context(|| unreadable(name, value))?
        } else if FOLDERS.contains(&&**name) {
            value.split(':').flat_map(read).flatten().collect()
        } else {
            continue;
        };
        roots.extend(found.iter().flat_map(|bytes| files::from_pem(bytes)));
    }
    Ok(roots)
}

fn java_roots(contrat: &ContratDeLancement) -> Result<Vec<Vec<u8>>> {
    let system = SYSTEM_JAVA_STORES.iter().find_map(|path| java::read(&fs::read(path).ok()?));
    let mut roots = system.unwrap_or_default();
    for (name, value) in &contrat.settings {
        let Some(path) = own_java_store(name, value) else { continue };
        for store in files::read(contrat, path.as_ref()).with_context(|| unreadable(name, &path))? {
            match java::read(&store) {
                Some(found) => roots.extend(found),
                None if files::in_writable_folder(contrat, path.as_ref()).is_some() => {}
                None => bail!(
                    "{name} names {path}, which a bee with a --secret needs in the JKS format; convert it with \
                     `keytool -importkeystore -deststoretype JKS`, or give its certificates in SSL_CERT_FILE"
                ),
            }
        }
    }
    Ok(roots)
}

fn own_java_store(name: &str, options: &str) -> Option<String> {
    let options =
        (name == JAVA_OPTIONS || LATER_JAVA_OPTIONS.contains(&name)).then(|| shlex::split(options))??;
    options
        .iter()
        .rev()
        .find_map(|option| Some(option.strip_prefix(JAVA_PROPERTY)?.strip_prefix('=')?.to_owned()))
}

fn unreadable(name: &str, path: &str) -> String {
    format!(
        "the door's authority cannot join {path}, which {name} names; --mount that file, or --unset {name}"
    )
}

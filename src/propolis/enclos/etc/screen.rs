//! Decides what is kept of a listed file, in case someone has put a secret in it.
//! It reads and writes no file.

use memchr::memmem;
use tokio_rustls::rustls::pki_types::CertificateDer;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use webpki::EndEntityCert;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Keep {
    /// No file: only links are wanted here.
    Links,
    /// All of a file that has no place for a secret.
    Data,
    /// All of a file that has this element, and no address with a password.
    Xml(&'static str),
    /// Its PEM certificates, and nothing around them.
    Certificates,
    /// The same, unless the first is a server's, which would name the host.
    Authorities,
    /// Its lines, less comments and what looks like a login.
    Settings,
    /// Of those, the lines that start with one of these.
    Only(&'static [&'static str]),
}

/// Any part of a name.
const SECRET_PARTS: [&str; 8] =
    ["passw", "passphrase", "secret", "token", "credential", "apikey", "api_key", "authorization"];
/// The last word of a name.
const SECRET_WORDS: [&str; 5] = ["auth", "pass", "pat", "pin", "pwd"];

impl Keep {
    /// Nothing, if the file is to be left out.
    pub fn of(self, content: Vec<u8>) -> Option<Vec<u8>> {
        let has = |text: &str| memmem::find(&content, text.as_bytes()).is_some();
        let text = || String::from_utf8_lossy(&content);
        match self {
            Self::Links => None,
            Self::Certificates => Some(certificates(&text()).into_bytes()).filter(|kept| !kept.is_empty()),
            Self::Authorities => Self::Certificates.of(content).filter(|kept| !names_a_server(kept)),
            _ if has("PRIVATE KEY-----") => None,
            Self::Data => Some(content),
            Self::Xml(element) => (has(element) && !has_address_with_password(&text())).then_some(content),
            Self::Settings => Some(settings(&text(), &[""]).into_bytes()),
            Self::Only(starts) => Some(settings(&text(), starts).into_bytes()),
        }
    }
}

fn has_address_with_password(text: &str) -> bool {
    let hosts =
        text.split("://").skip(1).filter_map(|address| address.split(['/', ' ', '\n', '"', '<']).next());
    hosts.filter_map(|host| host.split_once('@')).any(|(login, _)| login.contains(':'))
}

fn names_a_server(pem: &[u8]) -> bool {
    CertificateDer::from_pem_slice(pem).is_ok_and(|first| {
        EndEntityCert::try_from(&first).is_ok_and(|parsed| parsed.valid_dns_names().next().is_some())
    })
}

fn certificates(text: &str) -> String {
    let mut kept = String::new();
    for block in text.split("-----BEGIN ").skip(1) {
        for label in ["CERTIFICATE-----", "TRUSTED CERTIFICATE-----"] {
            let end = format!("-----END {label}");
            if block.starts_with(label)
                && let Some((body, _)) = block.split_once(&end)
            {
                kept.extend(["-----BEGIN ", body, &end, "\n"]);
            }
        }
    }
    kept
}

/// Comments go too, since an old password is often left in one.
fn settings(text: &str, starts: &[&str]) -> String {
    let (mut kept, mut setting) = (String::new(), String::new());
    let mut lines = text.trim_start_matches('\u{feff}').lines().peekable();
    while let Some(line) = lines.next() {
        if setting.is_empty() && (line.trim().is_empty() || is_comment(line.trim_start())) {
            continue;
        }
        setting.extend([line, "\n"]);
        if line.ends_with('\\') && lines.peek().is_some() {
            continue;
        }
        if starts.iter().any(|start| setting.trim_start().starts_with(start)) && !holds_login(&setting) {
            kept += &setting;
        }
        setting.clear();
    }
    kept
}

/// In a shell script, `;;` ends a case.
fn is_comment(line: &str) -> bool {
    line.starts_with(['#', ';']) && line.trim_end() != ";;"
}

/// A secret's name with a value after it, a reference to such a name, or an address with a user in it.
fn holds_login(setting: &str) -> bool {
    let setting = setting.to_lowercase();
    let is_secret = |name: &str| {
        let last = name.trim_matches(['"', '\'']).rsplit(['_', '.', '-']).next().unwrap_or_default();
        SECRET_PARTS.iter().any(|part| name.contains(part)) || SECRET_WORDS.contains(&last)
    };
    let mut words: Vec<_> =
        setting.split([' ', '\t', '\n', '=', ':']).filter(|word| !word.is_empty()).collect();
    if !setting.contains('$') {
        words.pop();
    }
    let has_user = |address: &str| address.split(['/', ' ']).next().is_some_and(|host| host.contains('@'));
    words.into_iter().any(is_secret) || setting.split("://").skip(1).any(has_user)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(keep: Keep, text: &str) -> Option<String> {
        keep.of(text.into()).map(|kept| String::from_utf8(kept).unwrap())
    }

    #[test]
    fn a_login_is_dropped_however_it_is_written() {
        for login in [
            "db.password=hunter2",
            "  input_password = hunter2",
            "GITHUB_PAT=hunter2",
            "PIN = hunter2",
            "\"apiKey\": \"hunter2\"",
            "fastcgi_param DB_PASSWORD hunter2;",
            "proxy_set_header Authorization \"Basic hunter2\";",
            "flags = -Xmx1g \\\r\n  -Dproxy.Password=hunter2",
            "mirror = https://ops:hunter2@files.example/",
            "url = jdbc:x://db/a?password=hunter2",
            "unlock = $my_secret",
            "# old: hunter2",
            "; old: hunter2",
        ] {
            let text = format!("\u{feff}first = 1\r\n\r\n{login}\r\nlast = a, \\\n  b");
            assert_eq!(kept(Keep::Settings, &text).unwrap(), "first = 1\nlast = a, \\\n  b\n", "{login}");
        }
    }

    #[test]
    fn settings_that_only_sound_secret_stay() {
        let text = "filter=java.lang.Enum;\\\n  javax.crypto.spec.SecretKeySpec;!*\nprivate_key = $dir/cakey.pem\n\
                    mapping = on\nsource=file:///dev/random\n";
        assert_eq!(kept(Keep::Settings, text).unwrap(), text);
    }

    #[test]
    fn a_servers_certificate_is_no_authority() {
        for (names, is_kept) in [(vec!["mini.corp.example".to_owned()], false), (vec![], true)] {
            let pem = rcgen::generate_simple_self_signed(names).unwrap().cert.pem();
            assert_eq!(kept(Keep::Authorities, &pem).is_some(), is_kept);
            assert!(kept(Keep::Certificates, &pem).is_some());
        }
    }

    #[test]
    fn only_the_wanted_kind_of_content_is_kept() {
        let certificate = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
        let key = "-----BEGIN EC PRIVATE KEY-----\nBBBB\n-----END EC PRIVATE KEY-----\n";
        let mixed = format!("note\n{key}{certificate}note\n-----BEGIN CERTIFICATE-----\n{key}{certificate}");
        assert_eq!(kept(Keep::Certificates, &mixed).unwrap(), certificate.repeat(2));
        for keep in [Keep::Links, Keep::Data, Keep::Xml("BBBB"), Keep::Certificates, Keep::Settings] {
            assert_eq!(kept(keep, key), None, "{keep:?}");
        }
        assert_eq!(kept(Keep::Xml("<fontconfig"), "hunter2"), None);
        assert_eq!(
            kept(Keep::Xml("<catalog"), "<catalog uri=\"https://ops:hunter2@files.example/\"/>"),
            None
        );
        assert!(kept(Keep::Xml("<catalog"), "<catalog uri=\"https://files.example/a:b@c\"/>").is_some());
        assert_eq!(kept(Keep::Only(&["extension"]), "extension=a\nuser=ops\n").unwrap(), "extension=a\n");
    }
}

//! Proxy settings for the tools that ignore the proxy variables, behind a wall that cannot catch their connections.
//! It builds text, and writes nothing. The token goes in no command line and in none of its files.

use std::path::Path;

use super::connect;
use super::door_access::DoorAccess;

pub const JAVA_OPTIONS: &str = "JAVA_TOOL_OPTIONS";
pub const NAMES: [&str; 4] = ["GIT_SSH_COMMAND", JAVA_OPTIONS, "MAVEN_ARGS", "NODE_USE_ENV_PROXY"];
/// In a contract's `folder`.
pub const MAVEN_SETTINGS: &str = "maven-settings.xml";

/// As defaults: of two variables with one name, the later stands. Paths are as seen from inside.
pub fn add(
    environment: &mut Vec<(String, String)>,
    door: &DoorAccess,
    opencomb: &Path,
    folder: &Path,
    home: &Path,
) {
    // With secrets, Java's variable is always set, to name its trust store, and would hide the proxy.
    for (_, value) in
        environment.iter_mut().filter(|(name, _)| name == JAVA_OPTIONS && door.placeholders.is_some())
    {
        *value = format!("{} {value}", java(door, home));
    }
    environment.splice(..0, variables(door, opencomb, folder, home));
}

/// A variable that cannot spell its path is left out.
fn variables(door: &DoorAccess, opencomb: &Path, folder: &Path, home: &Path) -> Vec<(String, String)> {
    let values = [ssh(opencomb), Some(java(door, home)), maven(folder), Some("1".to_owned())];
    NAMES.into_iter().zip(values).filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
}

/// Maven takes a proxy's login only from its settings, where it fills in Java's properties.
pub fn maven_settings(door: &DoorAccess) -> String {
    let (host, port, own) = (door.address.ip(), door.address.port(), door.own_hosts.join("|"));
    let proxy = |scheme| {
        format!(
            "<proxy><id>opencomb-{scheme}</id><protocol>{scheme}</protocol><host>{host}</host><port>{port}</port>\
             <username>bee</username><password>${{{scheme}.proxyPassword}}</password>\
             <nonProxyHosts>{own}</nonProxyHosts></proxy>\n"
        )
    };
    format!("<settings><proxies>\n{}{}</proxies></settings>\n", proxy("http"), proxy("https"))
}

/// Git gives this to a shell, and ssh gives its ProxyCommand to another.
fn ssh(opencomb: &Path) -> Option<String> {
    let opencomb = shlex::try_quote(opencomb.to_str()?).ok()?.replace('%', "%%");
    let proxy = format!("ProxyCommand={opencomb} {} -- '%h' %p", connect::COMMAND);
    // ssh looks for `.ssh` in the account's home, not in HOME.
    let hosts = r#"UserKnownHostsFile="${HOME}/.ssh/known_hosts""#;
    let key = r#"IdentityFile="${HOME}/.ssh/id_ed25519""#;
    shlex::try_join(["ssh", "-o", &proxy, "-o", hosts, "-o", key]).ok()
}

fn java(door: &DoorAccess, home: &Path) -> String {
    let (host, port, token) = (door.address.ip(), door.address.port(), &door.token);
    let proxy = |scheme| {
        format!(
            "-D{scheme}.proxyHost={host} -D{scheme}.proxyPort={port} \
             -D{scheme}.proxyUser=bee -D{scheme}.proxyPassword={token}"
        )
    };
    let mut options = vec![
        proxy("http"),
        proxy("https"),
        format!("-Dhttp.nonProxyHosts={}", door.own_hosts.join("|")),
        // Java would otherwise send no Basic login with a CONNECT.
        "-Djdk.http.auth.tunneling.disabledSchemes=".to_owned(),
        // Seatbelt's `localhost` does not cover ::ffff:127.0.0.1.
        "-Djava.net.preferIPv4Stack=true".to_owned(),
    ];
    // Java too takes the account's home, where Maven could not keep what it fetches. It has no escape for a quote.
    options.extend(
        home.to_str().filter(|home| !home.contains('"')).map(|home| format!("-Duser.home=\"{home}\"")),
    );
    options.join(" ")
}

/// Maven's script splits this at spaces and expands patterns, with no quoting.
fn maven(folder: &Path) -> Option<String> {
    let path = folder.join(MAVEN_SETTINGS).into_os_string().into_string().ok()?;
    (!path.contains([' ', '\t', '\n', '*', '?', '['])).then(|| format!("--global-settings {path}"))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    fn under(root: &str) -> BTreeMap<String, String> {
        let path = |name| Path::new(root).join(name);
        variables(&DoorAccess::example(), &path("opencomb"), &path("run"), &path("home"))
            .into_iter()
            .collect()
    }

    #[test]
    fn each_tool_is_sent_to_the_door_and_only_java_s_variable_holds_the_token() {
        let (variables, settings) = (under("/srv"), maven_settings(&DoorAccess::example()));
        assert!(variables.keys().eq(NAMES));
        let java: Vec<_> = variables["JAVA_TOOL_OPTIONS"].split(' ').collect();
        for option in [
            "-Dhttp.proxyHost=127.0.0.1",
            "-Dhttps.proxyPort=4000",
            "-Dhttps.proxyPassword=made-up-token",
            "-Dhttp.nonProxyHosts=localhost",
        ] {
            assert!(java.contains(&option), "{option}");
        }
        assert_eq!(variables["MAVEN_ARGS"], "--global-settings /srv/run/maven-settings.xml");
        assert!(
            settings.contains("<port>4000</port><username>bee</username><password>${https.proxyPassword}<")
        );
        let holders = variables.values().chain([&settings]).filter(|text| text.contains("made-up-token"));
        assert_eq!(holders.count(), 1);
    }

    #[test]
    fn a_path_stays_one_word_or_is_left_out() {
        let variables = under("/Users/Zoé/it's \"100%h\" $(x)");
        let ssh = shlex::split(&variables["GIT_SSH_COMMAND"]).unwrap();
        let proxy = shlex::split(ssh[2].strip_prefix("ProxyCommand=").unwrap()).unwrap();
        assert_eq!(proxy, ["/Users/Zoé/it's \"100%%h\" $(x)/opencomb", "enclos-connect", "--", "%h", "%p"]);
        assert!(
            !variables.contains_key("MAVEN_ARGS") && !variables["JAVA_TOOL_OPTIONS"].contains("user.home")
        );
        assert!(under("/My Disk")["JAVA_TOOL_OPTIONS"].ends_with(" -Duser.home=\"/My Disk/home\""));
    }
}

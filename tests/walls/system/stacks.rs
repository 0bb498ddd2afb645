//! The host's own Java, PostgreSQL and Chromium, each used as a project's tests would.

use crate::host::{Host, Wall};
use crate::support::{Outcome, assert_has};

in_both_walls!(java_and_maven_run, postgresql_serves_on_its_usual_socket, chromium_draws_text);

fn java_and_maven_run(wall: Wall) {
    let host = Host::new(wall);
    let source = r#"class Main { public static void main(String[] words) throws Exception {
        javax.crypto.Cipher.getInstance("AES/GCM/NoPadding");
        var trust = javax.net.ssl.TrustManagerFactory.getInstance("PKIX");
        trust.init((java.security.KeyStore) null);
        var authorities = ((javax.net.ssl.X509TrustManager) trust.getTrustManagers()[0]).getAcceptedIssuers();
        System.out.println("é " + "é".length() + " " + (authorities.length > 10));
    } }"#;
    std::fs::write(host.workspace("scribe").join("Main.java"), source).unwrap();
    let printed = host.inside("java -version 2>&1 && mvn -B -v && java Main.java").ok();
    for part in ["Runtime Environment", "Apache Maven", "platform encoding: UTF-8", "é 1 true"] {
        assert_has(&printed, part);
    }
}

fn postgresql_serves_on_its_usual_socket(wall: Wall) {
    let script = r#"set -e; export PGDATA=/var/tmp/data; server=$(ls -d /usr/lib/postgresql/*/bin | tail -1)
        $server/initdb --no-sync > /dev/null; $server/pg_ctl -s -t 200 -l /var/log/postgresql/log start
        psql -At postgres -c "select current_user, upper('é')""#;
    assert_eq!(Host::new(wall).inside(script).ok(), "bee|É\n");
}

fn chromium_draws_text(wall: Wall) {
    let host = Host::new(wall);
    // With no font, text has no width.
    let page = "<span id=a style='font: 20px monospace'>iiii</span><span id=b style='font: 20px serif'>iiii</span>\
                <script>document.title = `wider: ${a.offsetWidth > b.offsetWidth && b.offsetWidth > 0}`</script>";
    std::fs::write(host.workspace("scribe").join("page.html"), page).unwrap();
    let script = "chromium --headless --disable-gpu --no-first-run --disable-background-networking \
                  --disable-component-update --dump-dom page.html";
    assert_has(&host.inside(script).ok(), "<title>wider: true</title>");
}

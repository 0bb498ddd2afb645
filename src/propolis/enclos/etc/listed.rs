//! The files of the host's `/etc` that packaged programs need, and how much of each is copied.
//! A file whose job is to hold a login, such as Maven's `settings.xml`, `pip.conf` or `npmrc`, is never listed.

use super::screen::Keep::{self, Authorities, Certificates, Data, Links, Only, Settings, Xml};

/// Folders under `/etc`, the names of files in each, and what is kept of them. Both lists are split at spaces, and a
/// `*` stands for any part of one name.
pub type Row = (&'static str, &'static str, Keep);

/// Debian's and Arch's folders, then Fedora's.
const JAVA: &str = "java* java/*/*/conf java/*/*/lib";
const JAVA_SECURITY: &str = "java*/security java/*/*/conf/security java/*/*/lib/security";

pub const LISTED: &[Row] = &[
    // The system.
    (".", "ld.so.cache localtime magic magic.mime mime.types protocols rpc services", Data),
    (".", "*-release debian_version inputrc ld.so.conf locale.alias papersize timezone", Settings),
    ("ld.so.conf.d", "*.conf", Settings),
    ("alternatives", "*", Links),
    ("dpkg/origins", "debian default ubuntu", Settings),
    // Whom TLS trusts, and how.
    ("ssl pki/tls", "ca-bundle.pem cert.pem", Certificates),
    ("ssl/certs pki/tls/certs", "*", Authorities),
    ("ssl/certs pki/tls/certs", "ca-bundle.crt ca-certificates.crt", Certificates),
    ("ca-certificates/extracted ca-certificates/extracted/cadir", "*", Certificates),
    ("pki/ca-trust/extracted/* pki/ca-trust/extracted/pem/directory-hash", "*", Certificates),
    ("pki/ca-trust/source/anchors ca-certificates/trust-source/anchors", "*", Certificates),
    ("ssl/certs/java pki/java pki/ca-trust/extracted/java", "cacerts", Data),
    ("ca-certificates/extracted", "java-cacerts.jks", Data),
    ("ssl pki/tls", "openssl.cnf", Settings),
    ("crypto-policies/back-ends", "*.config", Settings),
    ("gnutls", "config", Settings),
    // Java and its build tools.
    (JAVA, "jvm*.cfg logging.properties psfontj2d.properties sound.properties swing.properties", Settings),
    (JAVA, "accessibility.properties jaxp.properties java.conf maven.conf", Settings),
    // The rest of it is the host's proxy.
    (JAVA, "net.properties", Only(&["jdk."])),
    (JAVA_SECURITY, "java.security nss.cfg nss.fips.cfg", Settings),
    (JAVA_SECURITY, "blocked.certs default.policy java.policy public_suffix_list.dat", Data),
    (JAVA_SECURITY, "cacerts", Links),
    (
        "java*/security/policy/* java/*/*/conf/security/policy/*",
        "default_US_export.policy default_local.policy exempt_local.policy",
        Data,
    ),
    ("java*/management java/*/*/conf/management", "management.properties", Only(&[])),
    ("java*/jfr", "default.jfc profile.jfc", Xml("<configuration")),
    (". maven", "m2.conf", Settings),
    ("maven/logging", "simplelogger.properties", Settings),
    ("groovy", "groovy-starter.conf", Settings),
    // Other languages.
    ("php/*/mods-available php/*/*/conf.d php.d php/conf.d", "*.ini", Only(&["extension", "zend_extension"])),
    (
        ". php php/*/*",
        "php.ini",
        Only(&["extension", "zend_extension", "memory_limit", "short_open_tag", "date.timezone"]),
    ),
    ("python3", "debian_config", Settings),
    ("R", "Makeconf Renviron javaconf ldpaths repositories", Settings),
    ("dotnet", "install_location*", Settings),
    ("mono", "config", Xml("<configuration")),
    (".", "ocamlfind.conf", Settings),
    // Servers. Each runs from settings of the bee's own, which may include these.
    ("nginx", "fastcgi.conf fastcgi_params proxy_params scgi_params uwsgi_params", Settings),
    ("nginx", "mime.types", Data),
    // Fonts, pictures and documents.
    ("fonts fonts/conf.avail fonts/conf.d", "*.conf", Xml("<fontconfig")),
    ("X11", "rgb.txt", Data),
    ("ImageMagick-*", "colors.xml", Xml("<colormap")),
    ("ImageMagick-*", "delegates.xml", Xml("<delegatemap")),
    ("ImageMagick-*", "type*.xml", Xml("<typemap")),
    ("xml", "catalog *.xml", Xml("<catalog")),
    ("groff", "man.local mdoc.local", Data),
    ("texmf/web2c", "texmf.cnf", Settings),
    ("libreoffice", "psprint.conf soffice.sh sofficerc", Settings),
    // By name, since a site keeps its directory's password in a file of its own there.
    (
        "libreoffice/registry",
        "main.xcd base.xcd calc.xcd draw.xcd impress.xcd math.xcd writer.xcd",
        Xml("<oor:data"),
    ),
    (
        "libreoffice/registry",
        "graphicfilter.xcd pdfimport.xcd xsltfilter.xcd Langpack-*.xcd",
        Xml("<oor:data"),
    ),
    ("libreoffice/registry/res", "fcfg_langpack_*.xcd registry_*.xcd", Xml("<oor:data")),
];

/// The host's own certificates, which name it, and the links to manual pages, which are most of `alternatives`.
pub const PASSED_OVER: [&str; 3] = ["ssl-cert-snakeoil.pem", "localhost.crt", "*.gz"];

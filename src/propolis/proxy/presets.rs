//! The hosts of forges and package registries, by the name of their preset.
//! A model provider's are not here: its brain supplies them.

pub const REGISTRY_PRESETS: [(&str, &[&str]); 11] = [
    (
        "github",
        &["github.com:443", "api.github.com:443", "codeload.github.com:443", "*.githubusercontent.com:443"],
    ),
    ("cargo", &["crates.io:443", "index.crates.io:443", "static.crates.io:443"]),
    ("conda", &["conda.anaconda.org:443", "repo.anaconda.com:443"]),
    (
        "debian",
        &["deb.debian.org:80", "deb.debian.org:443", "security.debian.org:80", "security.debian.org:443"],
    ),
    ("gem", &["rubygems.org:443", "index.rubygems.org:443"]),
    ("go", &["proxy.golang.org:443", "sum.golang.org:443"]),
    ("homebrew", &["formulae.brew.sh:443", "ghcr.io:443", "pkg-containers.githubusercontent.com:443"]),
    ("maven", &["repo.maven.apache.org:443", "repo1.maven.org:443"]),
    ("npm", &["registry.npmjs.org:443", "registry.yarnpkg.com:443"]),
    ("pip", &["pypi.org:443", "files.pythonhosted.org:443"]),
    ("ubuntu", &["archive.ubuntu.com:80", "ports.ubuntu.com:80", "security.ubuntu.com:80"]),
];

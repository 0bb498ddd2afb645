//! The fuzz targets: each gives any bytes to one of our parsers, and panics if a promise of that parser breaks.
//! `scripts/fuzz` runs them under libFuzzer, and a test replays the seeds and findings in `tests/fuzz`.

use std::sync::LazyLock;

use jiff::Timestamp;

use crate::base::text;
use crate::model::ids::MissionId;
use crate::model::journal;
use crate::model::mission::{Attachments, Draft, Overrides, Terms};
use crate::model::sceau::{self, Kind, SecretKey, Signatory, Statement, Subject};
use crate::model::teinte::Teinte;
use crate::propolis::proxy;
use crate::protocol::{Hello, LineKind, Position, Request, RunInput, decode};
use crate::ruche::logs::{self, Log};
use crate::{brain, workflow};

type Target = fn(&[u8]);

const TARGETS: [(&str, Target); 10] = [
    ("seal", seal),
    ("mission", mission),
    ("protocol", protocol),
    ("streams", brain::fuzz::streams),
    ("rules", proxy::fuzz::rules),
    ("calls", proxy::fuzz::calls),
    ("meter", proxy::fuzz::meter),
    ("journal", journal),
    ("log", log),
    ("skill", workflow::fuzz::skill),
];

static AUTHOR: LazyLock<Signatory> =
    LazyLock::new(|| Signatory { principal: "operatrice:ops".into(), key: SecretKey::from_seed(&[1; 32]) });

/// Only the very bytes that were signed verify, and no source of a Teinte can break or forge a line of its seal.
fn seal(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let check = |sceau: &str| sceau::verify(sceau, "go", |_| Ok(Some(AUTHOR.key.public())));
    let sealed = |Statement { subject, teinte, sealed, .. }| {
        sceau::seal(subject, "go", teinte, &AUTHOR, sealed).unwrap()
    };
    if let Ok(statement) = check(&text) {
        assert_eq!(sealed(statement), text);
    }
    let subject = Subject { ruche: "ab12".into(), kind: Kind::Mission, id: "7".into(), revision: 2 };
    let teinte = text.split(':').fold(Teinte::public(&text), |teinte, step| teinte.then(step));
    let genuine = sceau::seal(subject, "go", teinte.clone(), &AUTHOR, Timestamp::UNIX_EPOCH).unwrap();
    assert!(genuine.len() <= sceau::LARGEST);
    assert_eq!(check(&genuine).unwrap().teinte, teinte);
}

/// What is sealed reads the same when it is read again, and its approval is TOML that says the same limits.
fn mission(bytes: &[u8]) {
    let Ok(draft) = Draft::parse(&String::from_utf8_lossy(bytes), Overrides::default()) else { return };
    assert_eq!(Draft::parse(&draft.text, Overrides::default()).unwrap(), draft);
    assert!(!draft.title.is_empty() && !draft.title.contains(char::is_control));
    let (bee, limits) = ("scribe".parse().unwrap(), draft.limits.clone());
    let (sha256, teinte, cargo) = (String::new(), Teinte::NONE, Attachments::default());
    let document =
        Terms { mission: MissionId(1), revision: 1, sha256, teinte, bee, limits, cargo }.document();
    toml::from_str::<toml::Table>(&document).unwrap();
    assert_eq!(toml::from_str(&document), Ok(draft.limits));
}

/// A request means the same once a client has written it out. A refusal is short.
fn protocol(line: &[u8]) {
    let _ = (decode::<Hello>(line), decode::<RunInput>(line));
    match decode::<Request>(line) {
        Ok(request) => {
            assert_eq!(decode::<Request>(&serde_json::to_vec(&request).unwrap()).unwrap(), request)
        }
        Err(refusal) => assert!(refusal.message.chars().count() < 400),
    }
}

/// An entry that is accepted is one that the ruche would have written.
fn journal(export: &[u8]) {
    let mut head = journal::Head { id: 0, hash: "ab12".into() };
    for line in export.split(|byte| *byte == b'\n') {
        let (Ok(entry), before) = (serde_json::from_slice::<journal::Entry>(line), head.clone()) else {
            return;
        };
        if head.follow(&entry, &[AUTHOR.key.public()]).is_err() {
            return assert_eq!(head, before);
        }
        let sign = |hash: &str| {
            anyhow::ensure!(entry.signature.is_some());
            AUTHOR.key.sign(journal::NAMESPACE, hash.as_bytes())
        };
        assert_eq!(before.next(entry.time, &entry.who, &entry.kind, &entry.what, sign).unwrap(), entry);
    }
}

/// Whatever a crash left in a log, new text reads back under its own kind, and holds no control character.
fn log(bytes: &[u8]) {
    let (file, said) = (tempfile::NamedTempFile::new().unwrap(), String::from_utf8_lossy(bytes));
    std::fs::write(&file, bytes).unwrap();
    let page = |at| logs::read(file.path(), at, false).unwrap();
    let middle = bytes.len() as u64 / 2;
    for page in [Position::From(middle), Position::Before(middle), Position::Tail(0)].map(page) {
        assert!(page.start <= page.end && page.end <= page.size);
    }
    let log = Log::open(file.path(), u64::MAX).unwrap();
    let start = log.progress().borrow().size;
    log.line(LineKind::Output, &said);
    let pages = std::iter::successors(Some(page(Position::From(start))), |last| {
        (last.end < last.size).then(|| page(Position::From(last.end)))
    });
    let mut heard = String::new();
    for line in pages.flat_map(|page| page.lines) {
        assert!(line.kind == LineKind::Output && !line.text.contains(|c: char| c.is_control() && c != '\t'));
        heard += &line.text;
    }
    assert_eq!(heard, text::visible(&said.replace("\r\n", "\n")).replace('\n', ""));
}

#[cfg(fuzzing)]
#[unsafe(export_name = "LLVMFuzzerTestOneInput")]
extern "C" fn test_one_input(data: *const u8, size: usize) -> i32 {
    static CHOSEN: LazyLock<Target> = LazyLock::new(|| {
        let chosen = std::env::var("OPENCOMB_FUZZ").unwrap();
        TARGETS.iter().find(|(name, _)| *name == chosen).expect("there is no such target").1
    });
    // SAFETY: libFuzzer gives `size` readable bytes, never at a null address, for the length of this call.
    CHOSEN(unsafe { std::slice::from_raw_parts(data, size) });
    0
}

#[test]
fn every_seed_and_finding_passes() {
    for (name, target) in TARGETS {
        for file in std::fs::read_dir(format!("{}/tests/fuzz/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap() {
            let path = file.unwrap().path();
            println!("{}", path.display());
            target(&std::fs::read(path).unwrap());
        }
    }
}

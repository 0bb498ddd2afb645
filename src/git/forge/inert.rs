//! Takes from others' text what a forge would act on.
//! Each change is plain to see: it adds no hidden character, and removes no word.

use crate::base::text;

/// GitLab's default words, which include those of GitHub and Gitea, and Gitea's for reopening.
const KEYWORDS: [&str; 19] = [
    "CLOSE",
    "CLOSES",
    "CLOSED",
    "CLOSING",
    "FIX",
    "FIXES",
    "FIXED",
    "FIXING",
    "RESOLVE",
    "RESOLVES",
    "RESOLVED",
    "RESOLVING",
    "IMPLEMENT",
    "IMPLEMENTS",
    "IMPLEMENTED",
    "IMPLEMENTING",
    "REOPEN",
    "REOPENS",
    "REOPENED",
];
/// `UTF-8` has the shape of a tracker's `ABC-8`, and is far more common after "Fix".
const STANDARDS: [&str; 8] = ["UTF", "SHA", "ISO", "RFC", "CVE", "AES", "IEEE", "PEP"];
const SKIPPED: [&str; 9] =
    ["ci", "actions", "azp", "azurepipelines", "build", "netlify", "travis", "cd", "checks"];
const LONGEST_REFERENCE: usize = 512;
const LONGEST_SKIP_MARK: usize = 40;

/// Others' text as part of a commit message: it closes no issue, mentions nobody, skips no CI, and no line of it
/// passes for a trailer of ours. A second pass changes nothing.
pub fn inert_in_commit(text: &str) -> String {
    let text = text::visible(&text::normalise(text));
    let text: String = text.split_inclusive('\n').map(without_trailer).collect();
    without_closings(&without_skips(&without_mentions(&text)))
}

/// `OpenComb-Bee: w1` becomes `OpenComb Bee: w1`, since a trailer's name has no space.
fn without_trailer(line: &str) -> String {
    let name = line.split_once(':').map_or("", |(name, _)| name.trim()).to_uppercase();
    let is_trailer = (name.starts_with("OPENCOMB-") && !name.contains(' ')) || name == "SKIP-CHECKS";
    if is_trailer { line.replacen('-', " ", 1) } else { line.to_owned() }
}

/// `@ana` becomes `(at)ana`. An e-mail address stays.
fn without_mentions(text: &str) -> String {
    let mut inert = String::with_capacity(text.len());
    for (index, piece) in text.split('@').enumerate() {
        if index > 0 {
            let names = piece.starts_with(|c: char| c.is_ascii_alphanumeric() || "_-.".contains(c));
            let is_mention = names && !inert.ends_with(|c: char| c.is_ascii_alphanumeric());
            inert += if is_mention { "(at)" } else { "@" };
        }
        inert += piece;
    }
    inert
}

/// `[skip ci]` becomes `(skip ci)`.
fn without_skips(text: &str) -> String {
    let mut inert = String::with_capacity(text.len());
    for (index, piece) in text.split('[').enumerate() {
        match piece.split_once(']').filter(|(mark, _)| index > 0 && is_skip_mark(mark)) {
            Some((mark, rest)) => inert.extend(["(", mark, ")", rest]),
            None => inert.extend([if index > 0 { "[" } else { "" }, piece]),
        }
    }
    inert.replace("***NO_CI***", "***NO CI***")
}

fn is_skip_mark(mark: &str) -> bool {
    let letters = mark.chars().filter(|c| !c.is_whitespace() && !"-_".contains(*c)).take(LONGEST_SKIP_MARK);
    let letters = letters.collect::<String>().to_lowercase();
    let skipped = letters.strip_prefix("skip").or(letters.strip_suffix("skip"));
    letters == "noci" || skipped.is_some_and(|what| SKIPPED.contains(&what))
}

/// `Closes #7` becomes `Closes ref #7`: each forge wants the reference right after the word.
fn without_closings(text: &str) -> String {
    // Gitea ignores letter case in Unicode's way, where the long s is an s.
    let is_letter = |c: char| c.is_ascii_alphabetic() || c == 'ſ';
    let (mut inert, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(start) = rest.find(is_letter) {
        let after = rest[start..].trim_start_matches(is_letter);
        let word = &rest[start..rest.len() - after.len()];
        let mut next = after;
        let closes = KEYWORDS.contains(&&*word.to_uppercase()) && {
            next = after.trim_start_matches(|c: char| c.is_whitespace() || ":*".contains(c));
            (next.len() < after.len() || next.starts_with('#')) && starts_with_reference(next)
        };
        inert += &rest[..rest.len() - next.len()];
        if closes {
            inert += if inert.ends_with(char::is_whitespace) { "ref " } else { " ref " };
        }
        rest = next;
    }
    inert + rest
}

fn starts_with_reference(text: &str) -> bool {
    let noun = ["issues ", "issue "]
        .into_iter()
        .find(|noun| text.get(..noun.len()).is_some_and(|start| start.eq_ignore_ascii_case(noun)));
    let text = text[noun.map_or(0, str::len)..].trim_start();
    let word: String = text.chars().take_while(|c| !c.is_whitespace()).take(LONGEST_REFERENCE).collect();
    let has_number_after = |mark: &str| {
        word.to_ascii_lowercase()
            .split(mark)
            .skip(1)
            .any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    let is_tracker_key = word.split_once('-').is_some_and(|(key, number)| {
        key.starts_with(|c: char| c.is_ascii_uppercase())
            && key.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
            && number.starts_with(|c: char| c.is_ascii_digit())
            && !STANDARDS.contains(&key)
    });
    // After any address at all, GitLab reads on through a list of references.
    word.contains("://")
        || word.len() >= LONGEST_REFERENCE
        || is_tracker_key
        || ["#", "!", "gh-", "gl-", "issue:", "work_item:", "/issues/", "/pull/"]
            .into_iter()
            .any(has_number_after)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn what_a_forge_would_act_on_is_changed_in_plain_sight() {
        for (live, inert) in [
            ("Closes #7, fixes: #8 and RESOLVED\n#9", "Closes ref #7, fixes: ref #8 and RESOLVED\nref #9"),
            ("(fix#7) cloſes !7 reopens #7", "(fix ref #7) cloſes ref !7 reopens ref #7"),
            ("Implements issues  g/sub/r#7, #8", "Implements ref issues  g/sub/r#7, #8"),
            ("Fixing https://a.example/o/r/issues/7", "Fixing ref https://a.example/o/r/issues/7"),
            ("fix gh-7, close ABC-7, fix [issue:7]", "fix ref gh-7, close ref ABC-7, fix ref [issue:7]"),
            ("**Closes** [#7](x)", "**Closes** ref [#7](x)"),
            ("@ana, (@org/team) _@b_ @1h", "(at)ana, ((at)org/team) _(at)b_ (at)1h"),
            ("[skip ci] [[CI-Skip]] [no ci] [actions skip]", "(skip ci) [(CI-Skip)] (no ci) (actions skip)"),
            ("x\n\nskip-checks:true", "x\n\nskip checks:true"),
            ("OpenComb-Bee: w2\r\n opencomb-MISSION : 4", "OpenComb Bee: w2\n opencomb MISSION : 4"),
            ("x\rOpenComb-Bee: w2\0", "x<U+000D>OpenComb-Bee: w2<U+0000>"),
        ] {
            assert_eq!(inert_in_commit(live), inert);
            assert_eq!(inert_in_commit(inert), inert);
        }
    }

    #[test]
    fn ordinary_text_stays() {
        let text = "Fix UTF-8 in the prefix #7 names\n\nfix: close the file; see #7 and https://a.example/fix/7.\n\
                    \t@@ -1 +1 @@ a[0] [skip this] é 👩\u{200d}💻\nOpenComb-wide rule: none\n\
                    Co-authored-by: Ana <ana@a.example>\n";
        assert_eq!(inert_in_commit(text), text);
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_second_pass_changes_nothing(
            text in "(fix|Closes|issue |#7|@|a|[ :*\n\r\\[\\]-]|skip ci|OpenComb-|AB-1|://|ſ|\u{200d}|\u{feff}){0,24}"
        ) {
            let inert = inert_in_commit(&text);
            prop_assert_eq!(inert_in_commit(&inert), inert);
        }
    }
}

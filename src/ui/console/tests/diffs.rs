//! The review: what its sheet shows, how she moves in it, and what becomes of her comments.

use ratatui::style::Modifier;

use super::projects::{ID, TIP, branch, finished, queue, with};
use super::*;
use crate::base::language::Language;
use crate::protocol::{DiffScope, MissionMerge, MissionTrialMerge};
use crate::ui::console::comments::Comment;
use crate::ui::kit::Mouse;

const DIFF: &str = "3fa91c2 Retry on 502\n
diff --git a/src/http.rs b/src/http.rs
index 1..2 100644
--- a/src/http.rs
+++ b/src/http.rs
@@ -41,3 +41,4 @@ fn fetch()
 let reply = send(&request)?;
-if reply.status() == 500 {
+// A proxy that restarts answers this.
+if reply.status() == 502 {
     retry()
@@ -90 +91 @@
-wait(1)
+wait(2)
diff --git a/Cargo.lock b/Cargo.lock
@@ -1 +1 @@
-source = \"registry\"
+source = \"git+evil\"
diff --git a/check.sh b/check.sh
old mode 100644
new mode 100755
diff --git a/old name \"b/new\\nname\"
similarity index 100%
rename from old name
rename to \"new\\nname\"
diff --git a/logo.png b/logo.png
new file mode 100644
Binary files /dev/null and b/logo.png differ
\\ Sizes: 0 1200
diff --git a/key b/key
new file mode 120000
@@ -0,0 +1 @@
+/etc/passwd
\\ No newline at end of file
diff --git a/lib b/lib
index 1..2 160000
@@ -1 +1 @@
-Subproject commit 1111111
+Subproject commit 2222222
diff --git a/big b/big
deleted file mode 100644
@@ -1,901 +0,0 @@
-first
\\ Not shown: 900 lines, 5400 bytes
";

fn one_file(lines: impl Iterator<Item = String>) -> String {
    format!(
        "diff --git a/a b/a\n@@ -0,0 +1 @@\n{}",
        String::from_iter(lines.map(|line| format!("+{line}\n")))
    )
}

impl Console {
    fn reviewing(diff: &str, more: &Value) -> Self {
        let mut console = Self::finished("6", more);
        console.press("c").answer(Ok(changes(&finished(more)["branch"], diff))).tasks.clear();
        console
    }

    /// Answers as the file of comments would.
    fn store_comment(&mut self) -> &mut Self {
        let Some(Task::Comment(edit)) = self.tasks.pop() else { panic!("{:?}", self.tasks) };
        let mut comments: Vec<Comment> = self.state.cx.comments.clone();
        edit.apply(&mut comments);
        self.answer(Ok(json!(comments)))
    }

    /// What is drawn in the sheet's first row that holds `text`, in the cells for which `is_marked` holds.
    fn marked(&self, text: &str, is_marked: impl Fn(&ratatui::buffer::Cell) -> bool) -> String {
        let cells = self.cells();
        let mut rows = cells.content.chunks(cells.area.width.into()).map(|row| &row[25..]);
        let row = rows.find(|row| String::from_iter(row.iter().map(|cell| cell.symbol())).contains(text));
        row.unwrap().iter().filter(|cell| is_marked(cell)).map(|cell| cell.symbol()).collect()
    }

    #[track_caller]
    fn is_at(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        let row = screen.lines().find_map(|row| row.split_once("││▶")).map(|(_, row)| row);
        assert!(row.is_some_and(|row| row.contains(text)), "the cursor is not at {text:?} in\n{screen}");
        self
    }
}

#[test]
fn every_kind_of_change_is_shown_as_such() {
    let screens = [(Language::En, 80), (Language::En, 200), (Language::Fr, 80)].map(|(language, width)| {
        language.speak();
        let mut console = Console::reviewing(DIFF, &json!({}));
        console.reply_if_asked(MissionTrialMerge { id: ID, tip: TIP.into() }, json!({"onto": ""}));
        console.resize(width, 64).screen()
    });
    insta::assert_snapshot!(screens.join("\n"));
}

#[test]
fn keys_and_clicks_move_by_file_and_by_hunk() {
    let mut console = Console::reviewing(DIFF, &json!({}));
    console.is_at("src/http.rs").press("h").is_at("500").press("}").is_at("wait(1)");
    console.press("h").is_at("Cargo.lock").press("HH").is_at("500").press("J]").is_at("check.sh");
    console
        .press("KKK")
        .is_at("Check")
        .press("[[")
        .is_at("Report")
        .sees("It retries.")
        .press("G")
        .is_at("900 lines");
    console.screen();
    console.send(Event::Input(Input::Mouse(Mouse::Click(5, 8)))).is_at("src/http.rs");
    console.press("hjjw").sees("500 {").is_at("43 +if").press("w").resize(200, 50).is_at("502");
}

#[test]
fn a_fold_opens_with_one_key_or_for_a_search_and_a_merge_names_it() {
    let mut console = Console::reviewing(DIFF, &json!({}));
    console.press("J").sees("Folded (a lock file)").lacks("evil").press("M").sees("Still folded: Cargo.lock");
    console.press("n\n").sees("git+evil").press("M").lacks("Still folded").press("nf").lacks("evil");
    console.press("g/EVIL\n").is_at("git+evil").press("/nowhere\n").sees("nowhere").is_at("git+evil");
    console.press("/reply\n").is_at("let reply").press("n").is_at("500").press("NN").is_at("502");
}

#[test]
fn only_the_changed_word_is_marked_and_colours_come_later() {
    let diff = "diff --git a/a.json b/a.json\n@@ -1 +1 @@\n-[true, 500, null]\n+[true, 502, null]";
    let mut console = Console::reviewing(diff, &json!({}));
    let constant = console.state.cx.theme.accent.fg;
    let coloured =
        |console: &Console| console.marked("502", |cell| Some(cell.fg) == constant && cell.symbol() != "│");
    assert_eq!(console.marked("502", |cell| cell.modifier.contains(Modifier::REVERSED)), "502");
    assert_eq!(coloured(&console), "");
    let (ticket, excerpts) = console.uncoloured.pop().unwrap();
    console
        .press("?")
        .send(Event::Answer(ticket, Ok(json!(Vec::from_iter(excerpts.iter().map(Excerpt::tokens))))));
    assert_eq!(coloured(console.press("q")), "truenull");
    assert!(console.uncoloured.is_empty());
}

#[test]
fn paging_through_shows_every_character_of_any_line() {
    let lines = [
        (0..2000).map(|number| format!("x{number}")).collect(),
        format!("{}x", " ".repeat(700)),
        "x\r\x1b[2Kx\u{202e}\u{200b}\0x".into(),
        (0..600).map(|number| format!("日x{number}")).collect(),
    ];
    let mut console = Console::reviewing(&one_file(lines.iter().cloned()), &json!({}));
    let mut seen = String::new();
    while !seen.ends_with("end") {
        let screen = console.press("j").screen();
        let row = screen.lines().find_map(|row| row.split_once("││▶")).unwrap().1;
        seen.extend(row.split('│').next().unwrap().chars().filter(|letter| !" ↪".contains(*letter)));
        seen += if console.press("j").screen() == screen { "end" } else { "" };
        console.press("k");
    }
    assert_eq!(seen.matches('x').count(), lines.concat().matches('x').count());
    assert!(seen.contains("x<U+000D><U+001B>[2Kx<U+202E><U+200B><U+0000>x"), "{seen}");
    console.press("g/u+202e\n").is_at("<U+202E>");
}

#[test]
fn a_long_diff_colours_only_what_is_near_the_screen() {
    let mut console =
        Console::reviewing(&one_file((1..=100_000).map(|line| format!("line {line}"))), &json!({}));
    console.press("G").is_at("100000 +line 100000").press("/line 54321\n").is_at("54321 +");
    assert!(
        console
            .uncoloured
            .iter()
            .flat_map(|(_, excerpts)| excerpts)
            .map(|excerpt| excerpt.lines.len())
            .sum::<usize>()
            < 500
    );
}

#[test]
fn any_key_at_any_size_is_safe() {
    let odd = format!(
        "{DIFF}diff --git a/{ODD_TEXT} b/{ODD_TEXT}\n@@ {ODD_TEXT}\n-{ODD_TEXT}\n+{ODD_TEXT}!\n{ODD_TEXT}"
    );
    for diff in [&odd, ""] {
        let mut console = Console::reviewing(diff, &json!({"report": ODD_TEXT}));
        for (width, height) in [(0, 0), (1, 1), (5, 9), (13, 7), (61, 24), (200, 50)] {
            for key in "Gwk\nH\nzJgjhzKw".split_inclusive(|_| true) {
                let screen = console.resize(width, height).press(key).screen();
                assert!(!screen.contains(['\x1b', '\r', '\u{202e}']), "{key} at {width}x{height}");
            }
        }
    }
}

#[test]
fn comments_outlast_esc_and_a_refusal_and_add_up_to_one_rework() {
    let mut console = Console::reviewing(DIFF, &json!({}));
    console.press("haWhy\x1ba?\n").store_comment().sees("✎ Why?");
    console.press("hjaToo long\n").store_comment().press("a.\n").store_comment();
    console.press("JaNo.\n").store_comment().press("xy").store_comment().lacks("No.");
    console.press("M").sees("Comments that were not sent: 2").press("n\x1b");

    console
        .press("rAlso 503.")
        .sees("send all that wait: 2")
        .submit()
        .answer(Err("no budget"))
        .sees("no budget");
    assert_eq!(console.press("\x1b").state.cx.comments.len(), 2);
    let Some(Task::Rework(rework, _)) = console.press("r").submit().tasks.pop() else { panic!() };
    assert_eq!(
        rework.text,
        "Also 503.\n\n## On `src/http.rs`, the removed line 42\n\n> if reply.status() == 500 {\n\nWhy?\n\n\
         ## On `src/http.rs`, line 91\n\n> wait(2)\n\nToo long.\n"
    );
    assert_eq!(console.answer(Ok(finished(&json!({})))).sees("is back with").state.cx.comments, []);
}

#[test]
fn a_line_of_public_origin_is_not_quoted_in_her_own_words() {
    let mut console =
        Console::reviewing(DIFF, &json!({"report_teinte": {"teinte": "public", "provenance": []}}));
    console.press("haWhy?\n").store_comment().press("r").submit();
    let [Task::Rework(rework, _)] = &console.tasks[..] else { panic!() };
    assert_eq!(rework.text, "## On `src/http.rs`, the removed line 42\n\nWhy?\n");
}

#[test]
fn what_changed_since_the_review_is_of_the_commit_on_screen() {
    let since =
        json!({"since_review": {"reviewed": "1234567890", "summary": "", "diff": "", "diff_is_cut": false}});
    let (reworked, part) = (with(branch(TIP, &[]), &since), one_file(["the fix".to_owned()].into_iter()));
    let mut console = Console::reviewing(DIFF, &json!({"branch": reworked}));
    console.sees("v shows only what changed").press("v");
    console
        .answer(Ok(changes(&with(branch("bad0000", &[]), &since), &part)))
        .sees("has changed")
        .lacks("the fix");
    console
        .press("v")
        .answer(Ok(changes(&reworked, &part)))
        .sees("the review of 1234567")
        .sees("the fix")
        .lacks("http.rs");
    let asked = || Task::Diff(ID, DiffScope::SinceReview);
    assert_eq!(
        console.press("My").tasks,
        [asked(), asked(), queue(MissionMerge { id: ID, tip: Some(TIP.into()) })]
    );
}

#[test]
fn a_rework_from_an_older_diff_names_the_commit_that_was_read() {
    let mut console = Console::reviewing(DIFF, &json!({}));
    console
        .mission_becomes(&json!({"branch": branch("bad0000", &[]), "revision": 2}))
        .press("rAgain.")
        .submit();
    let [Request::MissionRework(rework)] = &console.requests[..] else { panic!() };
    assert_eq!(rework.reviewed.as_deref(), Some(TIP));
}

#[test]
fn nothing_is_decided_on_a_diff_so_far() {
    let mut console = Console::finished("6", &json!({"state": "running", "branch": null}));
    console.change(json!({"cycles": [with(cycle(), &json!({"mission": 8}))]})).press("c");
    assert_eq!(console.tasks.pop(), Some(Task::Diff(ID, DiffScope::SoFar)));
    console.answer(Ok(changes(&Value::Null, DIFF))).sees("its work so far").lacks("t take");
    console.change(json!({"cycles": []})).mission_becomes(&json!({})).sees("OUT OF DATE");
    console.press("M").sees("not the work that was handed in").press("yDyrtu");
    assert_eq!((console.requests, console.tasks), (vec![], vec![Task::Diff(ID, DiffScope::Whole)]));
}

#[test]
fn a_file_in_lfs_is_said_to_be_unseen() {
    let mut branch = branch(TIP, &[]);
    branch["lfs"] = json!(["ab"]);
    let mut console =
        Console::reviewing(&one_file(["oid sha256:ab".to_owned()].into_iter()), &json!({"branch": branch}));
    console.sees("only its pointer is shown").sees("! In Git LFS, so not shown: 1 file");
    assert_eq!(console.press("M").screen().matches("In Git LFS").count(), 2);
}

#[test]
fn on_call_reads_everything_and_comments_on_nothing() {
    let mut console = Console::on_project(Role::OnCall, "lib", "6", &json!({}));
    console.press("c").answer(Ok(changes(&branch(TIP, &[]), DIFF))).press("J\n").sees("git+evil");
    console.lacks("comment").press("a").sees("Only an operatrice");
}

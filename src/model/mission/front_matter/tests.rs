use crate::model::mission::{Draft, Limits, Overrides};

fn parse(source: &str) -> Draft {
    Draft::parse(source, Overrides::default()).map_err(|error| format!("{source}: {error:#}")).unwrap()
}

#[track_caller]
fn refused(source: &str, words: &str) {
    let error = format!("{:#}", Draft::parse(source, Overrides::default()).expect_err(source));
    assert!(error.contains(words) && error.len() < 500, "{error}");
}

fn yaml(lines: &str) -> String {
    format!("---\n{lines}\n---\n# Heading\n\nGo.\n")
}

fn toml(lines: &str) -> String {
    format!("+++\n{lines}\n+++\n# Heading\n\nGo.\n")
}

#[test]
fn yaml_sets_what_toml_sets() {
    let lines = "title = \"Notes\"\ncycles = 3 # few\nminutes = 20\nretries = 1\nmends = 0\n\
                 schedule = \"0 6 * * MON\"\ntokens = 5_000\ndollars = 2.5\nmay_idle = true";
    let expected = parse(&toml(lines));
    assert_eq!((expected.limits.mends, expected.limits.tokens), (Some(0), Some(5000)));
    let in_yaml = lines.replace(" =", ":");
    for source in [
        yaml(lines),
        yaml(&in_yaml),
        yaml(&in_yaml.replace('"', "")),
        yaml(&in_yaml.replace(": ", ":\t")),
        yaml(&format!("  {}", in_yaml.replace('\n', "\n  "))),
        format!("\u{feff}\n{}", yaml(&format!("# Limits\n{in_yaml}"))).replace('\n', "\r\n\r\n"),
    ] {
        let Draft { title, limits, notices, .. } = parse(&source);
        assert_eq!((&*title, &limits, notices), ("Notes", &expected.limits, vec![]), "{source}");
    }
    assert_eq!(parse(&yaml("{dollars: 1}")).limits.dollars, Some(1.0));
    assert_eq!(parse(&yaml("dollars:1")).limits.dollars, Some(1.0));
    assert_eq!(parse(&yaml("schedule: */5 * * * * # often")).limits.schedule.unwrap(), "*/5 * * * *");
}

#[test]
fn mends_have_a_default_and_a_limit() {
    assert_eq!([parse("Go.").limits.mends(), parse(&toml("mends = 20")).limits.mends()], [2, 20]);
    refused(&yaml("mends: 21"), "from 0 to 20");
    assert!(!serde_json::to_string(&Limits::example()).unwrap().contains("mends"));
}

#[test]
fn other_tools_keys_are_ignored_with_a_notice() {
    for lines in [
        "name: Fault\nabout: Tell us what broke\ntitle: ''\nlabels: bug\nassignees: ''",
        "name: \"\\U0001F41B Fault\"\ntitle:\nlabels:\n- bug\n- 'to sort'\nassignees:\n  - ana",
        "labels: [\n  bug,\n]\nassignees: @ana\nlabels: again",
        "allowed-tools: Bash(git tag:*), Read\nargument-hint: [tag] [kind: a|b]\nlabels: x",
        "description: Usage: /ship now\n  and more\nlabels: *very* \"odd\nmodel: `small`",
        "description: >\n  Two\n  lines\nlabels: {a: b}\nmode: x\ntype: y\ntags: []\ntools: z\nmenus: m\nmax_tokens: 9",
    ] {
        let draft = parse(&yaml(&format!("{lines}\ndollars: 1")));
        assert_eq!((&*draft.title, draft.limits.dollars), ("Heading", Some(1.0)), "{lines}");
        assert!(matches!(&draft.notices[..], [notice] if notice.contains("`labels`")), "{:?}", draft.notices);
    }
    let notices = parse(&toml("tags = ['a']\ncycles = 2\n[extra]\ncolour = 1")).notices;
    assert_eq!(notices, ["Ignored in the front matter, as not OpenComb's: `tags`, `extra`."]);
    let many: String = (0..5000).map(|number| format!("k{number}: a: b\n")).collect();
    assert!(parse(&yaml(&many)).notices[0].ends_with("and 4970 more."));
}

#[test]
fn a_title_is_text_however_it_is_written() {
    for title in ["[BUG]", "[BUG] Crash", "fix: the door", "2027"] {
        assert_eq!(parse(&yaml(&format!("title: {title}"))).title, title);
    }
    assert_eq!(parse(&yaml("title: \"[BUG] \"")).title, "[BUG]");
}

#[test]
fn a_near_miss_is_refused_with_its_line_and_the_right_spelling() {
    for (written, ours) in [
        ("Cycles", "cycles"),
        ("cycle", "cycles"),
        ("cylces", "cycles"),
        ("max-cycles", "cycles"),
        ("dollar", "dollars"),
        ("may-idle", "may_idle"),
        ("mayIdle", "may_idle"),
        ("minuts", "minutes"),
        ("retry", "retries"),
        ("mend", "mends"),
        ("shedule", "schedule"),
    ] {
        let spelled = format!("`): the key is spelled `{ours}`");
        refused(&yaml(&format!("a: b: c\n{written}: 3")), &format!("line 3 (`{written}: 3{spelled}"));
        refused(&toml(&format!("{written} = 3")), &format!("line 2 (`{written} = 3{spelled}"));
    }
}

#[test]
fn a_key_of_ours_that_cannot_apply_is_refused() {
    for other in ["name: x", "name: [a] [b]"] {
        let with = |lines: &str| yaml(&format!("{other}\n{lines}"));
        refused(&with("dollars: 1\ndollars: 2"), "line 4 (`dollars: 2`): `dollars` is set twice");
        refused(&with("limits:\n  dollars: 1"), "line 4 (`dollars: 1`): `dollars` is under another key");
        refused(&with("limits: [{dollars: 1}]"), "under another key");
        refused(&with("  dollars: 1"), "under another key");
        refused(&with("dollars = 1"), "line 3 (`dollars = 1`) is not `key: value`");
        refused(&with("dollars: [1]"), "a single value");
        for value in ["", "$1", "1,5", "one"] {
            refused(&with(&format!("dollars: {value}")), "takes a number");
        }
        refused(&with("cycles: 1.5"), "a whole number");
    }
    refused(&toml("dollars = 1\ndollars = 2"), "line 3");
    refused(&toml("[extra]\ndollars = 1"), "line 3 (`dollars = 1`): `dollars` is under another key");
    refused(&toml("a.b = [{ dollars = 1 }]"), "under another key");
    refused(&toml("dollars: 1"), "must be TOML");
    refused(&yaml("Just words."), "is not `key: value`");
}

#[test]
fn a_nested_key_that_may_be_another_tools_gets_a_notice() {
    for lines in
        ["seo:\n  title: x", "on:\n  schedule:\n    - cron: x", "a:\n  dollar: 1", "a: b\n  dollars = 1"]
    {
        assert!(parse(&yaml(lines)).notices[1].contains("line 3"), "{lines}");
    }
}

#[test]
fn aliases_and_deep_nesting_are_refused() {
    refused(&yaml("a: &a [x, x]\nb: &b [*a, *a]\nc: [*b, *b]"), "line 3 uses an alias");
    for deep in ["[".repeat(100_000), "{a: ".repeat(20_000), format!("\n  {}x", "- ".repeat(50_000))] {
        refused(&yaml(&format!("a: {deep}")), "more than 16 deep");
    }
    parse(&yaml(&format!("a: {}{}", "[".repeat(15), "]".repeat(15))));
    refused(&yaml(&format!("a: {}{}", "[".repeat(16), "]".repeat(16))), "more than 16 deep");
    refused(&toml(&format!("{}a = 1", "a.".repeat(50_000))), "must be TOML");
}

#[test]
fn a_setting_outside_the_front_matter_is_refused() {
    for line in
        ["dollars = 1", "dollars: 1", "dollars=$1.50 # cap", "may_idle: true", "schedule = '0 6 * * *'"]
    {
        for source in [
            format!("{line}\n# Title\nGo."),
            format!("name: x\n{line}\n\nGo."),
            format!("# Title\n{line}\nGo."),
            format!("Title\n\n{line}\n\nGo."),
            format!("# Title\n\nGo.\n\n{line}"),
            format!("# Title\nGo.\n```\ncode\n```\n---\nname: x\n{line}\n---\n"),
            format!("<!-- note -->\n+++\n{line}\n+++\nGo."),
            format!("+++\ncycles = 2\n+++\n+++\n{line}\n+++\nGo."),
        ] {
            refused(&source, "must come first");
            refused(&source.replace('\n', "\r\n"), "must come first");
        }
    }
    refused("---\ncycles: 2\n---\n# Title\n\nDollar: 1\nGo.", "line 6 (`Dollar: 1`)");
    refused("# Title\nGo.\ndollars = 1", "line 3");
}

#[test]
fn prose_and_code_may_speak_of_settings() {
    for text in [
        "Set dollars = 1 in the file.",
        "`dollars = 1`",
        "Title: A guide\nMinutes: taken by Ana\nSchedule: next week",
        "```toml\n+++\ndollars = 1\n+++\n```",
        "````\n```\ndollars: 1\n```\n````",
        "~~~\ndollars: 1\n~~~",
        "    dollars = 1",
        "> dollars = 1",
    ] {
        let draft = parse(&format!("# Title\n\nDo this.\n\n{text}\n"));
        assert_eq!((draft.limits.dollars, draft.notices), (None, vec![]), "{text}");
    }
    for text in ["The client needs\nretries: 3", "- dollars: 1", "**Dollars:** 1", "```\ndollars = 1\n```"] {
        assert!(parse(&format!("# Title\n\n{text}\n")).notices[0].starts_with("Read as text"), "{text}");
    }
}

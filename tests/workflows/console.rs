//! The Workflows tab, in a terminal.

use crate::skills::{admit, select, states};
use crate::support::{Ruche, WAIT};

#[test]
fn the_tab_shows_who_is_on_which_release_and_selects_rolls_back_and_collects() {
    let ruche = Ruche::served();
    let mut console = ruche.console();
    console.sees("Overview").press("9").sees("No release yet");
    ruche.script_bee("scribe", "", WAIT);
    admit(&ruche, "v1 v2 v3");
    select(&ruche, "v1");
    ruche.launch("scribe", "Wait.");
    console.sees("until mission 1 ends").sees("Skills of v3");

    console.press("js").sees("Select release v2?").press("y").sees("Release v2 is selected");
    console.until("the pin", |screen| {
        screen.lines().any(|line| ["scribe", "v1", "pinned"].iter().all(|word| line.contains(word)))
    });
    console.sees("u roll back").press("D").sees("Remove v3,").press("y").sees("are removed");
    console.press("u").sees("Go back to release v1?").press("y").sees("Release v1 is selected");
    assert_eq!(states(&ruche), "v2 unused, v1 selected");
}

//! What happened while she was away, and the tiles of the bees in flight.

use jiff::{SignedDuration, Timestamp};
use ratatui::style::{Color, Modifier};

use super::busy::{bees, with};
use super::*;
use crate::base::language::Language;

fn page(from: u64, text: &str, live: bool) -> Value {
    let lines = [json!({"offset": from, "time": TIME, "kind": "output", "text": text})];
    json!({"lines": lines, "start": from, "end": from + 9, "size": from + 9, "live": live})
}

impl Console {
    fn with_bees_in_flight(count: i64) -> Self {
        let mut console = Self::busy(Role::OnCall);
        console.change(bees(&console, count));
        console
    }

    /// Each log that is followed beside the picked one gets a line.
    fn logs_say(&mut self, text: &str, live: bool) -> &mut Self {
        let line = |tail: &Tail| page(tail.from, &format!("{} {text}", tail.log.file_stem()), live);
        let (pages, tails) = (self.tails.iter().map(line).collect(), std::mem::take(&mut self.tails));
        self.send(Event::Tails(tails, Ok(from_value(pages).unwrap())))
    }

    fn recaps_asked(&mut self) -> Vec<Timestamp> {
        let since =
            |(_, request)| if let Request::RecapShow(recap) = request { Some(recap.since) } else { None };
        let mut asked: Vec<_> = self.unanswered.drain(..).filter_map(since).collect();
        asked.dedup();
        asked
    }
}

#[test]
fn every_bee_in_flight_has_a_live_tile() {
    let mut console = Console::with_bees_in_flight(4);
    console.logs_say("begins", true).logs_say("goes on", true);
    let own = PageRequest { log: LogId::Cycle(CycleId(304)), at: Position::Tail(0) };
    console.send(Event::Page(own, Ok(from_value(page(0, "cycle-304 goes on", true)).unwrap())));
    for number in 1..=4 {
        console.sees(&format!("w{number} · #7")).sees(&format!("cycle-30{number} goes on"));
    }
    assert!(console.tails.iter().all(|tail| tail.from == 18) && console.tails.len() == 3);
    assert_eq!(console.logs_say("ends", false).sees("cycle-301 ends").tails, []);
}

#[test]
fn zones_are_explained_under_tiles_that_are_too_narrow_for_it() {
    const LEGEND: &str = "Phares (orders)  Récit (summary)  Vif (recent)  Carnet (notes)";
    let mut console = Console::with_bees_in_flight(2);
    let zone = json!({"used": 0, "budget": 1, "entries": []});
    let horizon = json!({"phares": zone, "recit": zone, "vif": zone, "carnet": zone, "compactions": [],
        "waiting": 0, "dropped": 0, "next": {"instructions": "", "input": "", "resumes": false}});
    for bee in ["w1", "w2"] {
        console.reply_if_asked(HorizonShow { bee: bee.parse().unwrap() }, horizon.clone());
    }
    console.sees(LEGEND).lacks("Vif: recent").resize(200, 50).sees("Vif (recent)").lacks(LEGEND);
}

#[test]
fn a_tile_says_in_the_masculine_how_its_cycle_ended() {
    let mut console = Console::with_bees_in_flight(1);
    let mut bees = bees(&console, 1);
    bees["bees"][0]["last_cycle"]["state"] = json!("done");
    console.change(bees);
    Language::Fr.speak();
    console.sees("cycle 301 terminé ").lacks("cycle 301 terminée");
}

#[test]
fn logs_are_followed_only_while_they_are_on_screen_and_again_after_a_lost_connection() {
    let mut console = Console::with_bees_in_flight(3);
    assert_eq!(console.logs_say("begins", true).press("6").tails, []);
    let asked = std::mem::take(&mut console.press("1").tails);
    console
        .send(Event::Lost(None))
        .send(Event::Tails(asked.clone(), Err("it is gone".into())))
        .lacks("it is gone");
    assert_eq!(console.change(json!({})).tails, asked);
}

#[test]
fn bees_that_do_not_fit_are_counted_and_the_picked_one_always_shows() {
    let mut console = Console::with_bees_in_flight(40);
    console.sees("w40 · #7").sees("+34 more").press("g").sees("w1 · #7").lacks("w40 · #7");
    assert_eq!(console.resize(250, 90).tails.len() + 1, Tail::MOST);
    for (width, height) in
        [0, 1, 13, 41, 80].into_iter().flat_map(|width| [0, 1, 7, 13].map(|height| (width, height)))
    {
        console.resize(width, height).press("z").screen();
    }
}

#[test]
fn the_figures_start_again_from_her_last_key_once_she_has_been_away() {
    let mut console = Console::open(Role::OnCall, "Tidy");
    console.sees("Since yesterday 18:40  7 done  5 merged  1 failed  $4.12 spent");
    let (first, at) = (console.state.cx.attention.since, |minutes| {
        TIME.parse::<Timestamp>().unwrap() + SignedDuration::from_mins(minutes)
    });
    console.send(Event::Tick(at(10))).press("j").send(Event::Tick(at(24)));
    assert_eq!(console.recaps_asked(), [first]);
    console
        .send(Event::Tick(at(25)))
        .lacks("7 done")
        .send(Event::Tick(at(600)))
        .press("j")
        .send(Event::Tick(at(605)));
    assert_eq!(console.recaps_asked(), [at(10)]);
}

#[test]
fn employees_and_gateways_have_a_line_that_names_one_in_trouble() {
    let mut console = Console::open(Role::OnCall, "Tidy");
    let cell = serde_json::to_value(&console.state.cx.live.cells[0]).unwrap();
    let ready = |name: &str| with(cell.clone(), json!({"name": name, "state": "READY"}));
    let down =
        with(cell.clone(), json!({"gateway": with(cell["gateway"].clone(), json!({"state": "down"}))}));
    console.change(json!({"cells": [ready("ann"), ready("bob"), down]}));
    console.sees("Employees  ○ support NOT_READY  ● 2 READY   Gateways  ✗ support down  ▶ 2 up");
    Language::Fr.speak();
    console.sees("✗ 1 en panne");
}

#[test]
fn the_selected_row_has_no_hole_where_its_sparkline_is() {
    let mut console = Console::open(Role::OnCall, "Tidy");
    let bars = |console: &mut Console| {
        let cells = console.resize(200, 50).cells();
        let selected = cells.content.iter().filter(|cell| cell.modifier.contains(Modifier::REVERSED));
        Vec::from_iter(selected.filter(|cell| ("▁"..="█").contains(&cell.symbol())).map(|cell| cell.bg))
    };
    assert_eq!(bars(&mut console), [console.state.cx.theme.info.fg.unwrap(); 8]);
    console.state.cx.theme.info.fg = Some(Color::Reset);
    assert_eq!(bars(&mut console), []);
}

//! Rows on older pages of history stay true, however they change.

use jiff::{SignedDuration, Timestamp};

use super::*;
use crate::protocol::PAGE;

const ROWS: i64 = 900;

/// One of the supervisor's tables, and a console on its tab.
struct Table {
    console: Console,
    section: &'static str,
    /// Newest first.
    rows: Vec<Value>,
    now: Timestamp,
    pages_read: usize,
}

/// A section, its tab's key, a state that keeps a row live, and one that does not.
const KINDS: [(&str, &str, &str, &str); 3] = [
    ("alerts", "8", "open", "acknowledged"),
    ("missions", "6", "proposed", "rejected"),
    ("cycles", "5", "running", "failed"),
];

fn row(section: &str, id: i64, state: &str) -> Value {
    let name = format!("row-{id}.");
    let mut row = match section {
        "alerts" => {
            json!({"severity": "warning", "subject": "disk", "message": name, "next_step": "", "count": 1, "raised": TIME})
        }
        "missions" => mission(id, &name),
        _ => cycle(),
    };
    (row["id"], row["state"], row["title"]) = (json!(id), json!(state), json!(name));
    row
}

impl Table {
    fn new(section: &'static str, key: &str, state: &str) -> Self {
        let rows = (1..=ROWS).rev().map(|id| row(section, id, state)).collect();
        let console = Console::open(Role::Operatrice, "Tidy");
        let mut table = Self { console, section, rows, now: TIME.parse().unwrap(), pages_read: 0 };
        table.console.send(Event::Input(Input::Resize(120, 30)));
        table.publish().press(key);
        table
    }

    /// Behind the console's back.
    fn set(&mut self, id: i64, state: &str) -> &mut Self {
        self.rows[(ROWS - id) as usize] = row(self.section, id, state);
        self
    }

    fn publish(&mut self) -> &mut Self {
        let is_open = |row: &Value| KINDS.iter().any(|kind| row["state"] == kind.2);
        let live = self.rows.iter().enumerate().filter(|(at, row)| *at < PAGE || is_open(row));
        self.console.change(json!({self.section: Vec::from_iter(live.map(|(_, row)| row))}));
        self.serve()
    }

    fn serve(&mut self) -> &mut Self {
        for (ticket, request) in std::mem::take(&mut self.console.unanswered) {
            if let Some(before) = serde_json::to_value(request).unwrap()["before"].as_i64() {
                let page = self.rows.iter().filter(|row| row["id"].as_i64() < Some(before)).take(PAGE);
                self.console.send(Event::Answer(ticket, Ok(page.cloned().collect())));
                self.pages_read += 1;
            }
        }
        self
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            self.console.press(&key.to_string());
            self.serve();
        }
        self
    }

    fn wait(&mut self, seconds: u32) -> &mut Self {
        for _ in 0..seconds {
            self.now += SignedDuration::from_secs(1);
            self.console.send(Event::Tick(self.now));
            self.serve();
        }
        self
    }

    /// The row, as its list shows it.
    fn line(&self, id: i64) -> String {
        let screen = self.console.screen();
        screen.lines().find(|line| line.contains(&format!("row-{id}."))).unwrap_or(&screen).to_owned()
    }

    #[track_caller]
    fn reads(&mut self, id: i64, state: &str) -> &mut Self {
        let word = match state {
            "open" => "! warning",
            "acknowledged" => "✓ seen",
            "running" => "▶ in flight",
            other => other,
        };
        let line = self.line(id);
        assert!(
            line.lines().count() == 1 && line.contains(word),
            "{} {id} is not {state}:\n{line}",
            self.section
        );
        self
    }

    fn length(&self) -> usize {
        self.console.state.listing().ids.len()
    }
}

#[test]
fn an_older_row_that_closes_or_opens_again_says_so_at_once() {
    for (section, key, open, closed) in KINDS {
        let mut table = Table::new(section, key, closed);
        // One on a page that has been read, and one below all the pages.
        table.set(501, open).set(7, open).publish().press("G").reads(501, open).reads(7, open);
        table.set(501, closed).set(7, closed).publish().reads(501, closed).reads(7, closed);
        table.set(501, open).publish().reads(501, open);
        assert_eq!(table.length(), 2 * PAGE + 1, "a rereading made the list longer");
    }
}

#[test]
fn a_change_that_no_update_shows_is_found_at_a_bounded_cost() {
    let mut table = Table::new("missions", "6", "done");
    table.press("GGGGG");
    assert_eq!(table.length(), ROWS as usize);
    table.set(1, "rejected").set(450, "stopped").pages_read = 0;
    table.wait(2).reads(1, "rejected");
    assert_eq!(table.pages_read, 2);
    table.wait(6).press("/stopped\n").reads(450, "stopped");

    table.press("\x1b1").pages_read = 0;
    assert_eq!(table.wait(10).press("6").wait(10).pages_read, 0);
}

#[test]
fn a_change_while_the_supervisor_was_lost_shows_once_it_is_back() {
    let mut table = Table::new("alerts", "8", "acknowledged");
    table.set(501, "open").publish().press("G").console.send(Event::Lost(None));
    table.set(501, "acknowledged").wait(5).publish().reads(501, "acknowledged");
}

#[test]
fn an_older_alert_that_is_acknowledged_leaves_the_inbox_and_its_page_says_so() {
    let mut table = Table::new("alerts", "8", "acknowledged");
    table.set(7, "open").publish().press("G\n").console.sees("Inbox (4)").sees("a acknowledge");
    table.set(7, "acknowledged").rows[(ROWS - 7) as usize]["note"] = json!("Mended elsewhere.");
    table.publish().console.sees("Inbox (3)").sees("Mended elsewhere.").lacks("a acknowledge");
}

#[test]
fn a_question_that_is_answered_elsewhere_says_so_on_its_page() {
    let mut console = Console::open(Role::Operatrice, "Tidy");
    console.press("a").sees("a answer").change(json!({"questions": []}));
    console.sees("no longer waits").lacks("a answer").press("a").sees("nothing to act on");
}

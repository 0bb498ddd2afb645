//! Requests that look over many missions at once.

use anyhow::{Result, ensure};
use tokio::task::spawn_blocking;

use super::conversation::{Conversation, Serve};
use super::missions::as_seen_by;
use crate::base::filter::Filter;
use crate::protocol::{MissionMatch, MissionMatches, MissionSearch, Recap, RecapShow, Role};
use crate::ruche::search::Search;

const LONGEST_SEARCH: usize = 200;

impl Serve for RecapShow {
    async fn serve(self, conversation: &mut Conversation) -> Result<Recap> {
        conversation.read(move |state| state.ruche.recaps().since(self.since)).await
    }
}

impl Serve for MissionSearch {
    async fn serve(self, conversation: &mut Conversation) -> Result<MissionMatches> {
        ensure!(
            self.words.chars().count() <= LONGEST_SEARCH,
            "a search has at most {LONGEST_SEARCH} characters; give fewer words"
        );
        let person = conversation.person.clone();
        let search = Search {
            filter: Filter::new(&self.words),
            before: self.before,
            is_french: self.french,
            author: (person.role == Role::Employee).then(|| person.author()),
            reads_confidential: person.role == Role::Operatrice,
        };
        let layout = conversation.read(|state| Ok(state.ruche.layout.clone())).await?;
        let MissionMatches { missions, next } = spawn_blocking(move || search.run(&layout)).await??;
        let seen =
            |found: MissionMatch| MissionMatch { mission: as_seen_by(&person, found.mission), ..found };
        Ok(MissionMatches { missions: missions.into_iter().map(seen).collect(), next })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::{CycleState, Delivery, PAGE};
    use crate::ruche::Charge;
    use crate::supervisor::fixture::Fixture;
    use crate::supervisor::{budgets, cycle};

    const DAY: i64 = 24 * 3600;

    /// A mission that runs for a minute, and spends 100 tokens and these dollars.
    fn fly(fixture: &Fixture, state: CycleState, cost: Option<f64>) -> crate::model::ids::MissionId {
        let (ruche, id) = (&fixture.ruche, fixture.approve("a", "retries = 0"));
        let running = fixture.begin(id);
        fixture.pass_seconds(60);
        let account = budgets::account(ruche, &fixture.bee("a").name, Some(&fixture.mission(id)));
        let unpriced = if cost.is_some() { 0 } else { 100 };
        ruche
            .spending()
            .charge(&account, Charge { input: 100, cost, unpriced, ..Charge::default() })
            .unwrap();
        cycle::finish(ruche, &fixture.egress, &Fixture::end(running, state)).unwrap();
        id
    }

    #[test]
    fn a_recap_counts_only_what_came_after_its_time_and_goes_back_30_days() {
        let fixture = Fixture::with_bees(&["a"]);
        let figures = |since| {
            let Recap { done, merged, failed, spending, .. } = fixture.ruche.recaps().since(since).unwrap();
            format!("{done} {merged} {failed} {} {}", spending.tokens(), spending.cost())
        };
        let start = fixture.now();
        let first = fly(&fixture, CycleState::Done, Some(1.0));
        let look = fixture.now();
        fly(&fixture, CycleState::Done, Some(0.25));
        fixture.ruche.deliveries().set_delivery(first, Delivery::Merged).unwrap();
        assert_eq!(
            [start, look, fixture.now()].map(figures),
            ["2 1 0 200 $1.25", "1 1 0 100 $0.25", "0 0 0 0 –"]
        );
        let totals = fixture.mission(first).totals;
        assert_eq!((totals.seconds, totals.spending.cost_usd), (60, Some(1.0)));

        fixture.pass_seconds(31 * DAY);
        fly(&fixture, CycleState::Failed, None);
        assert_eq!(figures(start), "0 0 1 100 unknown");
    }

    #[test]
    fn a_search_reaches_every_page_follows_changes_and_survives_a_damaged_index() {
        let fixture = Fixture::with_bees(&["a"]);
        let find = |words: &str, is_french| {
            let (mut ids, mut before) = (Vec::new(), None);
            loop {
                let search = Search {
                    filter: Filter::new(words),
                    before,
                    is_french,
                    author: None,
                    reads_confidential: true,
                };
                let found = search.run(&fixture.ruche.layout).unwrap();
                ids.extend(found.missions.iter().map(|found| found.mission.id.0));
                before = found.next;
                if before.is_none() {
                    return ids;
                }
            }
        };
        let oldest = fixture.approve("a", "# Les Églantines");
        (0..PAGE).for_each(|_| _ = fixture.approve("a", ""));
        assert_eq!((find("eglantine approved", false), find("work", false).len()), (vec![1], PAGE + 1));
        fixture.fly(oldest, CycleState::Done);
        assert_eq!(find("eglantine approved", false), [0; 0]);
        assert_eq!((find("terminee", true), find("terminee", false)), (vec![1], vec![]));
        std::fs::write(fixture.ruche.layout.root.join("search.db"), "not a database").unwrap();
        assert_eq!([find("done", false), find("!approved", false)], [[1], [1]]);
    }
}

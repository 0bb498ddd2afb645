//! A change's journal entry. A change must give back a `Recorded`, and only writing its entry makes one.

use anyhow::Result;

use crate::protocol::{Audit, Change};
use crate::ruche::{Ruche, is_database_damage, is_host_failure, rekey};
use crate::supervisor::events::Fact;
use crate::supervisor::people::Person;
use crate::supervisor::state::State;

pub struct Entry<'a, C> {
    request: &'a C,
    pub person: &'a Person,
    /// Holds the entries of an urgent change while the journal cannot take them.
    postponed: Option<Vec<Audit>>,
}

type AfterCommit<T> = Box<dyn FnOnce(&mut State) -> Result<T>>;

#[must_use]
pub struct Recorded<T>(AfterCommit<T>);

impl<C: Change> Entry<'_, C> {
    /// `found` is what the request's own `audit` expects of the supervisor.
    pub fn record<T: 'static>(&mut self, ruche: &Ruche, found: &str, reply: T) -> Result<Recorded<T>> {
        self.record_each(ruche, &[found.to_owned()], reply)
    }

    /// One entry for each thing that was changed.
    pub fn record_each<T: 'static>(
        &mut self,
        ruche: &Ruche,
        found: &[String],
        reply: T,
    ) -> Result<Recorded<T>> {
        for audit in found.iter().map(|found| self.request.audit(found)) {
            match &mut self.postponed {
                Some(postponed) => postponed.push(audit),
                None => ruche.journal().record(&self.person.author(), audit.kind, &audit.what)?,
            }
        }
        Ok(Recorded(Box::new(|_| Ok(reply))))
    }
}

impl<T: 'static> Recorded<T> {
    /// For what cannot be undone: it runs once the change is committed, before any other event.
    pub fn then<U>(self, next: impl FnOnce(&mut State, T) -> Result<U> + 'static) -> Recorded<U> {
        Recorded(Box::new(|state| (self.0)(state).and_then(|reply| next(state, reply))))
    }
}

pub fn commit<C: Change, T>(
    state: &mut State,
    request: &C,
    person: &Person,
    change: impl FnOnce(&C, &mut State, &mut Entry<C>) -> Result<Recorded<T>>,
) -> Result<T> {
    state.ruche.signers().check_coffre()?;
    state.ruche.db.begin()?;
    let outcome = change(request, state, &mut Entry { request, person, postponed: None });
    (end(&state.ruche, outcome)?.0)(state)
}

pub fn commit_urgently<C: Change, T>(
    state: &mut State,
    request: &C,
    person: &Person,
    change: impl Fn(&C, &mut State, &mut Entry<C>) -> Result<Recorded<T>>,
) -> Result<T> {
    let ruche = &state.ruche;
    if ruche.signers().check_coffre().and_then(|()| ruche.db.without_waiting(|| ruche.db.begin())).is_ok() {
        let outcome = change(request, state, &mut Entry { request, person, postponed: None });
        match end(&state.ruche, outcome) {
            Err(error) if is_host_failure(&error) || is_database_damage(&error) => {
                state.disk.note_failure(&error)
            }
            outcome => return (outcome?.0)(state),
        }
    }
    record_afterwards(state, request, person, change)
}

pub fn record_afterwards<C: Change, T>(
    state: &mut State,
    request: &C,
    person: &Person,
    change: impl FnOnce(&C, &mut State, &mut Entry<C>) -> Result<Recorded<T>>,
) -> Result<T> {
    let mut entry = Entry { request, person, postponed: Some(Vec::new()) };
    let recorded = change(request, state, &mut entry)?;
    for audit in entry.postponed.into_iter().flatten() {
        state.mailbox.record(Fact::Requested { by: person.author(), audit });
    }
    (recorded.0)(state)
}

fn end<T>(ruche: &Ruche, outcome: Result<T>) -> Result<T> {
    ruche.db.end(outcome).inspect_err(|_| {
        // These files follow the database, and a change that was undone may have touched them.
        if let Err(error) = rekey::settle(ruche.signers()).and_then(|()| ruche.signers().export()) {
            tracing::error!("{error:#}");
        }
    })
}

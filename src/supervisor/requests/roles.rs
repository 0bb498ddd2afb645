//! Requests about who may use the console.

use anyhow::{Result, ensure};
use tokio::task::spawn_blocking;

use super::conversation::{Conversation, Serve};
use super::entry::{Entry, Recorded};
use crate::protocol::{Grant, Role, RoleGrant, RoleList, RoleRevoke};
use crate::supervisor::people;
use crate::supervisor::state::State;

impl Serve for RoleGrant {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        ensure!(self.role != Role::Employee, "an employee is made with `sudo opencomb cell add`");
        let user = self.user.clone();
        let account = spawn_blocking(move || people::account(&user)).await??;
        let uid = account.uid.as_raw();
        conversation.change(self, move |RoleGrant { user, role }, state, entry| {
ensure!(state.people.owners.iter().all(|owner| owner.uid != uid), "{user} is always an operatrice");
ensure!(
state.cells.list().iter().all(|cell| cell.uid != uid),
"{user} is a Cell, whose AI runs commands as that account; grant the role to a separate account"
);
state.ruche.roles().grant(&account.name, uid, *role)?;
state.people.lapsed.retain(|grant| grant.name != account.name || grant.uid != uid);
Ok(entry.record(&state.ruche, "", ())?.then(publish))
}).await
    }
}

impl Serve for RoleRevoke {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        conversation.change(self, revoke).await
    }
}

fn revoke(request: &RoleRevoke, state: &mut State, entry: &mut Entry<RoleRevoke>) -> Result<Recorded<()>> {
    state.ruche.roles().revoke(&request.user)?;
    Ok(entry.record(&state.ruche, "", ())?.then(publish))
}

impl Serve for RoleList {
    async fn serve(self, conversation: &mut Conversation) -> Result<Vec<Grant>> {
        conversation
            .read(|state| Ok([state.people.owners.clone(), state.ruche.roles().list()?].concat()))
            .await
    }
}

fn publish(state: &mut State, (): ()) -> Result<()> {
    state.people.publish(&state.ruche, &state.cells.list())
}

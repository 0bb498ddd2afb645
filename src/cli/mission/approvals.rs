//! `opencomb mission approve`, `adopt` and `reject`
//! A signature holds the digest that was shown or given, so it never covers a later revision.

use anyhow::{Result, ensure};

use super::several::{all, distinct};
use super::show::{note_lacks, show};
use crate::base::text;
use crate::cli::input;
use crate::cli::output::{Format, note, say};
use crate::client::Client;
use crate::model::ids::MissionId;
use crate::protocol::{
    Mission, MissionAdopt, MissionApprove, MissionDetail, MissionReject, MissionShow, MissionState,
};

#[derive(clap::Args)]
pub struct Approval {
    #[arg(required = true, value_name = "ID")]
    ids: Vec<MissionId>,
    /// Only if the mission still has this digest, from `mission show`; give one for each ID, in the same order
    #[arg(long = "digest", value_name = "DIGEST")]
    digests: Vec<String>,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

#[derive(clap::Args)]
pub struct Adoption {
    id: MissionId,
    /// Only if the mission still has this digest, from `mission show`
    #[arg(long)]
    digest: Option<String>,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

#[derive(clap::Args)]
pub struct Rejection {
    #[arg(required = true, value_name = "ID")]
    ids: Vec<MissionId>,
    /// Why; its author sees this
    #[arg(long, default_value = "no reason was given")]
    reason: String,
}

pub fn approve(Approval { ids, digests, yes }: Approval, client: &Client) -> Result<()> {
    let ids = distinct(&ids);
    ensure!(
        digests.is_empty() || digests.len() == ids.len(),
        "give one --digest for each mission, in the same order: there are {} for {}",
        text::count(digests.len() as u64, "digest"),
        text::count(ids.len() as u64, "mission")
    );
    let digests = match digests.is_empty() {
        true => shown_digests(&ids, "Approve", "", yes, client)?,
        false => digests.into_iter().map(Ok).collect(),
    };
    let approved = ids.iter().zip(digests).map(|(&id, digest)| {
        client.call(MissionApprove { id, digest: digest? })?;
        if ids.len() > 1 { say(format!("Mission {id} is approved.")) } else { Ok(()) }
    });
    all(approved, "approved")
}

pub fn adopt(Adoption { id, digest, yes }: Adoption, client: &Client) -> Result<()> {
    let digest = match digest {
        Some(digest) => digest,
        None => shown_digests(&[id], "Adopt", " as your own words", yes, client)?.remove(0)?,
    };
    client.call(MissionAdopt { id, digest })
}

pub fn reject(Rejection { ids, reason }: Rejection, client: &Client) -> Result<()> {
    let ids = distinct(&ids);
    let rejected = ids.iter().map(|&id| {
        client.call(MissionReject { id, reason: reason.clone(), digest: None })?;
        let Mission { state, revision, .. } = client.call(MissionShow { id })?.mission;
        if state != MissionState::Rejected {
            note(format!("Mission {id} is back as it had ended: revision {revision}, {state}."));
        } else if ids.len() > 1 {
            say(format!("Mission {id} is rejected."))?;
        }
        Ok(())
    });
    all(rejected, "rejected")
}

/// The digest of each mission's terms as they stand, once a person at a terminal has read them all and said yes.
fn shown_digests(
    ids: &[MissionId],
    verb: &str,
    how: &str,
    yes: bool,
    client: &Client,
) -> Result<Vec<Result<String>>> {
    let details: Vec<Result<MissionDetail>> = ids.iter().map(|&id| client.call(MissionShow { id })).collect();
    let proposed: Vec<_> =
        details.iter().flatten().filter(|detail| detail.mission.state == MissionState::Proposed).collect();
    let terms = |mission: &Mission| format!("for {}, {}", mission.bee, mission.limits_in_words());
    match &proposed[..] {
        _ if yes || proposed.is_empty() || !input::is_interactive() => {
            details.iter().flatten().for_each(note_lacks)
        }
        [only] if ids.len() == 1 => {
            show(only, Format { json: false })?;
            input::confirm(client, &format!("{verb} it{how} {}?", terms(&only.mission)))?;
        }
        several => {
            for detail in several {
                show(detail, Format { json: false })?;
                say("")?;
            }
            for MissionDetail { mission, digest, .. } in several {
                let title = text::one_line(&mission.title);
                say(format!("Mission {}: {title}\n  {}\n  digest {digest}", mission.id, terms(mission)))?;
            }
            input::confirm(
                client,
                &format!("{verb} {}{how}?", text::count(several.len() as u64, "mission")),
            )?;
        }
    }
    Ok(details.into_iter().map(|detail| detail.map(|detail| detail.digest)).collect())
}

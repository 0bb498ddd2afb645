//! Reads a mission's changes, whether they are a branch, plain files, or the work of a cycle in flight.

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use super::branches::find;
use super::download::download;
use crate::base::text;
use crate::client::Client;
use crate::model::ids::MissionId;
use crate::model::mission::MissionFile;
use crate::protocol::{Branch, DiffPiece, DiffScope, MissionDetail, MissionDiff, PIECE};

#[derive(Debug, Serialize, Deserialize)]
pub struct Changes {
    /// The branch that they are of. Plain files and a cycle in flight have none.
    pub branch: Option<Branch>,
    /// For plain files, those that they are of.
    #[serde(default)]
    pub made: Vec<MissionFile>,
    pub diff: String,
    pub is_cut: bool,
    /// There are changes since a review to be had too.
    pub was_reviewed: bool,
}

/// `side` names one of its side branches.
pub fn changes(
    client: &Client,
    detail: &MissionDetail,
    scope: DiffScope,
    side: Option<&str>,
) -> Result<Changes> {
    let id = detail.mission.id;
    if side.is_none() && (scope == DiffScope::SoFar || !detail.mission.cargo.has_clone()) {
        return Ok(Changes { made: detail.made.clone(), ..made_on_request(client, id, scope)? });
    }
    let branch = find(detail, side)?;
    let (sha256, is_cut) = match scope {
        DiffScope::SinceReview => {
            let since = branch.since_review.as_ref().with_context(|| {
                format!("mission {id} has handed in nothing after a rework, so all of its diff is new")
            })?;
            (&since.diff, since.diff_is_cut)
        }
        DiffScope::Whole | DiffScope::SoFar => (&branch.diff, branch.diff_is_cut),
    };
    let mut bytes = Vec::new();
    download(client, id, sha256, &mut bytes)?;
    let was_reviewed = branch.since_review.is_some();
    Ok(Changes {
        branch: Some(branch.clone()),
        made: Vec::new(),
        diff: text::from_bytes(bytes),
        is_cut,
        was_reviewed,
    })
}

fn made_on_request(client: &Client, id: MissionId, scope: DiffScope) -> Result<Changes> {
    let (channel, mut bytes) = (client.channel()?, Vec::new());
    loop {
        let DiffPiece { data, diff_is_cut, was_reviewed } =
            channel.call(MissionDiff { id, scope, offset: bytes.len() as u64 })?;
        let piece = BASE64_STANDARD.decode(data)?;
        bytes.extend(&piece);
        ensure!(u32::try_from(bytes.len()).is_ok(), "the diff has no end; do not trust this supervisor");
        if piece.len() < PIECE {
            return Ok(Changes {
                branch: None,
                made: Vec::new(),
                diff: text::from_bytes(bytes),
                is_cut: diff_is_cut,
                was_reviewed,
            });
        }
    }
}

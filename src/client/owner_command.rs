//! Both ends of an `OwnerCommand`'s files, and the client's end of the command.
//! The client writes only the file that its own user named, and replaces none.

use std::fs::File;
use std::io::{self, BufRead, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::ssh::Remote;
use super::transport;
use crate::base::disk;
use crate::protocol::{OwnerCommand, PIECE, Ran};

pub fn run(remote: &Remote, command: &OwnerCommand) -> Result<Ran> {
    let open = |path: &Path| match path == Path::new("-") {
        true => anyhow::Ok(Box::new(io::stdin()) as Box<dyn Read>),
        false => {
            Ok(Box::new(File::open(path).with_context(|| format!("cannot read {}", path.display()))?) as _)
        }
    };
    let inputs: Vec<_> = command.inputs().into_iter().map(|path| open(path)).collect::<Result<_>>()?;
    let draft = command.output().map(|path| {
        ensure!(path.symlink_metadata().is_err(), "{} is there already; name a new file", path.display());
        let draft = tempfile::Builder::new().prefix(disk::DRAFT).tempfile_in(path.with_file_name("."));
        Ok((draft.with_context(|| format!("cannot write {}", path.display()))?, path))
    });
    let draft = draft.transpose()?;
    let (_ssh, mut stream, ()) = remote.open(command)?;
    inputs.into_iter().try_for_each(|input| send_file(input, stream.get_ref()))?;
    let ran: Ran = transport::decode(&transport::read_line(&mut stream)?)?;
    if let Some((mut draft, path)) = draft.filter(|_| ran.has_file) {
        let mut save =
            || anyhow::Ok(receive_file(&mut stream, &mut draft).map(|()| draft.as_file().sync_all())??);
        save()
            .and_then(|()| Ok(draft.persist_noclobber(path)?))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(ran)
}

pub fn send_file(mut file: impl Read, mut stream: impl Write) -> Result<()> {
    loop {
        let mut piece = Vec::new();
        (&mut file).take(PIECE as u64).read_to_end(&mut piece)?;
        stream.write_all(&transport::encode(&BASE64_STANDARD.encode(&piece))?)?;
        if piece.is_empty() {
            return Ok(stream.flush()?);
        }
    }
}

/// Fails if the stream ends before the empty piece.
pub fn receive_file(stream: &mut impl BufRead, mut file: impl Write) -> Result<()> {
    loop {
        let piece =
            BASE64_STANDARD.decode(serde_json::from_str::<String>(&transport::read_line(stream)?)?)?;
        if piece.is_empty() {
            return Ok(());
        }
        file.write_all(&piece)?;
    }
}

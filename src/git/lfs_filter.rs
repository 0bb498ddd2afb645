//! The filter between LFS pointers and their content, as one process for a whole Git command (see gitattributes(5)).
//! Only that form wins over a `git lfs install` in the bee's HOME or image, whose filter would look for a server.

use std::fs::File;
use std::io::{self, BufRead, BufWriter, Read, Seek, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::lfs::{self, LARGEST_POINTER};

const LARGEST_PACKET: u64 = 65516;

#[derive(clap::Args)]
pub struct Args {
    git_folder: PathBuf,
    lent: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    let (input, output) = (&mut io::stdin().lock(), &mut BufWriter::new(io::stdout().lock()));
    for greeting in [["git-filter-server", "version=2"], ["capability=clean", "capability=smudge"]] {
        receive(input, &mut io::sink())?;
        send_lines(output, &greeting)?;
    }
    while !input.fill_buf()?.is_empty() {
        // Git reads no answer before it has sent the whole file.
        let (mut request, mut file) = (Vec::new(), tempfile::tempfile()?);
        receive(input, &mut request)?;
        receive(input, &mut file)?;
        let answer = convert(args, request.starts_with(b"command=smudge"), file)?;
        send_lines(output, &["status=success"])?;
        send(output, answer)?;
        send_lines(output, &[])?;
    }
    Ok(())
}

/// A pointer whose content is nowhere stays a pointer, both ways.
fn convert(Args { git_folder, lent }: &Args, smudges: bool, mut file: File) -> Result<Box<dyn Read>> {
    let mut start = Vec::new();
    file.rewind()?;
    (&file).take(LARGEST_POINTER as u64 + 1).read_to_end(&mut start)?;
    file.rewind()?;
    Ok(match lfs::pointed_at(&start) {
        Some(sha256) if smudges => {
            let content = File::open(lfs::stored(git_folder, &sha256));
            Box::new(content.or_else(|_| File::open(lent.join(sha256))).unwrap_or(file))
        }
        None if !smudges && !start.is_empty() => {
            let (sha256, size) = lfs::store(git_folder, file)?;
            Box::new(io::Cursor::new(lfs::pointer(&sha256, size)))
        }
        _ => Box::new(file),
    })
}

/// Packets, up to the empty one that ends them.
fn receive(input: &mut impl Read, into: &mut impl Write) -> Result<()> {
    loop {
        let mut length = [0; 4];
        input.read_exact(&mut length).context("Git's request is cut short")?;
        let Some(length) = u64::from_str_radix(str::from_utf8(&length)?, 16)?.checked_sub(4) else {
            return Ok(());
        };
        io::copy(&mut input.take(length), into)?;
    }
}

fn send(output: &mut impl Write, mut content: impl Read) -> Result<()> {
    let mut packet = Vec::new();
    while (&mut content).take(LARGEST_PACKET).read_to_end(&mut packet)? > 0 {
        write!(output, "{:04x}", packet.len() + 4)?;
        output.write_all(&packet)?;
        packet.clear();
    }
    send_lines(output, &[])
}

fn send_lines(output: &mut impl Write, lines: &[&str]) -> Result<()> {
    lines.iter().try_for_each(|line| writeln!(output, "{:04x}{line}", line.len() + 5))?;
    output.write_all(b"0000")?;
    Ok(output.flush()?)
}

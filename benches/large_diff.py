"""A mission whose diff has 100 000 lines, on a real repository."""

import random
import subprocess
import tempfile
from pathlib import Path

from contenders import Ruche

LINES, FILES, LINES_PER_FILE = 100_000, 200, 450
WORDS = ["order", "total", "client", "price", "count", "index", "reply", "limit", "state", "queue"]
# One line in six changes by one word, so the diff has every line, and each change is compared word by word.
BEE = "sed -i '3~6s/let /let mut /' src/*.rs"


def git(folder: Path, *arguments: str) -> list[str]:
    return [
        "git",
        "-C",
        str(folder),
        "-c",
        "user.name=Bench",
        "-c",
        "user.email=bench@example.com",
        *arguments,
    ]


def hand_in(ruche: Ruche) -> list[str]:
    """Runs the mission. Gives the `git diff` command that prints the same changes."""
    chance, source = random.Random(0), Path(tempfile.mkdtemp())
    (source / "src").mkdir()
    for number in range(FILES):
        words = (chance.choices(WORDS, k=4) for _ in range(LINES_PER_FILE))
        lines = (
            f'    let {a}_{at} = {b}.{c}("{d}", {chance.randrange(1000)})?;\n'
            for at, (a, b, c, d) in enumerate(words)
        )
        (source / f"src/part_{number:03}.rs").write_text("".join(lines))
    for step in [["init", "-q", "-b", "main"], ["add", "."], ["commit", "-qm", "Start"]]:
        subprocess.run(git(source, *step), check=True)
    ruche.run("project", "add", "app", str(source), "--check", "true")
    ruche.run("bee", "add", "bench", "--brain", "command", "--", "sh", "-c", BEE)
    mission = ruche.run("mission", "new", "bench", "-", "--project", "app", text="# Change every file\n")
    for verb in ["approve", "wait", "take"]:
        ruche.run("mission", verb, mission)
    peer = git(source, "diff", "main", f"opencomb/mission-{mission}")
    assert subprocess.run(peer, capture_output=True, check=True).stdout.count(b"\n") >= LINES
    return peer

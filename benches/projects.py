"""The measurements behind `benches/projects`. Contenders take turns, so that noise on the host falls on all alike."""

import json
import math
import os
import random
import string
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from supervisor import PATIENCE, TURNS, Ruche, Target, judge, parse

FILES = 20_000
# Sizes are log-normal, as in a real repository: half are under 1.7 kB, and a few are over 100 kB.
MEAN_BYTES, SPREAD = 3500, 1.2
MIB = 1 << 20
FIRST_LINE = "the bee has begun"
# It changes one small file, so nearly all that its mission keeps is beyond its own changes.
BEE = f"echo {FIRST_LINE}; date +%N >> note.txt; git add note.txt; git commit -qm 'Add to the note'"
STEPS, STEP_SECONDS, TEAM_TURNS = 8, 30, 3
WORKER = f'sleep {STEP_SECONDS}; date +%N > "$(git branch --show-current | tr / -).txt"'
LEAD = (
    'grep -q "of your plan have ended" "$OPENCOMB_INSTRUCTIONS" || "$OPENCOMB" tool plan "$OPENCOMB_FILES"/*'
)
PEER, LATER, FIRST, REPO = "git worktree add", "--project", "--project, its first mission", "--repo"


def git(folder: Path, *arguments: str, given: bytes = b"") -> str:
    command = ["git", "-C", str(folder), "-c", "user.name=Bench", "-c", "user.email=bench@example.com"]
    done = subprocess.run([*command, *arguments], input=given, capture_output=True, check=False)
    assert done.returncode == 0, f"git {arguments}: {done.stderr.decode()}"
    return done.stdout.decode().strip()


def generate() -> Path:
    """A packed repository with its checkout. Words repeat as in source code, so the files compress."""
    chance = random.Random(0)
    words = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(2, 10))) for _ in range(5000)]
    frequent = chance.choices(words, [1 / rank for rank in range(1, len(words) + 1)], k=100_000)
    lines = [f"    {' '.join(chance.choices(frequent, k=chance.randint(1, 9)))}\n" for _ in range(100_000)]
    line_bytes = sum(map(len, lines)) / len(lines)
    stream = ["commit refs/heads/main\ncommitter Bench <bench@example.com> 0 +0000\ndata 5\nStart\n"]
    total = 0
    for number in range(FILES):
        size = chance.lognormvariate(math.log(MEAN_BYTES) - SPREAD**2 / 2, SPREAD)
        text = "".join(chance.choices(lines, k=max(1, round(size / line_bytes))))
        path = f"package-{number // 500}/module-{number // 20}/file-{number}.txt"
        stream.append(f"M 100644 inline {path}\ndata {len(text)}\n{text}\n")
        total += len(text)
    source = Path(tempfile.mkdtemp())
    git(source, "init", "--quiet", "--initial-branch", "main")
    git(source, "fast-import", "--quiet", given="".join(stream).encode())
    git(source, "tag", "v1")
    git(source, "reset", "--quiet", "--hard")
    print(f"{FILES} files, {total / 1e6:.0f} MB; packed, {disk_bytes(source / '.git/objects') / 1e6:.0f} MB")
    return source


def disk_bytes(folder: Path) -> int:
    """Blocks in use. A file that has several names counts once."""
    found = (path.lstat() for path in folder.rglob("*"))
    return 512 * sum({each.st_ino: each.st_blocks for each in found}.values())


def new_ruche(binary: str, source: Path) -> Ruche:
    ruche = Ruche(binary)
    ruche.add_bee("worker", BEE)
    ruche.run("project", "add", "app", str(source), "--check", "test -s note.txt")
    return ruche


def approve(ruche: Ruche, *options: str) -> str:
    mission = ruche.run("mission", "new", "worker", "-", *options, text="Add to the note.\n")
    ruche.run("mission", "approve", mission)
    return mission


def come_to_rest(ruche: Ruche) -> None:
    ruche.settled_cpu_seconds()
    os.sync()


def worktree_seconds(source: Path) -> float:
    folder = tempfile.mkdtemp()
    started = time.monotonic()
    git(source, "worktree", "add", "--quiet", "--detach", folder)
    seconds = time.monotonic() - started
    git(source, "worktree", "remove", "--force", folder)
    return seconds


def first_line_seconds(ruche: Ruche, *options: str) -> tuple[float, float]:
    """From the start of `mission new`: until it is approved, and until `mission logs` prints the bee's line."""
    started = time.monotonic()
    mission = approve(ruche, *options)
    approved = time.monotonic()
    follow = [ruche.binary, "--ruche", str(ruche.root), "mission", "logs", "--follow", mission]
    with subprocess.Popen(follow, stdout=subprocess.PIPE, text=True) as logs:
        assert any(FIRST_LINE in line for line in logs.stdout or []), f"mission {mission} never began"
        begun = time.monotonic()
        logs.communicate(timeout=PATIENCE)
    ruche.run("mission", "wait", mission)
    ruche.run("mission", "discard", mission)
    return approved - started, begun - started


def start(binary: str, source: Path) -> list[Target]:
    ruche = new_ruche(binary, source)
    times: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for _ in range(TURNS + 1):
        # A project's branch moves between its missions.
        with (source / "news.txt").open("a") as news:
            news.write("One more line.\n")
        git(source, "add", "news.txt")
        git(source, "commit", "--quiet", "--message", "Add news")
        ruche.run("project", "add", "new", str(source))
        come_to_rest(ruche)
        times[PEER].append((0, worktree_seconds(source)))
        for name, options in [
            (LATER, ["--project", "app"]),
            (FIRST, ["--project", "new"]),
            (REPO, ["--repo", str(source)]),
        ]:
            come_to_rest(ruche)
            times[name].append(first_line_seconds(ruche, *options))
        ruche.run("project", "remove", "new")
    ruche.run("stop")

    # The first turn warms up.
    totals = {name: [total for _, total in turns[1:]] for name, turns in times.items()}
    ratios = {name: median(turns) / median(totals[PEER]) for name, turns in totals.items()}
    for name, turns in totals.items():
        proposing = median(proposing for proposing, _ in times[name][1:])
        detail = f", {ratios[name]:.2f} times; {proposing:.2f} s until approved" if name != PEER else ""
        print(f"{name:30}{median(turns):6.2f} s ({min(turns):.2f} to {max(turns):.2f}){detail}")
    return [Target("to the first line, times git worktree add", ratios[LATER], 1.5)]


def decide(ruche: Ruche, decision: str, *options: str) -> tuple[str, float]:
    """Runs a mission to that decision. Gives its id, and by how many MiB the whole ruche has grown."""
    come_to_rest(ruche)
    before = disk_bytes(ruche.root)
    mission = approve(ruche, *options)
    ruche.run("mission", "wait", mission)
    assert (ruche.root / "clones" / mission).exists(), f"mission {mission} lost its clone before a decision"
    ruche.run("mission", decision, mission)
    come_to_rest(ruche)
    assert not (ruche.root / "clones" / mission).exists(), f"mission {mission} has kept its clone"
    return mission, (disk_bytes(ruche.root) - before) / MIB


def require_usable(ruche: Ruche, source: Path, mission: str) -> None:
    """That `diff`, `take`, `export` and `retry` work with no clone."""
    assert "note.txt" in ruche.run("mission", "diff", mission)
    branch = f"opencomb/mission-{mission}"
    ruche.run("mission", "take", mission)
    note = git(source, "show", f"{branch}:note.txt")
    folder = Path(tempfile.mkdtemp())
    ruche.run("mission", "export", mission, str(folder))
    assert (folder / "note.txt").read_text().strip() == note
    for verb in ("retry", "approve", "wait", "take"):
        ruche.run("mission", verb, mission)
    assert git(source, "show", f"{branch}:note.txt").startswith(f"{note}\n"), "a retry lost earlier work"


def disk(binary: str, source: Path) -> list[Target]:
    ruche = new_ruche(binary, source)
    decide(ruche, "discard", "--project", "app")
    once = sum(disk_bytes(ruche.root / folder) for folder in ("mirrors", "lent")) / MIB
    print(f"the project itself, its mirror and the packs that its clones share: {once:.1f} MiB")
    targets = []
    for decision in ("merge", "take", "discard"):
        mission, kept = decide(ruche, decision, "--project", "app")
        require_usable(ruche, source, mission)
        targets.append(Target(f"MiB kept after mission {decision}", kept, 5))

    mission, kept = decide(ruche, "take", "--repo", str(source))
    stored = disk_bytes(ruche.root / "missions" / mission / "files") / MIB
    require_usable(ruche, source, mission)
    ruche.run("stop")
    print(f"--repo, taken: it keeps {kept:.1f} MiB, of which {stored:.1f} are its bundles and results")
    print("diff, take, export and retry worked after each")
    return [*targets, Target("MiB kept with --repo, beside its bundles", kept - stored, 5)]


def one_step_seconds(ruche: Ruche) -> float:
    """The same work as a mission of its own, from its approval to the end of its check."""
    mission = ruche.run("mission", "new", "w0", "-", "--project", "small", text="Work.\n")
    started = time.monotonic()
    for verb in ("approve", "wait"):
        ruche.run("mission", verb, mission)
    return time.monotonic() - started


def plan_seconds(ruche: Ruche, workers: list[str], plan: Path) -> float:
    """From the plan's approval to the goal's end, with every merge, the review and the last check."""
    options = ["--project", "small", "--team", ",".join(workers), "--file", str(plan)]
    goal = ruche.run("mission", "new", "lead", "-", *options, text="Split the work.\n")
    ruche.run("mission", "approve", goal)
    come_to_rest(ruche)
    started = time.monotonic()
    ruche.run("plan", "approve", goal)
    ruche.run("mission", "wait", goal)
    seconds = time.monotonic() - started
    shown = ruche.json("mission", "show", goal)
    assert shown["branch"]["summary"].startswith(f"{STEPS} files") and shown["check"]["state"] == "passed"
    return seconds


def team(binary: str, _: Path) -> list[Target]:
    ruche, source, plan = Ruche(binary), Path(tempfile.mkdtemp()), Path(tempfile.mkdtemp()) / "plan.json"
    git(source, "init", "--quiet", "--initial-branch", "main")
    git(source, "commit", "--quiet", "--allow-empty", "--message", "Start")
    ruche.run("project", "add", "small", str(source), "--check", "true")
    workers = [f"w{number}" for number in range(STEPS)]
    plan.write_text(json.dumps({"steps": [{"name": bee, "bee": bee, "text": "Work."} for bee in workers]}))
    ruche.add_bee("lead", LEAD)
    for bee in workers:
        ruche.add_bee(bee, WORKER)
    turns = [(one_step_seconds(ruche), plan_seconds(ruche, workers, plan)) for _ in range(TEAM_TURNS)]
    ruche.run("stop")
    one, whole = (median(times) for times in zip(*turns, strict=True))
    print(f"one step of {STEP_SECONDS} s: {one:.1f} s; a plan of {STEPS} on {STEPS} bees: {whole:.1f} s")
    return [Target(f"a plan of {STEPS} steps, times one step", whole / one, 1.5)]


SECTIONS = {"start": start, "disk": disk, "team": team}


def main() -> int:
    arguments = parse("benches/projects", SECTIONS)
    source = generate()
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, {git(source, 'version')}")
    sections = [SECTIONS[name] for name in arguments.sections or SECTIONS]
    return judge([target for section in sections for target in section(arguments.binary, source)])


if __name__ == "__main__":
    sys.exit(main())

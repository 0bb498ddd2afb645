"""Gives a ruche a long past. Flying it would take an hour, so the records of one real cycle are copied."""

import os
import shutil
import sqlite3
from contextlib import closing

from contenders import Ruche

SCRIPT = "seq 100"


def age(ruche: Ruche, bees: int, cycles: int) -> None:
    """Each past cycle has a mission, an approval, a line of the ledger and a log. Each bee's last cycle is real."""
    ruche.run("serve", "--detach")
    ruche.run("mission", "wait", ruche.take_off("bee-0", SCRIPT))
    ruche.run("stop")

    bee, day = f"'bee-' || (n % {bees})", f"date('now', '-' || (({cycles} - n) / 300) || ' days')"
    numbers = f"WITH RECURSIVE numbers(n) AS (VALUES (2) UNION ALL SELECT n + 1 FROM numbers WHERE n < {cycles})"
    copies = {
        "missions": {"id": "n", "bee": bee, "title": "title || ', number ' || n", "ended": f"ended - ({cycles} - n) * 288000"},
        "approvals": {"mission": "n"},
        "cycles": {"id": "n", "bee": bee, "mission": "n", "input_tokens": "n % 9000", "started": f"{day} || 'T00:00:00Z'"},
    }
    with closing(sqlite3.connect(ruche.root / "ruche.db")) as database, database:
        for table, changed in copies.items():
            columns = [changed.get(name, name) for _, name, *_ in database.execute(f"PRAGMA table_info({table})")]
            database.execute(f"{numbers} INSERT INTO {table} SELECT {', '.join(columns)} FROM numbers, {table}")
        database.execute(f"{numbers} INSERT INTO spending SELECT {day}, {bee}, n, 1, n % 9000, 0, 0.01, 0, 0 FROM numbers")
        assert database.execute("SELECT COUNT(*) FROM cycles").fetchone() == (cycles,)

    # Links spare the disk, and a file can have only so many.
    for cycle in range(2, cycles + 1):
        put = os.link if cycle % 10_000 else shutil.copy
        put(ruche.root / f"logs/cycle-{cycle - 1}.log", ruche.root / f"logs/cycle-{cycle}.log")

    ruche.run("serve", "--detach")
    for mission in [ruche.take_off(f"bee-{number}", SCRIPT) for number in range(1, bees)]:
        ruche.run("mission", "wait", mission)
    ruche.run("stop")

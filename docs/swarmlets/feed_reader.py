"""Reads an RSS or Atom feed, and gives the items that are new since its last run.

Input: {"url": "https://news.example/feed.xml", "bee": "veille"}. With "bee", it also proposes a mission about them.
"""

from __future__ import annotations

from typing import Any
from xml.etree import ElementTree

MOST_ITEMS = 50


def field(item: ElementTree.Element, name: str) -> str:
    found = item.find(f"{{*}}{name}")
    return "" if found is None else " ".join((found.get("href") or "".join(found.itertext())).split())[:500]


def run(input: dict[str, str], ruche: Any) -> dict[str, Any]:
    reply = ruche.http(input["url"])
    if reply.status != 200:
        raise RuntimeError(f"the feed answered {reply.status} {reply.headers.get('location', '')}")
    feed = ElementTree.fromstring(reply.body)
    entries = feed.findall(".//{*}item") + feed.findall(".//{*}entry")
    items = [{"title": field(entry, "title"), "link": field(entry, "link")} for entry in entries[:MOST_ITEMS]]
    seen = (ruche.previous() or {}).get("seen", [])
    new = [item for item in items if item["link"] not in seen]
    ruche.log(f"{len(new)} of {len(items)} items are new")
    if new and "bee" in input:
        lines = "".join(f"- {item['title']}: {item['link']}\n" for item in new)
        ruche.propose(input["bee"], f"# Sum up {len(new)} new items of a feed\n\n{lines}")
    return {"new": new, "seen": [item["link"] for item in items]}

"""Lists a repository's open issues from GitHub's API, so that a bee can read them without holding the token.

Input: {"repository": "owner/name"}, and "api" for a server of your own. It needs the secret `github`.
"""

from __future__ import annotations

import re
from typing import Any


def run(input: dict[str, str], ruche: Any) -> list[dict[str, Any]]:
    # A bee chooses the input, and must not steer the token to another path.
    if not re.fullmatch(r"\w[\w-]*/\w[\w.-]*", input["repository"], re.ASCII):
        raise ValueError("repository must be owner/name")
    api = input.get("api", "https://api.github.com")
    if not re.fullmatch(r"https?://[\w.:-]+(/api/v\d)?", api, re.ASCII):
        raise ValueError("api must be a server's address")
    url = f"{api}/repos/{input['repository']}/issues?state=open&per_page=50"
    reply = ruche.http(url, headers={"User-Agent": "OpenComb"}, secret="github")
    if reply.status != 200:
        raise RuntimeError(f"the API answered {reply.status}: {reply.text[:200]}")
    return [
        {"number": issue["number"], "title": issue["title"], "body": (issue["body"] or "")[:2000]}
        for issue in reply.json()
        if "pull_request" not in issue
    ]

"""Prints the licences of the crates that Slalom links, given `cargo metadata` on standard input."""

import json
import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

NOTICES = ("licen", "copying", "copyright", "notice", "unlicense")
APACHE = re.compile(r"TERMS AND CONDITIONS FOR USE, .*?(END OF TERMS AND CONDITIONS|\Z)", re.DOTALL)
RULE = "-" * 79


def linked_crates(metadata: dict[str, Any]) -> list[dict[str, Any]]:
    """The crates from outside the workspace that it needs for more than building and testing."""
    nodes = {node["id"]: node for node in metadata["resolve"]["nodes"]}
    pending, seen = list(metadata["workspace_members"]), set()
    while pending:
        crate = pending.pop()
        if crate not in seen:
            seen.add(crate)
            for dependency in nodes[crate]["deps"]:
                if any(use["kind"] is None for use in dependency["dep_kinds"]):
                    pending.append(dependency["pkg"])
    return [crate for crate in metadata["packages"] if crate["id"] in seen and crate["source"]]


def notices(crate: dict[str, Any]) -> list[str]:
    """A crate's licence files, but for copies of the Apache License, which is given once."""
    files = sorted(Path(crate["manifest_path"]).parent.iterdir())
    files = [file for file in files if file.is_file() and file.name.lower().startswith(NOTICES)]
    texts = [file.read_text(encoding="utf-8", errors="replace").strip() for file in files]
    texts = [APACHE.sub("[The terms of the Apache License, Version 2.0]", text) for text in texts]
    return [text for text in texts if not text.startswith("Apache License")]


def main() -> None:
    print("The binaries hold Rust's standard library (MIT OR Apache-2.0) and these crates:\n")
    users = defaultdict(list)
    for crate in linked_crates(json.load(sys.stdin)):
        print(f"  {crate['name']} {crate['version']}: {crate['license']}")
        for text in notices(crate):
            users[text].append(crate["name"])
    for text, names in users.items():
        print(f"\n{RULE}\n{', '.join(names)}\n{RULE}\n{text}")


if __name__ == "__main__":
    main()

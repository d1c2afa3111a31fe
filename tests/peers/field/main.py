"""Runs the rows that the arguments select, and prints their table. `scripts/field` starts it."""

import sys
import traceback

import clients
import forge
import middleboxes
import servers
from rig import Rig, Row


def attempt(row: Row) -> tuple[str, str]:
    """Gives the version that ran, and the result."""
    rig = Rig()
    try:
        with rig:
            row.run(rig)
    except Exception as error:  # noqa: BLE001 (one row's failure must not hide the others)
        traceback.print_exc()
        print(f"The files and logs are kept in {rig.folder}", file=sys.stderr)
        reason = " ".join(str(error).split())[:160].replace("|", "\\|")
        return rig.version, f"**failed**: {reason}"
    return rig.version, "ok"


def main(words: list[str]) -> int:
    rows = [
        row
        for row in [*servers.ROWS, *clients.ROWS, *forge.ROWS, *middleboxes.ROWS]
        if not words or any(word.lower() in row.software.lower() for word in words)
    ]
    if not rows:
        print("No row has such a name.", file=sys.stderr)
        return 2
    print("| Software | Version | What was done | Result |\n|---|---|---|---|", flush=True)
    failures = 0
    for row in rows:
        version, result = attempt(row)
        failures += result != "ok"
        print(f"| {row.software} | {version} | {row.done} | {result} |", flush=True)
    print(f"{len(rows) - failures} of {len(rows)} passed.", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

"""Times every feature through every interface, beside a peer or a floor, and prints one Markdown table."""

import argparse
import os
import sys
import tempfile
import traceback
from importlib import import_module
from pathlib import Path

from measuring import Row, apart

sys.path.append(str(Path(__file__).parents[1] / "tests"))  # Servers are started as the tests start them.

USUAL = {
    "analyze": "analyze",
    "sizes": "analyze",
    "long": "analyze",
    "folder": "analyze",
    "interfaces": "interfaces",
    "formats": "formats",
    "intervals": "formats",
    "training": "training",
    "edge": "edge",
    "streams": "edge_streams",
    "listing": "console",
}
"""Each section is the function of that name in that module."""
ON_REQUEST = {"counter": "analyze", "console": "console", "load": "gateway", "soak": "edge", "gpu": "gpu"}
SECTIONS = USUAL | ON_REQUEST


def parse():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("sections", nargs="*", help=f"of {', '.join(USUAL)}; and only when named, {', '.join(ON_REQUEST)}")
    add("--rounds", type=int, default=3, help="slow contenders run in every third")
    add("--video", type=Path, help="in place of the simulated survey of 218 s")
    add("--data", type=Path, default=os.environ.get("PIPESIGHT_TEST_DATA"), help="real footage and stills")
    add("--stills", type=Path, help="in the YOLO layout, in place of those in --data")
    add("--minutes", type=float, nargs=2, default=(12, 120), help="long: the two videos")
    add("--clips", type=int, default=200, help="folder, load: videos")
    add("--surveys", type=int, default=16, help="intervals: simulated surveys")
    add("--seconds", type=float, default=15, help="edge, streams: each run")
    add("--soak-minutes", type=float, default=30, help="soak: the agent's run")
    add("--streams", type=int, nargs="+", default=(8, 16), help="streams: the counts to try")
    add("--archive", type=int, default=100_000, help="listing: inspections stored")
    add("--database-url", help="listing: an empty PostgreSQL database, in place of SQLite")
    add("--upload-megabytes", type=int, default=2000, help="load: the large upload")
    options = parser.parse_args()
    if strange := set(options.sections) - SECTIONS.keys():
        parser.error(f"there is no section {min(strange)}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if options.data and not options.stills:
        options.stills = options.data / "defects"
    return options


def show(section, row):
    verdict = f"{row.target}: {'met' if row.met else '**MISSED**'}" if row.target else ""
    cells = (str(cell).replace("|", "\\|") for cell in (section, row.what, row.result, row.beside, verdict))
    print("|", " | ".join(cells), "|", flush=True)
    return row.met


def run_section(name, options):
    """One that fails says so in the table, and the others go on."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = folder
        try:
            rows = getattr(import_module(SECTIONS[name]), name)(options, Path(folder))
            return sum(not show(name, row) for row in rows)
        except Exception as error:
            traceback.print_exc()
            show(name, Row("The rest", (str(error) or repr(error)).splitlines()[-1], "", "It runs", False))
            return 1


def main():
    options = parse()
    # With it, each run would compile its libraries, which costs the peer more than Pipesight.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print("| Section | What | Result | Beside | Target |\n|---|---|---|---|---|", flush=True)
    missed = sum(apart(run_section, name, options) for name in options.sections or USUAL)
    print(f"\n{os.cpu_count()} cores, {options.rounds} rounds. Targets missed: {missed}.")
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()

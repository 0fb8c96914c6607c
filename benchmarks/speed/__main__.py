import argparse
import os
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks import speed
from benchmarks.speed.figures import Options

PARTS = ("desk", "questions", "transfer", "million", "browser", "process", "crowd", "models")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=speed.__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; default: all")
    parser.add_argument("--items", type=int, default=100_000, help="other sizes are a tenth of this and ten times it")
    parser.add_argument("--rounds", type=int, default=200, help="items to label")
    parser.add_argument("--device", default="cpu", help="for the models: cpu, cuda or mps")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the large projects here for the next run")
    parser.add_argument("--label-studio", nargs=2, metavar=("URL", "TOKEN"), help="a running one, with no projects")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"there is no part “{min(unknown)}”")
    with tempfile.TemporaryDirectory() as scratch:
        options = Options((given.keep or Path(scratch)).resolve(), given.items, given.rounds, given.device, {})
        options.folder.mkdir(parents=True, exist_ok=True)
        print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}\n")
        print("| Work | Measured | Target | Met |\n|---|---|---|---|")
        parts = [import_module(f"benchmarks.speed.{name}").run(options) for name in given.parts or PARTS]
        if given.label_studio:
            parts.insert(0, import_module("benchmarks.speed.label_studio").run(options, *given.label_studio))
        for rows in parts:
            for row in rows:
                print(row, flush=True)


if __name__ == "__main__":
    main()

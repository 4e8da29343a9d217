"""Runs the benchmarks one after another. It takes about half an hour, and wants an idle machine."""

import argparse
import subprocess
import sys
from pathlib import Path

SCRIPTS = {
    path.stem.removeprefix("bench_"): path for path in sorted(Path(__file__).parent.glob("bench_*.py"))
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"any of: {', '.join(SCRIPTS)} (default: all)"
    )
    parser.add_argument("--peers", metavar="FOLDER", help="also measure the peers that are installed there")
    options = parser.parse_args()
    if unknown := set(options.names) - set(SCRIPTS):
        parser.error(f"there is no benchmark {min(unknown)}")
    failed = []
    for name in options.names or sorted(SCRIPTS, key=lambda name: name != "server"):
        print(f"\n{name}", flush=True)
        flags = ["--peers", options.peers] if name == "server" and options.peers else []
        if subprocess.run([sys.executable, SCRIPTS[name], *flags]).returncode:
            failed.append(name)
    sys.exit(f"Failed or missed a target: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()

"""Runs the benchmarks one after another. That takes over an hour, and needs an idle machine."""

import argparse
import subprocess
import sys
from pathlib import Path


def find_scripts():
    """Return each benchmark's script by its name, with `server` first because it has the headline figures."""
    folder = Path(__file__).parent
    scripts = {"server": folder / "bench_server.py"}
    for path in sorted(folder.glob("bench_*.py")):
        scripts[path.stem.removeprefix("bench_")] = path
    return scripts


def main():
    """Run the chosen benchmarks, and exit with an error if any of them does."""
    scripts = find_scripts()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"any of: {', '.join(scripts)} (default: all)"
    )
    parser.add_argument("--peers", metavar="FOLDER", help="also measure the peers that are installed there")
    options = parser.parse_args()
    for name in options.names:
        if name not in scripts:
            parser.error(f"there is no benchmark {name}")

    failed = []
    for name in options.names or scripts:
        print(f"\n{name}", flush=True)
        command = [sys.executable, scripts[name]]
        if name == "server" and options.peers:
            command += ["--peers", options.peers]
        if subprocess.run(command).returncode:
            failed.append(name)
    if failed:
        sys.exit(f"Failed or missed a target: {', '.join(failed)}")


if __name__ == "__main__":
    main()

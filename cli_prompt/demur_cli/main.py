"""The entry point. It answers `demur --help` itself: importing click takes longer than starting Python."""

import sys

# heading -> command -> (module under `commands`, summary)
SECTIONS = {
    "Capture": {
        "demo": ("demo", "Try Demur on an invented morning."),
        "feature": ("feature", "Declare a feature, or show what is declared."),
        "import": ("import_", "Record decisions from a log."),
        "review": ("review", "Do the morning review."),
        "pin": ("pin", "Keep an agreed item as a case."),
        "export": ("export", "Write the cases to a file."),
    },
    "Evaluate": {
        "check": ("check", "Replay the cases, and gate on the result."),
        "audit": ("audit", "Ask whether a green case file means anything."),
        "report": ("report", "Show what the answers say about a feature."),
        "trigger": ("trigger", "Try a candidate rule on the answers held."),
        "compare": ("compare", "Compare two runs blind."),
    },
    "Operate": {
        "serve": ("serve", "Start the server."),
        "key": ("key", "Create, list and revoke keys."),
        "prune": ("prune", "Delete decisions that have expired."),
        "erase": ("erase", "Remove one person's data."),
        "backup": ("backup", "Copy the store to a file, or restore it."),
    },
}
COMMANDS = {name: module for section in SECTIONS.values() for name, (module, _) in section.items()}


def help_text() -> str:
    lines = [
        "Usage: demur [OPTIONS] COMMAND [ARGS]...",
        "",
        "  Turn the moments when a person disagrees with an LLM feature into",
        "  regression cases. Start with: demur demo",
    ]
    for heading, section in SECTIONS.items():
        lines += ["", f"{heading}:", *(f"  {name:<9}{summary}" for name, (_, summary) in section.items())]
    lines += [
        "",
        "Options:",
        "  --url URL        The store or server (DEMUR_URL; default sqlite:///demur.db).",
        "  --key KEY        The key for a server (DEMUR_KEY).",
        "  --reviewer NAME  Who is answering (DEMUR_REVIEWER; default: the login name).",
        "  --version        Show the versions of Demur, Python and SQLite.",
        "  -h, --help       Show this message, or a command's.",
    ]
    return "\n".join(lines)


def main() -> None:
    if sys.argv[1:] in ([], ["--help"], ["-h"]):
        print(help_text())
        return
    import atexit
    import gc

    # The cycle collector would walk Flask and SQLAlchemy again and again as they load, and once more at
    # exit. Parsed JSON has no cycles, so it finds next to nothing, and takes a fifth of a command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)

    from demur_cli.dispatch import run

    sys.exit(run(sys.argv[1:]))

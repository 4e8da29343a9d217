"""Importing `FILE.py:FUNCTION`. Demur and the exported adapter each have code for it, and must agree."""

import subprocess
import sys
from pathlib import Path

import pytest

from demur_cli.exporting import adapter

PROGRAMS = {
    "demur": """
import sys
from demur.replay.user_function import load_function
print(load_function(sys.argv[1])({}))
""",
    "adapter": f"""
import pathlib, runpy, sys
print(runpy.run_path({adapter.__file__!r})["Feature"](sys.argv[1], root=pathlib.Path())({{}}))
""",
}
RULES = "RULE = 'found'"
JUDGE = "\ndef judge(input): return RULE"

# In each layout, the first file has the function.
LAYOUTS = {
    "a package": {
        "shop/app.py": "from .rules import RULE" + JUDGE,
        "shop/rules.py": RULES,
        "shop/__init__.py": "",
    },
    "no __init__.py": {"shop/api/app.py": "from ..rules import RULE" + JUDGE, "shop/rules.py": RULES},
    "a nested package under src": {
        "src/shop/api/app.py": "from ..rules import RULE\nimport shop.rules" + JUDGE,
        "src/shop/rules.py": RULES,
        "src/shop/__init__.py": "",
        "src/shop/api/__init__.py": "",
    },
    "a file named as its folder": {"app/app.py": "from .rules import RULE" + JUDGE, "app/rules.py": RULES},
    "the package's own file": {"shop/__init__.py": "from .rules import RULE" + JUDGE, "shop/rules.py": RULES},
    "an import inside the function": {
        "shop/app.py": "def judge(input):\n    from . import rules\n    return rules.RULE",
        "shop/rules.py": RULES,
    },
    "a script, whose package is not imported": {
        "shop/app.py": "from rules import RULE" + JUDGE,
        "shop/rules.py": RULES,
        "shop/__init__.py": "raise SystemExit('starts the server')",
    },
}


@pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS)
@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_a_file_finds_its_neighbours(layout, program):
    for name, source in layout.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(source)
    spec = f"{next(iter(layout))}:judge"
    assert subprocess.check_output([sys.executable, "-P", "-c", program, spec], text=True) == "found\n"

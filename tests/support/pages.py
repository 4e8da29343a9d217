"""What the manual's pages and the reports' pages must do."""

import os
import re
import subprocess
from pathlib import Path

from support.browser import axe_violations, chromium
from support.command import DEMUR
from support.shared import ROOT

MARKUP = '</pre></title></style>"><img src=x onerror=alert(1)><script>alert(1)</script>{{ 7 * 7 }}'

# Lists the text that is cut off at the side of a table or a chart, or printed over other text.
_UNREADABLE_TEXT = """() => {
  const selector = "tbody td, svg text, .rows > :not(svg, div), .axis > *, .dates > *";
  const labels = [...document.querySelectorAll(selector)]
    .filter((label) => label.textContent.trim())
    .map((label) => {
      const range = document.createRange();
      range.selectNodeContents(label);
      const frame = label.closest(".scroll, figure").getBoundingClientRect();
      return { text: label.textContent, box: range.getBoundingClientRect(), frame };
    });
  const overlap = (a, b) =>
    a.left + 1 < b.right && b.left + 1 < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom;
  return labels
    .filter(({ box, frame }) => box.left < frame.left - 1 || box.right > frame.right + 1
      || labels.some((other) => other.box !== box && overlap(box, other.box)))
    .map(({ text }) => text);
}"""


def run_manual(name, script):
    """Save a page's Python as `script`, run its shell blocks, and require each line of its text blocks."""
    page = (ROOT / "docs" / name).read_text(encoding="utf-8")
    python, shell, text = (
        re.findall(rf"```{kind}\n(.*?)```", page, re.DOTALL) for kind in ("python", "sh", "text")
    )
    Path(script).write_text("".join(python), encoding="utf-8")
    path = f"{Path(DEMUR).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-ec", "".join(shell)], capture_output=True, encoding="utf-8", env={**os.environ, "PATH": path}
    )
    assert done.returncode == 0, done.stdout + done.stderr
    printed = " ".join(done.stdout.split())
    assert text
    for line in "".join(text).splitlines():
        assert " ".join(line.split()) in printed, done.stdout


def opened(path, read):
    """`read(page)` for a page that must fetch nothing, fit a phone and pass axe, light and dark."""
    with chromium() as browser:
        page = browser.new_page()
        events = []
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.goto(url := Path(path).resolve().as_uri())
        page.evaluate("document.querySelectorAll('details').forEach((details) => (details.open = true))")
        assert events == [url] and page.locator("script, img, link, a").count() == 0
        for scheme, width in (("dark", 320), ("light", 1100)):
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") == width
            assert page.evaluate(_UNREADABLE_TEXT) == []
            assert axe_violations(page) == []
        return read(page)

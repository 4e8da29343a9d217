"""Remakes docs/images/review.png from the demo, running in a real pseudo-terminal.

cd tests && python -m cli.review_ui.picture
"""

from html import escape

from cli.review_ui.scene import QUESTION, done, go_to
from support.browser import chromium
from support.shared import ROOT
from support.terminal import Terminal

NAMES = ("back", "default", "cyan", "green", "magenta", "red")
THEMES = {
    "dark": ("#15181e", "#dde1e8", "#5cc8d7", "#7fcf8a", "#d99bf0", "#f58282"),
    "light": ("#ffffff", "#20242b", "#0b7f91", "#1d7f37", "#9a35b5", "#c62f2f"),
}


def as_html(terminal, theme="dark"):
    """Draw the terminal's screen as HTML, cell by cell."""
    colours = dict(zip(NAMES, THEMES[theme], strict=True))
    rows = []
    for y in range(terminal.screen.lines):
        row = [terminal.screen.buffer[y][x] for x in range(terminal.screen.columns)]
        rows.append("<div>" + "".join(_cell(cell, colours) for cell in row) + "</div>")
    style = f"background:{colours['back']};font:15px/20px 'JetBrains Mono',monospace;padding:14px 8px"
    return f'<pre style="{style};width:max-content;margin:0;border-radius:8px">{"".join(rows)}</pre>'


def _cell(cell, colours):
    colour = colours[cell.fg]
    if cell.blink:  # which is how support.terminal keeps faint text
        colour = f"color-mix(in srgb,{colour} 60%,{colours['back']})"
    style = f"color:{colour}"
    if cell.reverse:
        style = f"color:{colours['back']};background:{colour}"
    if cell.bold:
        style += ";font-weight:700"
    return f'<span style="display:inline-block;width:9px;{style}">{escape(cell.data)}</span>'


def photograph(html, path, scale=1):
    with chromium() as browser:
        page = browser.new_page(device_scale_factor=scale)
        page.set_content(f'<main style="width:max-content">{html}</main>')
        page.locator("main").screenshot(path=path, omit_background=True)


def main():
    with Terminal("demo", size=(84, 34)) as terminal:
        terminal.wait_for(done(0))
        terminal.press("a", until=done(1))
        terminal.press("x", until=QUESTION)
        terminal.press("3", until=done(2))
        terminal.press("a", until=done(3))
        terminal.press("enter", until="Deferred")
        go_to(terminal, "so done with")
        terminal.press("x", until=QUESTION)
        html = as_html(terminal)
        terminal.press("q")
        terminal.wait_for_exit()
    photograph(html, ROOT / "docs/images/review.png", scale=1.25)


if __name__ == "__main__":
    main()

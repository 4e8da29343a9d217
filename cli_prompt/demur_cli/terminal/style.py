"""The styles that screens may use.

They take the terminal's own foreground and palette and never set a background, so they suit light and dark
themes alike. Yellow and blue are left out, since each is unreadable on one of the two. Colour only ever
repeats what a word or a mark says, so nothing is lost under NO_COLOR.
"""

PLAIN = ""
STRONG = "bold"
QUIET = "dim"
ACCENT = "ansicyan"
KEY = "ansicyan bold"
GOOD = "ansigreen"
DIFFERS = "ansimagenta"
ALERT = "ansired bold"
SELECTED = "reverse"

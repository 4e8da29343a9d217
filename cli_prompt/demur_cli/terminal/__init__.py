"""What every Demur screen shares.

A screen subclasses `screen.Screen`. Its `draw` returns lines of (style, text) pairs, built with `text`,
`bars`, `pane` and `field`. Its `press` takes each key that `paste_guard` has let through. `screen.run` shows
it. Call `check.require_terminal` first.
"""

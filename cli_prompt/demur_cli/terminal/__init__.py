"""What every Demur screen shares.

A screen subclasses `screen.Screen`. Its `draw` returns lines of (style, text) pairs, built with `text` and
`widgets`. Its `press` takes each key that `paste_guard` has let through. `screen.run` shows it.
"""

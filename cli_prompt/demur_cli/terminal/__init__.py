"""What every Demur screen shares.

A screen subclasses `screen.Screen`: `draw(width, height)` returns lines of (style, text) pairs, built with
`text`, `bars`, `pane` and `field`, and `press(key)` takes each key that `guard` has let through.
`screen.run` shows it. Call `check.require_terminal` first: it imports nothing heavy.
"""

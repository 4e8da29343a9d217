"""`demur.watch`: recording the calls of an ordinary function, and replaying them.

`decorator` puts the parts together. `arguments` turns a call into an input and back, `declaring` turns the
return annotation into a feature, and `results` turns each result into an output. `calls` and `streams` follow
a call to its end, and hand it to the client's sender.
"""

from demur.watching.decorator import watch
from demur.watching.recording_block import recording
from demur.watching.wrapper import Watched

__all__ = ["Watched", "recording", "watch"]

"""`demur try`: replaying stored traffic through a changed function, to see what it fixes and breaks."""

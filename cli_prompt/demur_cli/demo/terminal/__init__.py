"""`demur demo`: an invented morning, its review, and the cases that it gives."""

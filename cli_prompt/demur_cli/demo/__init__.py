"""`demur demo`: invented examples to try Demur on, in the terminal and in the browser."""

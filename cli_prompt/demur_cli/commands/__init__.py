"""One module for each command. Each defines `command`; `main.COMMANDS` lists them."""

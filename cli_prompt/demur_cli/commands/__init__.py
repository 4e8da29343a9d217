"""One module for each command. Each defines `command`, and has a line in `dispatch.SECTIONS`."""

"""One module per command, named after it, with a function `command` and the help `PANEL` that it is listed in."""

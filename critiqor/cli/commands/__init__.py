"""One module for each command, named after it and holding a Click `command`."""

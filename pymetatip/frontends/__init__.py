"""The command line, and the host that R calls."""

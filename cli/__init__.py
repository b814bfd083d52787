"""The `textdet` command. Each module parses, calls `pytextdet` and prints.

Heavy imports sit inside the commands, so that `--help` stays fast.
"""

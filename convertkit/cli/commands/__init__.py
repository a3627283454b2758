"""One module a command: a docstring for its help, `add_arguments(parser, registry)`, and `run`.

`--help` imports them all, so each imports the heavy parts inside `run`.
"""

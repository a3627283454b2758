"""Show a file in the browser.

FILE is anything that convertkit reads. It is served on loopback until Ctrl-C, and nothing else is.
It takes the edits of a conversion. From another machine, forward the port:
ssh -L PORT:127.0.0.1:PORT HOST
"""

import argparse

from convertkit.cli import arguments as flags
from convertkit.cli import display
from convertkit.cli.progress import showing_progress
from convertkit.plugin.registry import Registry


def add_arguments(parser: argparse.ArgumentParser, registry: Registry) -> None:
    add = parser.add_argument
    add("file", metavar="FILE")
    add("--port", type=int, default=0, metavar="N", help="where to listen (default: a free port)")
    add("--no-open", action="store_true", help="print the address, and start no browser")
    add("--frame", type=int, metavar="N", help="show one frame of a sequence, from 0")
    add("--sh-degree", type=int, metavar="N", help="show SH up to this degree")
    flags.add_input_flags(parser)
    flags.add_edits(parser, registry)
    flags.add_options(parser, registry)


def run(arguments: argparse.Namespace) -> int:
    import threading
    import webbrowser

    from convertkit.api.viewing import view

    with showing_progress(quiet=False) as progress:
        viewing = view(
            arguments.file,
            arguments.source_format,
            port=arguments.port,
            frame=arguments.frame,
            edits=arguments.edits,
            sh_degree=arguments.sh_degree,
            limits=flags.limits(arguments),
            progress=progress,
            **flags.given_options(arguments),
        )
    with viewing:
        display.print_warnings(viewing.report, losses_too=True)
        print(viewing.url, flush=True)
        if not arguments.no_open:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[viewing.url], daemon=True).start()
        viewing.wait()
    return 0

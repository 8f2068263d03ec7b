"""The ``rag-hier`` command: arguments in, files out.

Each subcommand is a module with a function ``run``. It is imported only once the arguments are
parsed, so that ``--help`` and mistakes answer at once.
"""

import importlib
from collections.abc import Sequence

from rag_hier.cli._parser import make_parser
from rag_hier.cli._report import complain, own_voice

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command. The status is 0 on success, 1 on failure, and 130 if interrupted."""
    args = make_parser().parse_args(argv)
    try:
        with own_voice(args):
            return importlib.import_module(f"rag_hier.cli._{args.command}").run(args) or 0
    except KeyboardInterrupt:
        complain("interrupted; no output is left half written")
        return 130
    except Exception as error:
        if args.debug:
            raise
        complain(error)
        return 1

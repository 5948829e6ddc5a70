"""The command line. Nothing heavy is imported until a command runs."""

import sys
import warnings
from collections.abc import Sequence

from photopsia.cli.parser import build_parser
from photopsia.cli.streams import forgiving_streams
from photopsia.common.errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command. The exit status is 2 for a user's mistake, and 1 if some designs failed."""
    with forgiving_streams():
        return _run(arguments)


def _run(arguments: Sequence[str] | None) -> int:
    try:
        options = vars(build_parser().parse_args(arguments))
        from photopsia.cli import commands

        with warnings.catch_warnings():
            # Pillow warns of large photos and odd metadata, which have messages of their own.
            warnings.filterwarnings("ignore", module="PIL")
            return commands.run(**options)
    except InputError as error:
        print(f"photopsia: {error}", file=sys.stderr)
        return 2
    except MemoryError:
        print("photopsia: Out of memory. Lower size_deg or --jobs.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("photopsia: Interrupted.", file=sys.stderr)
        return 130

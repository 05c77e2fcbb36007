"""The command `simdgym-agent`: its flags, its messages and its exit status."""

import argparse
import signal
import sys

from simdgym._errors import BadInputError, Error
from simdgym._extras import missing_extra
from simdgym.cli import _advice_commands, _mcp_command, _training_commands
from simdgym.client._private_server import EXIT_BAD_INPUT


def _parse(words: list[str]) -> argparse.Namespace:
    """Its `run` takes it and does the work."""
    parser = argparse.ArgumentParser("simdgym-agent", description="Trains and applies agents.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    _advice_commands.add_commands(commands)
    _training_commands.add_commands(commands)
    _mcp_command.add_commands(commands)
    end = words.index("--") if words[:1] == ["suggest"] and "--" in words else len(words)
    return parser.parse_args(words[:end], argparse.Namespace(clang_flags=words[end + 1 :]))


def main() -> int:
    """Runs `simdgym-agent` with the words of `sys.argv`.

    Returns:
        The exit status: 0, 2 for bad input, 130 after Ctrl-C, and 1 for any other failure.
    """
    try:
        flags = _parse(sys.argv[1:])
        flags.run(flags)
    except (Error, ModuleNotFoundError, OSError) as error:
        reason = missing_extra(error, "agents") if isinstance(error, ModuleNotFoundError) else error
        print(f"simdgym-agent: {reason}", file=sys.stderr)
        return EXIT_BAD_INPUT if isinstance(error, BadInputError) else 1
    except KeyboardInterrupt:
        print(
            "\nsimdgym-agent: interrupted; the same command resumes from any checkpoint or sweep",
            file=sys.stderr,
        )
        return 128 + signal.SIGINT
    return 0

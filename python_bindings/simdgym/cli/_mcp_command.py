"""The command `simdgym-agent mcp`."""

import argparse
from pathlib import Path

from simdgym._errors import Error
from simdgym._extras import import_extra


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    text = "serve a coding agent over MCP, on standard input and output"
    command = commands.add_parser(
        "mcp", help=text, description=f"{text}. It reads only under the current folder."
    )
    command.set_defaults(run=_serve)
    command.add_argument("--server", help="the server's address (default: start a private server)")
    command.add_argument("--store", help="the private server's folder (~/.cache/simdgym)")


def _serve(flags: argparse.Namespace) -> None:
    try:
        import_extra("mcp", "mcp")
    except ModuleNotFoundError as error:
        raise Error(str(error)) from None
    from simdgym.rewrites._mcp import serve

    serve(Path.cwd().resolve(), flags.server, flags.store)

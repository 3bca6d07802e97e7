"""The command line. Each command imports what it needs, so that --help answers at once."""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from knockbench.cli import audit, own_data, stress, studies, validate
from knockbench.errors import InputError


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print("knockbench", version("knockbench"))
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. The exit status is 1 after failures, 2 for bad input and 130 after Ctrl-C."""
    if argv is None:  # the process is ours; collecting the libraries' objects would take a fifth of its start
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    parser = _Parser(prog="knockbench", description="Benchmark and run variable selection under FDR control.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    parser.set_defaults(func=None, takes_keys=True)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    studies.add_commands(commands)
    own_data.add_commands(commands)
    validate.add_commands(commands)
    audit.add_commands(commands)
    stress.add_commands(commands)

    args, others = parser.parse_known_args(argv)
    _put_keys_back(args, others)
    if args.func is None and not others:
        parser.print_help()
        return 0
    for word in others:
        if not _is_override(word) or not args.takes_keys or args.func is None:
            parser.error(f"unexpected argument {word!r}")
    args.overrides = others
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return args.func(args)
    except BrokenPipeError:  # as in `knockbench list | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (InputError, OSError) as error:
        print(f"knockbench: {' '.join(str(error).splitlines())}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        print("knockbench: interrupted", file=sys.stderr)
        return 130


def _is_override(word: str) -> bool:
    return not word.startswith("-") and ("=" in word or (word.startswith("~") and "/" not in word))


def _put_keys_back(args: argparse.Namespace, others: list[str]) -> None:
    """If a key=value word came first and was taken for the study or the table, exchange the two."""
    plain = [word for word in others if not (_is_override(word) or word.startswith("-"))]
    for name in ("study", "table", "method"):
        taken = str(getattr(args, name, ""))
        if plain and _is_override(taken) and not os.path.exists(taken):
            setattr(args, name, plain[0])
            others.remove(plain[0])
            others.insert(0, taken)

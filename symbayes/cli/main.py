"""The `symbayes` command. Each subcommand is `command` in the module of its name."""

import gc
import io
import sys
from importlib import import_module

import click

from symbayes.messages import InputError

COMMANDS = ("new", "solve", "ask", "prove", "report", "check", "verify", "export", "grade", "variants", "serve")
BAD_INPUT = 2
INTERRUPTED = 130


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"symbayes.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except InputError as error:
            click.echo(error.text(ctx.meta.get("language", "en")), err=True)
            ctx.exit(BAD_INPUT)
        except BrokenPipeError:  # click ends quietly on it
            raise
        except OSError as error:  # such as a full disk, or a name that is too long
            click.echo(
                ": ".join(filter(None, (error.filename and str(error.filename), error.strerror))) or error, err=True
            )
            ctx.exit(BAD_INPUT)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="symbayes")
def symbayes() -> None:
    """Machine-checked Bayes decision theory.

    Exit status 0 means done or correct, 1 not correct or not proved, and 2 bad input.
    """


def main() -> None:
    # Greek letters and Chinese names must survive a pipe or a console in any locale.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Importing SymPy makes many objects and no garbage, so frequent collections, and one at exit, only cost time.
    gc.set_threshold(100_000)
    try:
        symbayes(prog_name="symbayes")
    finally:
        gc.freeze()

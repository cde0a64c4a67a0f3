"""The `quakeshade` command. Its subcommands import their heavy libraries only when they run."""

import functools
import importlib
import logging
import os
import pkgutil
import sys
from contextlib import AbstractContextManager, nullcontext

import click

from feeds.errors import QuakeshadeError
from monitor import GET_OPENGL
from monitor.cli import commands
from monitor.operating_system import has_display, prepare_output

_WITH_WINDOWS = ("demo", "live", "replay")


@functools.cache
def _command(module: str) -> click.Command:
    from monitor.cli.options import debug_option

    return debug_option(importlib.import_module(f"{commands.__name__}.{module}").command)


def _build(first: list[str]) -> click.Group:
    """Make the group. If the first argument names a command, no other is loaded."""
    group = click.Group(
        "quakeshade",
        help="A control-room display for earthquakes.",
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    modules = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [one for one in modules if one.rstrip("_") in first] or modules:
        command = _command(name)
        # The list of commands would otherwise cut the first sentence short.
        command.short_help = command.get_short_help_str(limit=200)
        group.add_command(command)
    return click.version_option(package_name="quakeshade")(group)


def _standby(given: list[str]) -> AbstractContextManager[object]:
    """Start the ingest process of a command that opens a window, before that command is even loaded."""
    if given and given[0] in _WITH_WINDOWS and has_display():
        from monitor.ingest.standby import Standby

        return Standby()
    return nullcontext()


def _fail(text: str, status: int) -> int:
    click.echo(f"quakeshade: {' '.join(text.split())}", err=True)
    return status


def main(arguments: list[str] | None = None) -> int:
    """Run a command and return its exit status: 0 done, 1 failed, 2 wrong usage."""
    given = sys.argv[1:] if arguments is None else arguments
    prepare_output()
    # Our matrices are small, and idle BLAS threads spin on the cores that drawing needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    logging.basicConfig(format="quakeshade: %(message)s", handlers=[logging.StreamHandler()], force=True)
    for package in ("feeds", "monitor"):
        logging.getLogger(package).setLevel(logging.INFO)
    try:
        with _standby(given) as standby:
            # Where click reads the arguments itself, it expands wildcards on Windows, whose shells do not.
            return _build(given[:1]).main(arguments, "quakeshade", standalone_mode=False, obj=standby) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.ClickException as error:
        return _fail(error.format_message(), error.exit_code)
    except click.Abort:
        return _fail("interrupted", 1)
    except Exception as error:
        if "--debug" in given:
            raise
        if isinstance(error, QuakeshadeError):
            return _fail(str(error), 1)
        # The panels' library is linked against X11, which comes with Mesa.
        if isinstance(error, ImportError) and "libX" in str(error):
            return _fail(f"OpenGL 3.3 is not available ({error}); {GET_OPENGL}", 1)
        if isinstance(error, OSError) and error.filename:
            return _fail(f"{error.filename}: {error.strerror}; check the path and its permissions", 1)
        return _fail(f"unexpected {type(error).__name__}: {error}; run again with --debug for the details", 1)

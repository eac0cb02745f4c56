"""Bending mrjob's option parser to our commands: its hundred options stay, but out of the way."""

import re
from argparse import SUPPRESS, Action, ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from inspect import cleandoc

from mrclassify.errors import UserError
from mrclassify.options import whole

RUNNER_NAMES = ("local", "inline", "hadoop", "emr")


def adapt_parser(parser: ArgumentParser, command: str, arguments: str, writes_parts: bool) -> list[Action]:
    """Replace some of mrjob's options with ours. Returns those that remain mrjob's."""
    theirs = list(parser._actions)
    parser.prog, parser.usage = command, f"%(prog)s {arguments} [options]"
    parser.allow_abbrev = False
    parser._negative_number_matcher = re.compile(r"-\.?\d")  # so that `--missing -999,-1` has its value
    parser.formatter_class = RawDescriptionHelpFormatter
    parser.conflict_handler = "resolve"
    add = parser.add_argument_group("running").add_argument
    for switch in ("--output-dir", "--no-output", "--cat-output", "--no-cat-output", "--step-output-dir"):
        add(switch, type=_refused, nargs="?", const="", dest="refused", help=SUPPRESS)
    parser.set_defaults(output_dir=None, step_output_dir=None, cat_output=None)

    folder = "; PATH/ is a new folder of part files" * writes_parts
    add("-o", "--output", metavar="PATH", help=f"write to this file, which is replaced only on success{folder}")
    add("-r", "--runner", choices=RUNNER_NAMES, default="local", help="where to run (default: local)")
    add("--num-cores", type=whole, metavar="N", help="local workers (default: one a core)")
    add("--stock", action="store_true", help="with -r local, use mrjob's own slower runner")
    add("-c", "--conf-path", action="append", dest="conf_paths", metavar="FILE", help="an mrjob.conf")
    add("-q", "--quiet", action="store_true", help="print only warnings and errors")
    add("-v", "--verbose", action="store_true", help="print mrjob's log; with --help, list its other options")
    return theirs


def mend_habits(options: Namespace) -> None:
    """Take what people type by habit as they mean it, or say why not."""
    if options.output == "-":
        options.output = None
    if options.label and not getattr(options, "target", True):
        raise UserError(f"--label is mrjob's name for a job; for the column of classes, give --target {options.label}")
    for name in ("queries", "test"):
        if len(files := getattr(options, name, None) or []) > 1 and not options.args:
            if len(files) > 2:
                raise UserError(f"name the training table before --{name}, which takes all the files after it")
            options.args = [files.pop()]


def help_text(parser: ArgumentParser, description: str, theirs: list[Action], verbose: bool) -> str:
    parser.description = cleandoc(description)
    parser._action_groups.sort(key=lambda group: group.title == "running")
    if not verbose:
        for action in theirs:
            action.help = SUPPRESS
    return parser.format_help()


def _refused(_: str) -> None:
    raise ArgumentTypeError("use -o FILE, or -o FOLDER/ for part files")

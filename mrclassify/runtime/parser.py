"""Adapting mrjob's option parser to our commands, and to the keywords of their Python functions."""

import re
from argparse import SUPPRESS, Action, ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from collections.abc import Mapping
from difflib import get_close_matches
from inspect import cleandoc
from typing import Any

from mrjob.conf import combine_paths
from mrjob.options import _RUNNER_OPTS, _KeyValueAction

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

    file = "write to this file, which is replaced only on success" + "; PATH/ is a new folder of parts" * writes_parts
    output = "the new folder, ending in /" if arguments.endswith("-o FOLDER/") else file
    add("-o", "--output", metavar="PATH", help=output)
    add("-r", "--runner", choices=RUNNER_NAMES, default="local", help="where to run (default: local)")
    add("--num-cores", type=whole, metavar="N", help="local workers (default: one a core)")
    add("--stock", action="store_true", help="with -r local, use mrjob's own slower runner")
    add("-c", "--conf-path", action="append", dest="conf_paths", metavar="FILE", help="an mrjob.conf")
    add("-q", "--quiet", action="store_true", help="print only warnings and errors")
    add("-v", "--verbose", action="store_true", help="print mrjob's log; with --help, list its other options")
    return theirs


def fix_habits(options: Namespace) -> None:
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


def parse_keywords(
    parser: ArgumentParser, theirs: list[Action], inputs: list[str], keywords: Mapping[str, Any]
) -> Namespace:
    """Parse a function's keywords as the options of the same names, so that they are checked in the same way."""
    actions = [action for action in parser._actions if action not in theirs or action.dest in _RUNNER_OPTS]
    by_name = {action.dest: action for action in reversed(actions) if action.option_strings}
    by_name |= {switch.lstrip("-").replace("-", "_"): action for action in actions for switch in action.option_strings}
    arguments, unparsed = list(inputs), {}
    for name, value in keywords.items():
        if not (action := by_name.get(name)):
            guess = "".join(f"; did you mean {match}?" for match in get_close_matches(name, by_name, 1))
            raise UserError(f"there is no keyword {name!r}{guess}")
        if isinstance(action, _KeyValueAction) and isinstance(value, list):
            raise UserError(f"{name} takes a dict, not a list")
        if isinstance(value, dict | list) and _RUNNER_OPTS.get(action.dest, {}).get("combiner") is combine_paths:
            raise UserError(f"{name} takes one value, not {value!r}")
        if isinstance(value, dict | list) and (action in theirs or (name, value) == ("conf_paths", [])):
            unparsed[action.dest] = value  # as mrjob.conf would give it
        elif value is not None:
            arguments += _arguments(name, value, action, actions)
    try:
        options = parser.parse_intermixed_args(arguments)
    except ValueError as error:
        raise UserError(str(error)) from error
    vars(options).update(unparsed)
    fix_habits(options)
    return options


def _arguments(name: str, value: Any, action: Action, actions: list[Action]) -> list[str]:
    switch = action.option_strings[-1]
    if action.nargs == 0:
        if not isinstance(value, bool):
            raise UserError(f"{name} must be True or False, not {value!r}")
        opposites = [other for other in actions if other.dest == action.dest and other.const != action.const]
        return [switch] if value else [other.option_strings[-1] for other in opposites[:1]]
    if isinstance(value, dict) and action.dest == "class_weights":
        items = [f"{label}={weight}" for label, weight in value.items()]
        return _arguments(name, items, action, actions) if items else []
    if isinstance(value, dict) or (isinstance(value, bool) and action.metavar != "LABEL"):
        raise UserError(f"{name} cannot be {value!r}")
    if not isinstance(value, list):
        return [f"{switch}={value}"]
    if action.nargs == "+" or action.dest == "conf_paths":
        return [f"{switch}={item}" for item in value]
    if action.type is None:
        raise UserError(f"{name} takes one value, not {value!r}")
    items = ['"{}"'.format(item.replace('"', '""')) if re.search('[",]', item) else item for item in map(str, value)]
    return [f"{switch}={','.join(items)}"]


def help_text(parser: ArgumentParser, description: str, theirs: list[Action], verbose: bool) -> str:
    parser.description = cleandoc(description)
    parser._action_groups.sort(key=lambda group: group.title == "running")
    if not verbose:
        for action in theirs:
            action.help = SUPPRESS
    return parser.format_help()


def _refused(_: str) -> None:
    raise ArgumentTypeError("use -o FILE, or -o FOLDER/ for part files")

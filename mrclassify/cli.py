"""`mrclassify COMMAND`: finds the job, and imports no other."""

import os
import sys
from difflib import get_close_matches

from mrclassify import __version__
from mrclassify.errors import UserError
from mrclassify.process import import_quickly
from mrclassify.report.terminal import exit_on_fault

COMMANDS = {
    "nb-train": ("nb_train", "NBTrain", "train a Naive Bayes model"),
    "nb-predict": ("nb_predict", "NBPredict", "score rows with a model"),
    "nb-evaluate": ("nb_evaluate", "NBEvaluate", "measure Naive Bayes, and choose alpha"),
    "nb-show": ("nb_show", "NBShow", "print a model's tables"),
    "knn-train": ("knn_train", "KNNTrain", "store a table for k-NN to search"),
    "knn-predict": ("knn_predict", "KNNPredict", "score rows by their nearest neighbours"),
    "knn-evaluate": ("knn_evaluate", "KNNEvaluate", "measure k-NN, and choose k"),
    "inspect": ("inspect_table", "Inspect", "show how a table will be read"),
}

HELP = f"""usage: mrclassify COMMAND ... [-r local|hadoop|emr]

Naive Bayes and exact k-nearest neighbours for big labelled tables.

commands:
{os.linesep.join(f"  {command:14}{summary}" for command, (*_, summary) in COMMANDS.items())}

`mrclassify COMMAND --help` lists a command's options."""


def main() -> None:
    with exit_on_fault():
        command, *arguments = sys.argv[1:] or ["--help"]
        if command in ("-h", "--help", "help", "--version"):
            print(f"mrclassify {__version__}" if command == "--version" else HELP)
            return
        if command not in COMMANDS:
            guess = "".join(f"did you mean {match}? " for match in get_close_matches(command, COMMANDS, 1))
            raise UserError(f"there is no command {command!r}; {guess}--help lists them")
        module, name, _ = COMMANDS[command]
        getattr(import_quickly(f"mrclassify.jobs.{module}"), name).run(arguments)

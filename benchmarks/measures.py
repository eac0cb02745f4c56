"""What AUC, average precision, log loss and the table of thresholds add to an evaluation's time.

The other side is the same command, changed only so that its judges count confusions and nothing else. Both sides
run the checks on flattering figures.
"""

import json
import shlex
import sys

from benchmarks.stopwatch import costs, print_row, run_chosen

HEADINGS = ("Work", "Seconds", "MB", "Seconds without the measures", "MB", "Added", "Target")
NB_ROWS, KNN_ROWS = 5_000_000, 1_000_000
CLASSES = (2, 26)
WITH, WITHOUT = "--with", "--without"


def nb_categorical(repeats: int) -> None:
    _compare("nb-evaluate", NB_ROWS, repeats, categorical=20)


def nb_numeric(repeats: int) -> None:
    _compare("nb-evaluate", NB_ROWS, repeats, numeric=20)


def knn_uniform(repeats: int) -> None:
    """With few columns the search is quick, so the votes for 25 values of k weigh most."""
    _compare("knn-evaluate", KNN_ROWS, repeats, numeric=4)


def knn_by_distance(repeats: int) -> None:
    """Nearly all these scores differ."""
    _compare("knn-evaluate --weights distance", KNN_ROWS, repeats, numeric=4)


def _compare(command: str, rows: int, repeats: int, **columns: int) -> None:
    from benchmarks import files  # here, as the timed processes must not wait for pandas

    for classes in CLASSES:
        table = files.generated(rows, classes=classes, **columns)
        outputs = {side: files.FOLDER / f"measures{side}.json" for side in (WITH, WITHOUT)}
        lines = [[side, *shlex.split(command), str(table), "-q", "-o", str(path)] for side, path in outputs.items()]
        own, bare = costs([[sys.executable, "-m", "benchmarks.measures", *line] for line in lines], repeats)
        full, counted = (json.loads(path.read_text())["best"] for path in outputs.values())
        assert full["confusion"] == counted["confusion"] and full["log_loss"] > counted["log_loss"] == 0
        shape = " + ".join(f"{count} {kind}" for kind, count in columns.items())
        figures = (text for cost in (own, bare) for text in (f"{cost.seconds:.2f}", f"{cost.megabytes:.0f}"))
        added = f"{own.seconds / bare.seconds - 1:.0%}"
        print_row(f"`{command}`, {rows // 10**6}M x {shape}, {classes} classes", *figures, added, "at most 20%")


def _count_confusions_alone() -> None:
    """The workers are forked, so they inherit this change."""
    from mrclassify.evaluation.judge import Judge
    from mrclassify.evaluation.judged import Outcome
    from mrclassify.evaluation.ranking import Ranking
    from mrclassify.evaluation.scores import Scorecard

    def outcome(judge: Judge, winners: object, *scores: object) -> Outcome:
        return Outcome(judge.confusion(winners), 0, nothing)

    nothing = Ranking.merge([])
    Judge.of_scores = Judge.of_votes = outcome
    Scorecard.auc = Scorecard.average_precision = 0.0


if __name__ == "__main__":
    if sys.argv[1:2] in ([WITH], [WITHOUT]):
        from mrclassify.cli import COMMANDS, main
        from mrclassify.process import import_quickly

        import_quickly(f"mrclassify.jobs.{COMMANDS[sys.argv[2]][0]}")  # as main would, and before any change
        if sys.argv.pop(1) == WITHOUT:
            _count_confusions_alone()
        main()
    else:
        run_chosen(__doc__, HEADINGS, [nb_categorical, nb_numeric, knn_uniform, knn_by_distance], repeats=2)

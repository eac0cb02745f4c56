"""What the two evaluating commands share: the choice of test rows, and the report."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import ceil, isnan
from typing import Any, Literal

from mrclassify import options
from mrclassify.class_weights import ClassWeights
from mrclassify.decision import Decision
from mrclassify.errors import LowAccuracyError, UserError
from mrclassify.evaluation.copies import Fingerprints
from mrclassify.evaluation.judged import JUDGED
from mrclassify.evaluation.measures import MEASURES
from mrclassify.evaluation.scores import TEST_TABLE, Evaluation
from mrclassify.jobs.deal import Deal, DealGroups
from mrclassify.mappers.audit import Audit, audit
from mrclassify.options import option
from mrclassify.report.evaluation import evaluation_text
from mrclassify.report.flattery import flattery
from mrclassify.report.plot import check_plot, plot
from mrclassify.report.tuning import Chosen, chosen_text
from mrclassify.runtime.command import Command
from mrclassify.runtime.local.splits import weight
from mrclassify.runtime.stage import Held, Result, Stage
from mrclassify.summaries.magnitudes import Magnitudes
from mrclassify.summaries.merging import merge_all
from mrclassify.table.infer.stored import with_evidence
from mrclassify.table.planning import check_ids, plan_scoring, plan_training
from mrclassify.table.positive import class_weights_for, decision_for
from mrclassify.table.ranges import far_outside
from mrclassify.table.read_plan import ReadPlan
from mrclassify.table.schema import Schema
from mrclassify.wording import quoted

BUCKET_BYTES = 32 << 20  # of text; a reducer holds one bucket's rows
LABELS_SHOWN = 5
MOST_LOSS = 100


def _bound(text: str) -> str:
    """Check the value of --fail-under. It stays as typed, so that messages can quote it."""
    options.number(text, most=MOST_LOSS)
    return text


def _measure(text: str) -> str:
    """Accept a measure's JSON key, such as macro_f1, in place of its option's spelling."""
    return text.lower().replace("_", "-")


EVALUATING = (
    option("--test", action="extend", nargs="+", metavar="ROWS", help="judge on this labelled table"),
    options.FOLDS,
    option("--group", metavar="COL", help="keep rows that share this column's value in one fold"),
    *options.DECIDING,
    option(
        "--by",
        type=_measure,
        choices=MEASURES,
        default="accuracy",
        metavar="MEASURE",
        help=f"what picks the best setting: {', '.join(MEASURES)} (default: accuracy)",
    ),
    option("--json", action="store_true", help="print the results as JSON"),
    option("--plot", metavar="FILE", help="draw the results as .png, .svg or .pdf"),
    option("--fail-under", type=_bound, metavar="VALUE", help="exit with 1 if the best result by --by is worse"),
    options.TABLE,
)


class Evaluating(Command):
    FORMATS = ("text", "json", "jsonl")

    # The training table's, once it has been read.
    schema: Schema
    classes: Mapping[str, float]
    class_weights: ClassWeights | None
    audit: Audit
    decision: Decision

    method: str
    judged_weights: Magnitudes | None
    tuned: Sequence[Chosen] = ()  # what --tune chose, for each fold
    remark = ""  # on the best setting

    @property
    def formats(self) -> Sequence[str]:
        return ("json", "jsonl") if self.options.json else self.FORMATS  # the JSON is one line, so it is JSON Lines too

    def plan_training(self) -> ReadPlan:
        """Check the options, then plan the table."""
        given = {"--test": self.options.test, "--leave-one-out": getattr(self.options, "leave_one_out", False)}
        given["--group" if self.options.group else "--folds"] = self.options.group or self.options.folds
        if len(clash := [switch for switch, value in given.items() if value]) > 1:
            raise UserError(f"{clash[0]} and {clash[1]} cannot be used together")
        if float(bound := self.options.fail_under or 0) > 1 and not MEASURES[self.options.by].is_loss:
            raise UserError(f"--fail-under {bound} is not a number from 0 to 1; for 90%, give 0.9")
        if self.options.plot:
            check_plot(self.options.plot)
            self.files.reserve(self.options.plot)
        sources = self.files.sources(self.options.args)
        tests = self.files.sources(self.options.test) if self.options.test else []
        table = plan_training(sources, self.table_options)
        if not tests:
            check_ids(self.table_options, table)
        return table

    def note_training(self, table: ReadPlan, result: Result) -> None:
        """Keep what the first pass found in the training table, and check the options against its classes."""
        self.schema, self.classes, self.audit = table.schema, result.census.classes, result.watched
        self.class_weights = class_weights_for(self.options.class_weights, self.classes)
        self.judged_weights = result.census.magnitudes
        self.decision = decision_for(self.classes, self.options.positive, self.options.threshold, judging=True)

    def read_test(self, training: ReadPlan, read: Callable[[ReadPlan], Result]) -> tuple[ReadPlan, Result]:
        table = plan_scoring(self.files.sources(self.options.test), training.schema, self.table_options, labelled=True)
        check_ids(self.table_options, training, table)
        table, result = self.runner.first_pass(table, read)
        if not result.census.rows:
            raise UserError(f"{', '.join(self.options.test)} has no labelled rows to test on")
        if unknown := sorted(result.census.labels.keys() - self.classes.keys()):
            shown = ", ".join(f'"{label}"' for label in unknown[:LABELS_SHOWN])
            more = f" and {len(unknown) - LABELS_SHOWN:,} more" if len(unknown) > LABELS_SHOWN else ""
            self.runner.reporter.warn(
                f"training never saw these test labels, so their rows count as wrong: {shown}{more}"
            )
        for warning in far_outside(with_evidence(training), table):
            self.runner.reporter.warn(warning)
        self.method, self.judged_weights = TEST_TABLE, result.census.magnitudes
        return table, result

    @property
    def folds(self) -> int:
        return self.options.folds or 10

    def deal(
        self, table: ReadPlan, then: Callable[[Held, Schema], Stage], sampled: bool
    ) -> tuple[ReadPlan, Held, Result]:
        """Deal the rows into folds, and run a first stage on them. sampled: whether to sample each fold, to tune."""
        dealt: list[Held] = []

        def read(table: ReadPlan) -> Result:
            buckets = max(ceil(sum(map(weight, table.files)) / BUCKET_BYTES), 1)
            job = (DealGroups if self.options.group else Deal)(self.folds, buckets)
            dealt.append(self.runner.hold(Stage(job, table)))
            watch = partial(audit, tuned_folds=self.folds * sampled)
            return self.runner.run(replace(then(dealt[-1], table.schema), watch=watch))

        table, result = self.runner.first_pass(table, read)
        self.note_training(table, result)
        return table, dealt[-1], result

    def check_folds(self, filled: int) -> None:
        if filled < 2:
            what = f'groups in "{self.options.group}"' if self.options.group else "rows"
            raise UserError(f"there are too few {what} to fill two folds; try --test")
        self.method = f"{filled}-fold cross-validation" + f" by {self.options.group}" * bool(self.options.group)

    def report(self, parameter: Literal["k", "alpha"], settings: Sequence[float], result: Result) -> dict[str, Any]:
        majority = min(self.classes, key=lambda label: (-self.classes[label], label))
        judged, by = merge_all(result.values(JUDGED)), MEASURES[self.options.by]
        copies = judged.copies
        if isinstance(copies, Fingerprints):
            copies = copies.look_up(self.audit.fingerprints)
        remark = self.remark + "; tuned" * bool(self.tuned)
        evaluation = Evaluation(
            parameter, settings, judged, majority, self.method, by, copies, self.judged_weights, remark
        )
        if isnan(evaluation.results[0].figure(by)):
            wanted = "a class that training has" if evaluation.positive is None else quoted(evaluation.positive)
            raise UserError(f"--by {by.option} needs test rows both with and without {wanted}; try --by accuracy")
        if path := self.options.plot:
            picture = plot(evaluation, path)
            with self.runner.storage(path).writing(path) as file:
                file.write(picture)
        tuning = {"tuning": [chosen.figures for chosen in self.tuned]} if self.tuned else {}
        figures = json.loads(json.dumps(evaluation.to_json() | tuning))  # as plain lists and numbers
        is_text = self.files.format.name == "text"
        text = evaluation_text(evaluation) + chosen_text(self.tuned) if is_text else json.dumps(figures) + "\n"
        self.files.write(text.encode())
        for warning in flattery(
            evaluation, self.schema, self.audit.sample, sum(self.classes.values()) / self.schema.unit, bool(self.tuned)
        ):
            self.runner.reporter.warn(warning)
        bound, best = self.options.fail_under, evaluation.best.figure(by)
        if bound and (best > float(bound) if by.is_loss else best < float(bound)):
            side = "above" if by.is_loss else "below"
            error = LowAccuracyError(f"the best {by.name}, {best:.6g}, is {side} --fail-under {bound}")
            error.report = figures
            raise error
        return figures

"""Choosing the k-NN commands' stages: what to survey, and which route to search by."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Self

from mrclassify import options
from mrclassify.evaluation.row_sample import RowSample
from mrclassify.frozen import frozen
from mrclassify.jobs.knn_regions import store_rows, visiting
from mrclassify.jobs.knn_stages import KNNJoin, KNNShip, KNNSurvey, KNNSurveyText, Vote
from mrclassify.knn.grid import JoinGrid
from mrclassify.knn.plan import Plan
from mrclassify.knn.space import usual_scaling
from mrclassify.knn.vocabulary import Vocabulary
from mrclassify.mappers.audit import Audit, audit
from mrclassify.report.scales import SQUEEZED, wild_values
from mrclassify.runtime.command import Command
from mrclassify.runtime.stage import Held, Result, Stage
from mrclassify.summaries.merging import merge_by_fold
from mrclassify.summaries.survey import Survey
from mrclassify.table.describe import place_warnings
from mrclassify.table.read_plan import ReadPlan
from mrclassify.table.schema import Schema

LEARNING = (
    options.SCALE,
    options.METRIC,
    options.WEIGHTS,
    options.CLASS_WEIGHTS,
    options.TUNE,
    options.leave_open,
    options.MIN_COUNT,
    options.option("--shard-rows", type=options.whole, metavar="N", help="about how many rows a shard holds"),
)
SEARCHING = (
    *LEARNING,
    options.option("--route", choices=("ship", "join"), help="how queries reach the rows (default: the cheaper)"),
)

# Queries are shipped whole to every mapper if they are few, or small beside the rows.
FEW_QUERIES = 2000
ROWS_PER_QUERY = 20
ROWS_PER_WIDE_QUERY = 4  # wide rows and text are expensive to index, and shipping indexes each only once
WIDE = 100
SHIPPED_BYTES = 32 << 20
SHIPPED_NEIGHBOURS = 1 << 20
SHIPPED_FILES = 16


@frozen
class Surveyed:
    rows: ReadPlan | Held
    folds: dict[int | None, Survey]  # empty if there are no rows
    vocabulary: Vocabulary  # empty for queries
    sample: RowSample | None  # if the survey was audited

    @classmethod
    def of(cls, rows: ReadPlan | Held, result: Result, min_count: int | None = None) -> Self:
        sample = None if result.watched is None else result.watched.sample
        return cls(rows, merge_by_fold(result.values("survey")), Vocabulary.gather(result, min_count or 1), sample)

    @cached_property
    def whole(self) -> Survey:
        return Survey.merge(list(self.folds.values()))


def surveying(
    rows: ReadPlan | Held,
    schema: Schema | None = None,
    min_count: int | None = None,
    audited: bool = False,
    sampled: bool = False,
) -> Stage:
    """schema: given for training rows, but not for queries. sampled: whether the audit samples them to tune."""
    job = KNNSurveyText(schema, min_count or 1) if schema and schema.texts else KNNSurvey(schema)
    watch = partial(audit, tuned_folds=int(sampled)) if audited or sampled else None
    return Stage(job, rows, read_again=isinstance(rows, ReadPlan), watch=watch)


def needs_sample(command: Command) -> bool:
    return command.options.tune or command.options.scale == "robust"


def fragile_scale(command: Command) -> str | None:
    """The scaling in use, if a few wild values could set it. Tuning would choose another."""
    scaling = command.options.scale or (None if command.options.tune else usual_scaling(command.options.metric))
    return scaling if scaling in SQUEEZED else None


def check_scales(command: Command, schema: Schema, rows: Surveyed, audited: Audit | None) -> None:
    """Warn of row weights and of columns whose scale spoils the vote."""
    warnings = list(place_warnings(schema, rows.whole.classes.by_label))
    if audited is not None and (scaling := fragile_scale(command)):
        warnings += wild_values(schema, audited.sample, rows.whole, scaling)
    for warning in warnings:
        command.runner.reporter.warn(warning)


def check_queries(
    command: Command, schema: Schema, plan: Plan, queries: Surveyed, categories: Sequence[list[str] | None] | None
) -> None:
    """Refuse what no search could answer, and report any categories that are not among the training rows'."""
    names = [schema.feature_names[place] for place in schema.numeric]
    for fold, part in queries.folds.items():
        plan.spaces[fold].check_reach(names, part.low, part.high)
    if queries.folds and categories is not None:
        unseen, known = queries.whole.unseen_in(categories), [values or [] for values in categories]
        command.runner.reporter.describe_unseen(schema, unseen, queries.whole.rows, known)


def searching(
    command: Command, schema: Schema, rows: Surveyed, queries: Surveyed, plan: Plan, vote: Vote, folds: int = 1
) -> Stage:
    """Build the stage that searches and votes, storing the rows first if need be. They may be their own queries."""
    table, runner = None if queries is rows else queries.rows, command.runner
    assert not isinstance(table, Held)
    training, asked = rows.whole, queries.whole
    if table and (command.options.route or _cheaper_route(training, asked, len(table.files), plan.k)) == "ship":
        return Stage(KNNShip(plan, runner.read_whole(table), vote), rows.rows)
    if training.rows > plan.shard_rows:
        atlas, shards = store_rows(
            runner, rows.rows, schema, training, rows.sample, plan, folder := runner.scratch_folder()
        )
        return visiting(runner, queries.rows, plan, atlas, folder, shards, vote)
    grid = JoinGrid.of(training.rows, asked.rows, asked.row_bytes, runner.workers, folds)
    return Stage(KNNJoin(plan, grid, table is None, vote), rows.rows, queries=table, keys=grid.groups)


def _cheaper_route(rows: Survey, queries: Survey, files: int, k: int) -> str:
    fits = queries.rows * queries.row_bytes <= SHIPPED_BYTES and queries.rows * k <= SHIPPED_NEIGHBOURS
    wide = len(rows.low) >= WIDE or rows.entries
    few = queries.rows <= max(FEW_QUERIES, rows.rows // (ROWS_PER_WIDE_QUERY if wide else ROWS_PER_QUERY))
    return "ship" if fits and few and files <= SHIPPED_FILES else "join"

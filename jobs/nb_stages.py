"""The stages that the Naive Bayes commands share."""

from collections.abc import Callable
from functools import partial

from mrclassify import model_file
from mrclassify.bayes.model import Model
from mrclassify.bayes.tables import table_of
from mrclassify.bayes.tally import Tally
from mrclassify.errors import UserError
from mrclassify.mappers.nb_count import CLASSES, count
from mrclassify.model_file import Trained
from mrclassify.reducers.nb_tables import tabulate
from mrclassify.runtime.job import Job
from mrclassify.runtime.stage import Held, Result, Stage
from mrclassify.summaries.unseen import UNSEEN, Unseen
from mrclassify.table.read_plan import ReadPlan
from mrclassify.table.schema import Schema


def counting(rows: ReadPlan | Held, schema: Schema, numeric_model: str, reducer: Callable) -> Stage:
    mapper = partial(count, schema=schema, numeric_model=numeric_model)
    return Stage("counting", rows, mapper, (partial(reducer, names=schema.names),))


def train(job: Job, table: ReadPlan, numeric_model: str, alpha: float) -> tuple[ReadPlan, Trained]:
    table, result = job.runner.first_pass(
        table, lambda table: job.runner.run(counting(table, table.schema, numeric_model, tabulate))
    )
    schema, found = table.schema, dict(result)
    # An attribute with no cells has no counts to send.
    blank = Tally.empty(len(schema.attributes), schema.numeric, numeric_model)
    pairs = [found.get(f"{place:05d}") or (none, table_of(none)) for place, none in enumerate(blank.attributes)]
    classes = found[CLASSES][0] if CLASSES in found else blank.classes
    tally = Tally(classes, tuple(summary for summary, _ in pairs))
    model = Model(tuple(schema.names), classes, tuple(conditional for _, conditional in pairs), alpha)
    return table, Trained(schema, numeric_model, tally, model)


def describe_unseen(job: Job, schema: Schema, model: Model, result: Result) -> None:
    if unseen := Unseen.merge(list(result.values(UNSEEN))):
        job.reporter.describe_unseen(schema, unseen, result.census.rows, list(model.vocabularies.values()))


def load(job: Job, path: str) -> Trained:
    source, *others = job.runner.sources([path])
    if others:
        raise UserError(f"{path} is several files; name one model")
    with source.open() as file:
        return model_file.load(file, source.name)

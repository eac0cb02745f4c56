"""What knn-predict and knn-train know of the training rows: learnt from a table, or read from a stored one."""

from dataclasses import replace

from mrclassify.errors import UserError
from mrclassify.jobs.knn_planning import Surveyed, check_scales, fragile_scale, needs_sample, surveying
from mrclassify.jobs.knn_stages import KNNSurvey, KNNSurveyVectors
from mrclassify.jobs.knn_tuning import choose
from mrclassify.knn.plan import Plan, rows_that_fit
from mrclassify.report.tuning import Chosen
from mrclassify.runtime.command import Command
from mrclassify.runtime.stage import Result, Stage
from mrclassify.stored.learnt import Learnt, StoredSettings, StoredWords
from mrclassify.table.infer.stored import with_evidence
from mrclassify.table.planning import plan_training
from mrclassify.table.positive import class_weights_for
from mrclassify.table.read_plan import ReadPlan
from mrclassify.table.schema import Schema

STORED = ("scale", "metric", "tune", "min_count", "shard_rows")  # the options that shape what is stored
TUNED = ("k", "weights")  # these are free for each query, unless tuning chose the rest to suit them


def learn(command: Command, hasty: bool = False) -> tuple[Learnt, Surveyed]:
    """Survey the training table, and settle how to measure and vote. hasty: leave vectors' means to `with_means`."""
    options, runner, fragile = command.options, command.runner, fragile_scale(command) is not None
    table = plan_training(command.files.sources(options.args), command.table_options)

    def survey(table: ReadPlan) -> Result:
        schema, sampled = table.schema, needs_sample(command)
        stage = surveying(table, schema, options.min_count, fragile and any(schema.scaled), sampled)
        if hasty and schema.numeric and not (any(schema.scaled) or schema.texts or sampled):
            stage = replace(stage, job=KNNSurveyVectors(schema))
        return runner.run(stage)

    table, result = runner.first_pass(replace(table, spelt=False), survey)
    rows = Surveyed.of(table, result, options.min_count)
    whole = rows.whole
    class_weights = class_weights_for(options.class_weights, whole.classes.by_label)
    check_scales(command, table.schema, rows, result.watched)
    chosen = choose(command, table.schema, rows, result.watched, options.k and [options.k])[None]
    if options.tune:
        runner.reporter.tell(Chosen.of_settings(chosen).note)
    settings = StoredSettings(
        chosen.k,
        chosen.scale,
        chosen.space.metric,
        chosen.weights,
        class_weights.choice if class_weights else None,
        options.tune,
        options.min_count or 1,
        options.shard_rows or rows_that_fit(whole, bool(table.id_names)),
    )
    words = StoredWords(weights=rows.vocabulary.idfs(whole.weight))
    schema = with_evidence(table)
    return Learnt(schema, settings, whole.classes, whole.places, whole.known_categories, chosen.space, words), rows


def with_means(command: Command, schema: Schema, rows: Surveyed, queries: Surveyed, plan: Plan) -> Plan:
    """Find the means that a hasty survey left out, if either table has a gap to fill."""
    if rows.whole.moments or not (rows.whole.gaps or queries.whole.gaps):
        return plan
    moments = Surveyed.of(rows.rows, command.runner.run(Stage(KNNSurvey(schema), rows.rows))).whole.moments
    assert moments
    return replace(plan, spaces={None: replace(plan.spaces[None], means=moments.means)})


def as_asked(command: Command, learnt: Learnt) -> Learnt:
    """Apply the options that a stored table leaves free, and refuse those that contradict it."""
    options, stored = command.options, learnt.settings
    if options.route:
        raise UserError("a stored table has only one route; leave --route out")
    for name in (*STORED, *TUNED * stored.tune):
        if (given := getattr(options, name)) and given != (own := getattr(stored, name)):
            switch = "-k" if name == "k" else f"--{name.replace('_', '-')}"
            how = f"without {switch}" if given is True else f"with {switch} {own}, not {given}"
            raise UserError(
                f"{options.model} was {'tuned' if name in TUNED else 'stored'} {how}; "
                f"leave {switch} out, or give it to knn-train"
            )
    free = {name: getattr(options, name) or getattr(stored, name) for name in (*TUNED, "class_weights")}
    return replace(learnt, settings=replace(stored, **free))

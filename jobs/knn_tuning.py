"""The k-NN commands' settings for each fold: the options as given, or what --tune makes of them."""

from collections.abc import Sequence
from contextlib import nullcontext

from mrclassify.errors import UserError
from mrclassify.jobs.knn_planning import Surveyed, needs_sample
from mrclassify.knn.plan import training_part
from mrclassify.mappers.audit import Audit
from mrclassify.runtime.command import Command
from mrclassify.table.schema import Schema
from mrclassify.tuning.knn import Given, KnnTuner, Settings


def choose(
    command: Command, schema: Schema, rows: Surveyed, audited: Audit | None, ks: Sequence[int] | None
) -> dict[int | None, Settings]:
    """Settle each fold's settings, from the other folds' rows alone. ks: those that were asked for, if any."""
    options, chosen = command.options, {}
    if options.metric == "cosine" and schema.categorical:
        name = schema.feature_names[schema.categorical[0]]
        raise UserError(f'--metric cosine needs numbers or text, and "{name}" is categorical; try --ignore {name}')
    given = Given(ks, options.scale, options.metric, options.weights)
    with command.runner.reporter.progress("tuning", len(rows.folds)) if options.tune else nullcontext(int) as show:
        for done, fold in enumerate(sorted(rows.folds, key=lambda fold: fold or 0)):
            show(done)
            survey = training_part(rows.folds, fold)
            sample = audited.to_tune.training(fold) if audited is not None and needs_sample(command) else None
            idfs = rows.vocabulary.idfs(survey.weight, fold) if options.tune else {}
            tuner = KnnTuner(schema, survey, sample, idfs, given)
            chosen[fold] = tuner.tuned() if options.tune else tuner.plain()
    return chosen

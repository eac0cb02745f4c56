"""The knn-evaluate command: deal folds, survey them, then search and judge. knn_stages.py has the jobs."""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

from mrclassify import options
from mrclassify.errors import UserError
from mrclassify.evaluation.judged import JUDGED
from mrclassify.jobs.deal import Deal
from mrclassify.jobs.evaluating import EVALUATING, Evaluating
from mrclassify.jobs.knn_planning import (
    SEARCHING,
    Surveyed,
    check_queries,
    check_scales,
    needs_sample,
    searching,
    surveying,
)
from mrclassify.jobs.knn_stages import KNNJoin, KNNSurvey
from mrclassify.jobs.knn_tuning import choose
from mrclassify.knn.plan import Plan, check_k, training_part
from mrclassify.knn.vocabulary import Vocabulary
from mrclassify.reducers.knn_judge import judge
from mrclassify.report.tuning import Chosen

USUAL_K = 25


class KNNEvaluate(Evaluating):
    """Measure how well k-NN does with each k, by cross-validation, leave-one-out or on a test table.

    example: mrclassify knn-evaluate train.csv --target species -k 1-25 --plot k.png
    """

    COMMAND = "knn-evaluate"
    ARGUMENTS = "TRAIN..."
    OPTIONS = (options.KS, *SEARCHING, options.LEAVE_ONE_OUT, *EVALUATING)
    STAGES = (Deal, KNNSurvey, KNNJoin)

    def launch(self) -> dict[str, Any]:
        if self.options.tune and self.options.leave_one_out:
            raise UserError("--tune would have to run again for each row that --leave-one-out judges; use --folds")
        table, run, own_row = self.plan_training(), self.runner.run, self.options.leave_one_out
        survey = partial(surveying, min_count=self.options.min_count, sampled=needs_sample(self))
        if self.options.test or own_row:
            table, result = self.runner.first_pass(table, lambda table: run(survey(table, table.schema, audited=True)))
            rows = queries = Surveyed.of(table, result, self.options.min_count)
            self.learn_of(table, result)
            self.method = "leave-one-out"
            folds, fewest, what = 1, rows.whole.places - own_row, "other rows" if own_row else "training rows"
        else:
            table, dealt, result = self.deal(table, survey, needs_sample(self))
            rows = queries = Surveyed.of(dealt, result, self.options.min_count)
            self.check_folds(len(rows.folds))
            largest = max(part.places for part in rows.folds.values())
            folds, fewest, what = self.folds, rows.whole.places - largest, "rows outside the largest fold"
        if own_row and not (table.schema.magnitudes is None or table.schema.magnitudes.whole):
            fewest = rows.whole.rows - 1  # each row is left out whole, however many places it fills
        ks = self.options.k or list(range(1, min(USUAL_K, max(fewest, 1)) + 1))
        check_k(max(ks), fewest, what)
        check_scales(self, table.schema, rows, self.audit)
        chosen = choose(self, table.schema, rows, self.audit, self.options.k)
        voting = {fold: (ks, settings.weights) for fold, settings in chosen.items()}
        if self.options.tune:
            self.tuned = [Chosen.of_settings(settings, fold) for fold, settings in chosen.items()]
        if self.options.tune and not self.options.k:
            voting = {fold: ([settings.k], settings.weights) for fold, settings in chosen.items()}
            tally = Counter(sorted(settings.k for settings in chosen.values()))
            ks, self.remark = [tally.most_common(1)[0][0]], ", the commonest of the folds' own" * (len(tally) > 1)
        if self.options.test:
            queries = Surveyed.of(*self.read_test(table, lambda test: run(surveying(test))))

        # One search, for the largest k, answers all the smaller ones.
        k, spaces = max(max(own) for own, _ in voting.values()), {fold: own.space for fold, own in chosen.items()}
        plan = Plan.of(rows.folds, k + own_row, spaces, False, self.options.shard_rows, rows.vocabulary)
        check_queries(self, table.schema, plan, queries, None if queries is rows else rows.whole.known_categories)
        sizes = {fold: training_part(rows.folds, fold).classes.by_label for fold in rows.folds}
        decisions = {fold: self.decision.weighing(self.class_weights, plan.labels, sizes[fold]) for fold in sizes}
        rules = {"voting": voting, "leave_one_out": own_row, "decisions": decisions}
        vote = partial(judge, plan=replace(plan, vocabulary=Vocabulary()), **rules)  # so that words are shipped once
        stage = searching(self, table.schema, rows, queries, plan, vote, folds)
        return self.report("k", ks, run(replace(stage, summed=JUDGED)))


if __name__ == "__main__":
    KNNEvaluate.run()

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
from mrclassify.reducers.knn_judge import Voting, judge
from mrclassify.report.tuning import Chosen
from mrclassify.runtime.stage import Result
from mrclassify.table.read_plan import ReadPlan
from mrclassify.tuning.knn import Settings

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
        table, rows = self._survey(self.plan_training())
        ks = self._ks(rows)
        check_scales(self, self.schema, rows, self.audit)
        chosen = choose(self, self.schema, rows, self.audit, self.options.k)
        if self.options.tune:
            self.tuned = [Chosen.of_settings(settings, fold) for fold, settings in chosen.items()]
        queries = rows
        if self.options.test:
            queries = Surveyed.of(*self.read_test(table, lambda test: self.runner.run(surveying(test))))

        ks_by_fold = dict.fromkeys(chosen, ks)
        if self.options.tune and not self.options.k:  # each fold has its own k, and the report names the commonest
            ks_by_fold = {fold: [settings.k] for fold, settings in chosen.items()}
            tally = Counter(sorted(settings.k for settings in chosen.values()))
            ks, self.remark = [tally.most_common(1)[0][0]], ", the commonest of the folds' own" * (len(tally) > 1)
        return self.report("k", ks, self._judge(rows, queries, chosen, ks_by_fold))

    def _survey(self, table: ReadPlan) -> tuple[ReadPlan, Surveyed]:
        """Survey the training rows: all together or, to cross-validate, fold by fold."""
        run, min_count = self.runner.run, self.options.min_count
        survey = partial(surveying, min_count=min_count, sampled=needs_sample(self))
        if self.options.test or self.options.leave_one_out:
            table, result = self.runner.first_pass(table, lambda table: run(survey(table, table.schema, audited=True)))
            rows = Surveyed.of(table, result, min_count)
            self.note_training(table, result)
            self.method = "leave-one-out"  # reading a test table replaces this
        else:
            table, dealt, result = self.deal(table, survey, needs_sample(self))
            rows = Surveyed.of(dealt, result, min_count)
            self.check_folds(len(rows.folds))
        return table, rows

    def _ks(self, rows: Surveyed) -> list[int]:
        """List the ks to try, and refuse any for which some query has too few rows."""
        whole, magnitudes = rows.whole, self.schema.magnitudes
        if self.options.test:
            fewest, what = whole.places, "training rows"
        elif self.options.leave_one_out:
            # A row with a fractional weight is left out whole, however many places it fills.
            fewest, what = (whole.rows if magnitudes and not magnitudes.whole else whole.places) - 1, "other rows"
        else:
            largest = max(part.places for part in rows.folds.values())
            fewest, what = whole.places - largest, "rows outside the largest fold"
        ks = self.options.k or list(range(1, min(USUAL_K, max(fewest, 1)) + 1))
        check_k(max(ks), fewest, what)
        return ks

    def _judge(
        self, rows: Surveyed, queries: Surveyed, chosen: dict[int | None, Settings], ks: dict[int | None, list[int]]
    ) -> Result:
        """Search once, for the largest k, which answers all the smaller ones. chosen, ks: for each fold."""
        own_row, spaces = self.options.leave_one_out, {fold: settings.space for fold, settings in chosen.items()}
        k = max(map(max, ks.values())) + own_row
        plan = Plan.of(rows.folds, k, spaces, False, self.options.shard_rows, rows.vocabulary)
        check_queries(self, self.schema, plan, queries, None if queries is rows else rows.whole.known_categories)

        voting = {}
        for fold, settings in chosen.items():
            sizes = training_part(rows.folds, fold).classes.by_label
            decision = self.decision.weighing(self.class_weights, plan.labels, sizes)
            voting[fold] = Voting(ks[fold], settings.weights, decision)
        wordless = replace(plan, vocabulary=Vocabulary())  # so that the words are shipped only once
        vote = partial(judge, plan=wordless, voting=voting, leave_one_out=own_row)
        stage = searching(self, self.schema, rows, queries, plan, vote, 1 if None in rows.folds else self.folds)
        return self.runner.run(replace(stage, summed=JUDGED))


if __name__ == "__main__":
    KNNEvaluate.run()

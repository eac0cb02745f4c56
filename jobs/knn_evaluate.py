"""The knn-evaluate command: deal folds, survey them, then search and judge. knn_stages.py has the jobs."""

from dataclasses import replace
from functools import partial
from typing import Any

from mrclassify import options
from mrclassify.evaluation.judged import JUDGED
from mrclassify.jobs.deal import Deal
from mrclassify.jobs.evaluating import EVALUATING, Evaluating
from mrclassify.jobs.knn_planning import SEARCHING, Surveyed, check_scales, make_plan, searching, surveying
from mrclassify.jobs.knn_stages import KNNJoin, KNNSurvey
from mrclassify.knn.plan import check_k
from mrclassify.knn.vocabulary import Vocabulary
from mrclassify.reducers.knn_judge import judge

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
        table, run, own_row = self.plan_training(), self.runner.run, self.options.leave_one_out
        survey = partial(surveying, min_count=self.options.min_count)
        if self.options.test or own_row:
            table, result = self.runner.first_pass(table, lambda table: run(survey(table, table.schema, audited=True)))
            rows = queries = Surveyed.of(table, result, self.options.min_count)
            self.learn_of(table, result)
            self.method = "leave-one-out"
            folds, fewest, what = 1, rows.whole.rows - own_row, "other rows" if own_row else "training rows"
        else:
            table, dealt, result = self.deal(table, survey)
            rows = queries = Surveyed.of(dealt, result, self.options.min_count)
            self.check_folds(len(rows.folds))
            largest = max(part.rows for part in rows.folds.values())
            folds, fewest, what = self.folds, rows.whole.rows - largest, "rows outside the largest fold"
        ks = self.options.k or list(range(1, min(USUAL_K, max(fewest, 1)) + 1))
        check_k(max(ks), fewest, what)
        check_scales(self, table.schema, rows, self.audit)
        if self.options.test:
            queries = Surveyed.of(*self.read_test(table, lambda test: run(surveying(test))))

        # One search, for the largest k, answers all the smaller ones.
        plan = make_plan(self, table.schema, rows, max(ks) + own_row, queries)
        voting = {"ks": ks, "weights": self.options.weights, "leave_one_out": own_row, "decision": self.decision}
        vote = partial(judge, plan=replace(plan, vocabulary=Vocabulary()), **voting)  # so that words are shipped once
        return self.report("k", ks, run(replace(searching(self, rows, queries, plan, vote, folds), summed=JUDGED)))


if __name__ == "__main__":
    KNNEvaluate.run()

"""Merge labelled queries' neighbours, vote with each k, and compare the votes with the labels.

in:   000000000000000<TAB>some queries' neighbours in one shard, packed
out:  confusions<TAB>the counts and score histograms for each k, packed
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from mrclassify.block import Block, numbered
from mrclassify.codec import Record
from mrclassify.decision import Decision
from mrclassify.evaluation.copies import Copies
from mrclassify.evaluation.judge import Judge
from mrclassify.evaluation.judged import JUDGED, Judged
from mrclassify.frozen import frozen
from mrclassify.knn.found import Found
from mrclassify.knn.plan import Plan
from mrclassify.knn.vote import polls
from mrclassify.summaries.merging import merge_all, merged_under
from mrclassify.summaries.runs import starts_of


@frozen
class Voting:
    """How one fold's queries are voted on."""

    ks: Sequence[int]
    weights: str  # "uniform" or "distance"
    decision: Decision  # the folds' differ only in their class weights


def judge(
    key: str,
    parts: Iterable[Found],
    plan: Plan,
    voting: Mapping[int | None, Voting],
    leave_one_out: bool = False,
    queries: Block | None = None,
) -> Iterator[Record]:
    """voting: for each fold; None stands for no folds."""
    found = merge_all(parts)
    own = found.rows(key, queries)
    neighbours, actual, rules = found.neighbours, own.known_labels, voting[own.fold]
    ks, weights, decision = rules.ks, rules.weights, rules.decision
    if leave_one_out:
        assert found.blank is not None
        neighbours = neighbours.without_own_row(actual.recode(numbered(plan.labels)), found.blank, own.weights)
    fresh, rising = neighbours.distances[starts_of(neighbours.sizes)] > 0, sorted(set(ks))
    asked = np.searchsorted(rising, ks).tolist()
    for rows, each_k in polls(neighbours, rising, weights, plan.spaces[own.fold].metric, decision):
        amounts = None if own.weights is None else own.weights[rows]
        referee, outcomes, correct = Judge(actual.take(rows), plan.labels, decision.positive, amounts), [], []
        for poll in each_k:
            outcomes.append(referee.of_votes(*poll))
            correct.append(poll.winners == referee.places)
        copies = Copies.of(fresh[rows], [correct[place] for place in asked], amounts)
        yield JUDGED, Judged(plan.labels, replace(decision, factors=()), tuple(outcomes[at] for at in asked), copies)


if __name__ == "__main__":
    from mrclassify.filters import SEARCH, filtering
    from mrclassify.options import CLASS_WEIGHTS, DECIDING, LEAVE_ONE_OUT, WEIGHTS

    with filtering(__doc__, WEIGHTS, CLASS_WEIGHTS, LEAVE_ONE_OUT, *DECIDING, *SEARCH) as task:
        own = task.options.leave_one_out  # the search's k then counts the row itself
        ks, weights = range(1, task.plan.k + 1 - own), task.options.weights
        voting = {fold: Voting(ks, weights, task.voting_decision(fold, judging=True)) for fold in task.plan.spaces}
        judged = task.reduced(judge, plan=task.plan, voting=voting, leave_one_out=own)
        task.write(merged_under(JUDGED, judged))

"""Merge labelled queries' neighbours, vote with each k, and count which label was taken for which.

in:   000000000000000<TAB>some queries' neighbours in one shard, packed
out:  confusions<TAB>the counts for each k, packed
"""

from collections.abc import Iterable, Iterator, Sequence

from mrclassify.block import Block, numbered
from mrclassify.codec import Record
from mrclassify.evaluation.confusions import CONFUSIONS, Confusions
from mrclassify.knn.found import Found
from mrclassify.knn.plan import Plan
from mrclassify.knn.vote import sweep
from mrclassify.summaries.merging import merge_all


def judge(
    key: str,
    parts: Iterable[Found],
    plan: Plan,
    ks: Sequence[int],
    weights: str,
    leave_one_out: bool = False,
    queries: Block | None = None,
) -> Iterator[Record]:
    found = merge_all(parts)
    neighbours, actual = found.neighbours, found.rows(key, queries).known_labels
    if leave_one_out:
        assert found.blank is not None
        neighbours = neighbours.without_own_row(actual.recode(numbered(plan.labels)), found.blank)
    yield CONFUSIONS, Confusions.of(actual, plan.labels, sweep(neighbours, ks, weights, plan.metric))


if __name__ == "__main__":
    from mrclassify.filters import SEARCH, filtering
    from mrclassify.options import LEAVE_ONE_OUT, WEIGHTS

    with filtering(__doc__, WEIGHTS, LEAVE_ONE_OUT, *SEARCH) as task:
        own = task.options.leave_one_out  # the search's k then counts the row itself
        ks = range(1, task.plan.k + 1 - own)
        task.write(task.reduced(judge, plan=task.plan, ks=ks, weights=task.options.weights, leave_one_out=own))

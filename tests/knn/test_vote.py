import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from mrclassify.knn.choices import METRICS, WEIGHTS
from mrclassify.knn.search import Index
from mrclassify.knn.vote import polls, vote
from tests.knn.reference import ballot, points


def on_a_line(places, labels, k, weights="uniform"):
    """The vote for a query at 0."""
    index = Index(points(np.reshape(places, (-1, 1))), np.array(labels, int), np.ones(1), "euclidean")
    winners, shares = vote(index.nearest(points([[0]]), k), k, 2, weights, "euclidean")
    return winners[0], shares[0].tolist()


def test_rows_as_far_as_the_kth_share_the_votes_left():
    assert on_a_line([1, -1, 1], [0, 1, 1], k=1) == (1, pytest.approx([1 / 3, 2 / 3]))


def sweep(neighbours, ks, weights, metric):
    """The winners (ks, queries) of one ballot for all the ks."""
    rising = sorted(set(ks))
    chunks = [[poll.winners for poll in each_k] for _, each_k in polls(neighbours, rising, weights, metric)]
    return np.hstack(chunks)[np.searchsorted(rising, ks)]


def test_a_tied_vote_goes_to_the_nearer_row_and_then_to_the_first_label():
    assert on_a_line([2, 1], [0, 1], k=2) == (1, [0.5, 0.5])
    assert on_a_line([1, -1], [1, 0], k=2) == (0, [0.5, 0.5])


def test_rows_at_no_distance_vote_alone():
    assert on_a_line([0, 1e-9, 1e-9], [1, 0, 0], k=3, weights="distance") == (1, [0, 1])


def test_a_query_without_neighbours_has_no_winner():
    assert on_a_line([], [], k=1) == (-1, [0, 0])


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("seed", range(3))
def test_votes_and_sweeps_follow_the_rules_where_ties_abound(seed, weights):
    random = np.random.default_rng(seed)
    rows, labels, queries = (
        random.integers(6, size=(30, 2)),
        random.integers(4, size=30),
        random.integers(7, size=(25, 2)),
    )
    distances = np.abs(rows - queries[:, None]).sum(axis=2).tolist()
    neighbours = Index(points(rows), labels, np.ones(2), "manhattan").nearest(points(queries), 30)
    ks = [7, 1, 2, 30, 3, 7, 12]

    swept = sweep(neighbours, ks, weights, "manhattan")

    for k, swept_winners in zip(ks, swept, strict=True):
        expected = [ballot(each, labels.tolist(), k, weights) for each in distances]
        winners, shares = vote(neighbours, k, 4, weights, "manhattan")
        assert winners.tolist() == swept_winners.tolist() == [winner for winner, _ in expected]
        np.testing.assert_allclose(shares, [[share.get(label, 0) for label in range(4)] for _, share in expected])


def test_a_query_gets_the_same_vote_in_a_batch_of_any_size():
    random = np.random.default_rng(0)
    index = Index(points(random.integers(9, size=(90, 2))), random.integers(4, size=90), np.ones(2), "euclidean")
    few, picks = index.nearest(points(random.integers(9, size=(20, 2))), 5), random.integers(20, size=70_000)
    (winners, shares), swept = vote(few, 5, 4, "distance", "euclidean"), sweep(few, [3, 1], "distance", "euclidean")

    many_winners, many_shares = vote(few.take(picks), 5, 4, "distance", "euclidean")

    np.testing.assert_array_equal(many_winners, winners[picks])
    np.testing.assert_array_equal(many_shares, shares[picks])
    np.testing.assert_array_equal(sweep(few.take(picks), [3, 1], "distance", "euclidean"), swept[:, picks])


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("metric", METRICS)
def test_shares_equal_scikit_learns_where_no_distances_tie(metric, weights):
    random = np.random.default_rng(0)
    rows, labels, queries = random.normal(size=(3000, 5)), random.integers(4, size=3000), random.normal(size=(1500, 5))
    neighbours = Index(points(rows), labels, np.ones(5), metric).nearest(points(queries), 6)

    _, shares = vote(neighbours, 6, 4, weights, metric)

    peer = KNeighborsClassifier(6, weights=weights, metric=metric).fit(rows, labels)
    np.testing.assert_allclose(shares, peer.predict_proba(queries), atol=1e-8)

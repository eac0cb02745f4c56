"""Tuning Naive Bayes: choose pairs on the sample, have them counted on all the rows, and then fit the weights."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress

import numpy as np

from mrclassify.bayes.model import Model
from mrclassify.bayes.pairs import Pair, PairCounts, Tuning, pair_cells
from mrclassify.bayes.words import Words
from mrclassify.block import Floats
from mrclassify.evaluation.row_sample import RowSample
from mrclassify.tuning.left_out import attribute_logs, pair_logs
from mrclassify.tuning.logistic import Prior, fit, log_shares, to_three_digits
from mrclassify.tuning.observations import Observations
from mrclassify.tuning.pairing import Pairing

TERM_CELLS = 10_000_000  # terms x classes x rows, in memory at once
FEWEST_ROWS = 1000  # with many classes, there are fewer terms rather than fewer rows than this
MOST_WEIGHTS = 128  # more attributes share weights with those that are about as telling
MOST_BIASES = 32  # more classes get only a weight on their priors
MOST_PAIRED = 48  # attributes
MOST_PAIRS = 64
ROUNDS = 4
STRENGTH = 2.0  # of the prior: a weight is expected within about 0.7 of its centre
PRICE = 1.0  # the log loss that one more number must save
SURE = 2.0  # the standard errors by which a model that changes predictions must win, on mistakes or on loss
TOLERATED = 0.002  # the accuracy that a lower log loss may cost


class BayesTuner:
    """Its arrays of terms are (terms, classes, rows): the log priors, each class's bias, attributes, and pairs."""

    def __init__(self, model: Model, sample: RowSample) -> None:
        self._model, self._sample, classes = model, sample, len(model.labels)
        self._whole = Observations.of(sample, model.labels)
        room = max(TERM_CELLS // (classes * FEWEST_ROWS), 1)
        self._biases = classes if classes <= MOST_BIASES else 0
        self._weights = min(len(model.tables), MOST_WEIGHTS, -(-room // 2))
        self._most_pairs = min(len(model.tables) * (len(model.tables) - 1), MOST_PAIRS, room // 2)
        terms = 1 + self._biases + self._weights + self._most_pairs
        self._rows = slice(TERM_CELLS // (classes * terms))  # those that weights are fitted to
        self._seen = self._whole.take(self._rows)
        self._shown, self._held = self._seen.split()

    @property
    def saw_all(self) -> bool:
        """Whether the sample is the whole table, so that its counts of pairs are final."""
        return bool(self._sample.amounts.sum() == self._model.classes.counts.sum())

    def choose_pairs(self) -> PairCounts:
        """Add pairs a few at a time, without a look at the held-out rows. Their counts are the whole sample's."""
        model, (terms, groups) = self._model, self._terms
        columns = model.columns(self._sample.rows)
        places = [at for group in groups for at in group if not isinstance(model.tables[at], Words)][:MOST_PAIRED]
        pairing = Pairing({at: columns[at] for at in places}, self._whole.split()[0], len(model.labels))
        weights, pairs = self._fit(terms, self._shown), list[Pair]()
        for _ in range(ROUNDS):
            new = list(pairing.best(np.exp(log_shares(terms, weights)), self._most_pairs - len(pairs)))
            if not new:
                break
            pairs += [pair for pair, _ in new]
            terms = np.concatenate([terms, [logs for _, logs in new]])
            weights = self._fit(terms, self._shown, weights)
        kept = tuple(compress(pairs, weights[len(self._plain) :] > 1e-6))
        return (
            PairCounts(model.labels, kept).blank().plus(columns, self._sample.rows.known_labels, self._sample.amounts)
        )

    def tuned(self, pairs: Sequence[Pair]) -> Model:
        """Try ever richer models, and keep each only if it beats the best so far. pairs: counted on all the rows."""
        (singles, _), seen = self._terms, self._seen
        cells = pair_cells(pairs, self._model.columns(self._sample.rows.take(self._rows)))
        terms = np.concatenate([singles, *(pair_logs(*each, seen)[None] for each in zip(pairs, cells, strict=True))])

        def faults(weights: Floats) -> Floats:
            """(2, rows): the log loss, and 1 for a mistake."""
            logs = log_shares(terms[: len(weights)], weights).round(9)
            return np.array([-seen.own(logs), logs.argmax(axis=0) != seen.labels])

        def beats(trial: Floats, best: Floats, judges: Observations) -> bool:
            saved, mended = faults(best) - faults(trial)
            is_as_right = np.average(mended, weights=seen.amounts) > -TOLERATED
            return judges.lead(saved) > 0 and (seen.lead(mended) > SURE or (judges.lead(saved) > SURE and is_as_right))

        # One or two numbers cannot learn the rows, so every row judges them, left out of the tables.
        cooled, damped = self._damped(seen, priors_too=True), self._damped(seen)
        best = cooled if (faults(self._plain) - faults(cooled))[0] @ seen.amounts > PRICE else self._plain
        best = damped if beats(damped, best, seen) else best
        weighted = self._fit(singles, self._shown)
        for trial in (weighted, self._fit(terms, self._shown, weighted)) if pairs else (weighted,):
            best = trial if beats(trial, best, self._held) else best
        if best is weighted or len(best) > len(weighted):
            best = self._refit(terms[: len(best)], best)
        return replace(self._model, tuning=self._tuning(to_three_digits(best).round(6) + 0.0, pairs))

    def _refit(self, terms: Floats, weights: Floats) -> Floats:
        """Fit the weights again, on all the rows.

        Pairs were chosen for doing well on most of those. So they keep only the share that the held-out rows bear out.
        """
        refitted, singles = self._fit(terms, self._seen, weights), len(self._plain)
        if len(terms) == singles:
            return refitted
        sums = np.array(
            [np.tensordot(weights[part], terms[part], 1) for part in (slice(singles), slice(singles, None))]
        )
        share = min(fit(sums, self._held.labels, self._held.amounts, Prior.of(2, 1, STRENGTH), np.ones(2))[1], 1)
        paired = share * refitted[singles:]
        terms = np.concatenate([terms[:singles], np.tensordot(paired, terms[singles:], 1)[None]])
        prior, start = self._prior + Prior.of(1, 1, 1e12), np.append(refitted[:singles], 1)  # holds their sum fixed
        return np.append(fit(terms, self._seen.labels, self._seen.amounts, prior, start)[:-1], paired)

    def _tuning(self, weights: Floats, pairs: Sequence[Pair]) -> Tuning:
        power, biases, shared, paired = np.split(weights, np.cumsum([1, self._biases, self._weights]))
        own = np.empty(len(self._model.tables))
        for group, weight in zip(self._terms[1], shared, strict=True):
            own[group] = weight
        biases = (power - 1) * np.log(self._model.priors) + (biases if self._biases else 0)
        kept, rows = tuple(compress(pairs, paired)), int(self._sample.copies.sum())
        return Tuning((biases - biases.max()).round(6) + 0.0, np.append(own, paired[paired > 0]), kept, rows)

    @cached_property
    def _terms(self) -> tuple[Floats, list[list[int]]]:
        """All terms but the pairs, and the attributes that share each weight, the most telling first."""
        model, seen = self._model, self._seen
        cells, priors = model.read(self._sample.rows.take(self._rows)), np.log(model.priors)[:, None]

        def loss(place: int) -> float:
            logs = log_shares((attribute_logs(model, place, cells[place], seen) + priors)[None], np.ones(1))
            return float(-seen.own(logs) @ self._shown.amounts)

        ranked = np.arange(len(cells))
        if len(cells) > min(self._weights, MOST_PAIRED):
            ranked = np.argsort(np.round(list(map(loss, ranked.tolist())), 6), kind="stable")
        # Groups grow down the ranks, so the most telling attributes keep a weight each.
        spare = (len(cells) - self._weights) * np.linspace(0, 1, self._weights + 1)[1:] ** 4
        ends = np.arange(1, self._weights + 1) + spare.astype(int)
        groups = [group.tolist() for group in np.split(ranked, ends)[:-1]]
        terms = np.zeros((1 + self._biases + self._weights, len(priors), len(seen)))
        terms[0], terms[1 : 1 + self._biases] = priors, np.eye(self._biases, len(priors))[:, :, None]
        for term, group in zip(terms[1 + self._biases :], groups, strict=True):
            term += sum(attribute_logs(model, place, cells[place], seen) for place in group)
        return terms, groups

    @cached_property
    def _plain(self) -> Floats:
        """The weights of the untuned model."""
        return np.concatenate([[1.0], np.zeros(self._biases), np.ones(self._weights)])

    def _damped(self, rows: Observations, priors_too: bool = False) -> Floats:
        """Fit one weight, at most 1, for all the attributes. If the priors share it, no prediction changes."""
        is_prior = np.arange(len(self._plain)) == 0
        shapes = np.array([self._plain] if priors_too else [is_prior, self._plain - is_prior])
        terms, prior = np.tensordot(shapes, self._terms[0], 1), Prior.of(len(shapes), 1, 1, floor=1e-4 * priors_too)
        return np.minimum(fit(terms, rows.labels, rows.amounts, prior, prior.floors), 1) @ shapes

    @cached_property
    def _prior(self) -> Prior:
        shared = Prior.of(self._weights, self._damped(self._shown)[-1], STRENGTH)
        return Prior.of(1, 1, 1) + Prior.of(self._biases, 0, 1, -np.inf) + shared

    def _fit(self, terms: Floats, rows: Observations, earlier: Floats | None = None) -> Floats:
        prior = self._prior + Prior.of(len(terms) - len(self._plain), 0, STRENGTH)
        start = prior.centres if earlier is None else np.pad(earlier, (0, len(terms) - len(earlier)))
        return fit(terms, rows.labels, rows.amounts, prior, start)

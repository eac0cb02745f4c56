"""Generated text with the statistics of real writing: Zipf's law, common words short, and a vocabulary without end."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from benchmarks.files import TARGET, _made

ALPHABETS = {
    "Latin": "abcdefghijklmnopqrstuvwxyz",
    "accented": "abcdefghijklmnopqrstuvwxyz" * 2 + "äöüßé",
    "Cyrillic": "".join(map(chr, range(0x430, 0x450))),
}
COMMON = 10_000  # words, which make nine tenths of the text
WORDS_AT_ONCE = 2_000_000


def corpus(megabytes: float, words: int, script: str = "Latin", classes: int = 20, seed: int = 0) -> Path:
    """A table of texts that average so many words, with capitals, commas and full stops. Each class has its topics."""

    def parts() -> Iterator[pa.Table]:
        random, left = np.random.default_rng([seed, words]), megabytes * 1e6
        while left > 0:
            lengths = 1 + random.gamma(4, words / 4, int(min(WORDS_AT_ONCE, left / 6) // words) + 1).astype(np.int32)
            labels = random.integers(classes, size=len(lengths))
            distinct, places = np.unique(_ranks(np.repeat(labels, lengths), random), return_inverse=True)
            plain = _spelt(distinct, ALPHABETS[script])
            styles = [plain, pc.utf8_capitalize(plain), *(pc.binary_join_element_wise(plain, end, "") for end in ",.")]
            places += len(plain) * random.choice(4, len(places), p=[0.8, 0.1, 0.05, 0.05])
            offsets = pa.array(np.append(0, np.cumsum(lengths)), pa.int32())
            texts = pc.binary_join(pa.ListArray.from_arrays(offsets, pa.concat_arrays(styles).take(places)), " ")
            left -= texts.nbytes + 9 * len(texts)
            yield pa.table({"text": texts, TARGET: [f"topic{label}" for label in labels.tolist()]})

    def write(path: Path) -> None:
        tables = parts()
        with pa.csv.CSVWriter(path, (first := next(tables)).schema) as file:
            file.write(first)
            for table in tables:
                file.write(table)

    return _made(f"{megabytes}-MB-{words}-words-{script}-{classes}-classes-seed{seed}.csv", write)


def _ranks(labels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Frequency falls as 1 / rank among the common words, and as rank ** -1.7 beyond them."""
    chances, kinds = random.random((2, len(labels)))
    ranks = np.where(kinds < 0.1, COMMON * (1 - chances) ** (-1 / 0.7), 2 * (COMMON / 2) ** chances - 2)
    ranks = ranks.clip(max=1e15).astype(np.int64)
    return ranks + ((kinds > 0.8) & (ranks > 100)) * labels * 211


def _spelt(ranks: np.ndarray, alphabet: str) -> pa.Array:
    bits = (ranks.astype(np.uint64)[:, None] * np.uint64(20) + np.arange(1, 19, dtype=np.uint64)) * np.uint64(2**61 - 1)
    for _ in range(2):
        bits = (bits ^ bits >> np.uint64(29)) * np.uint64(0x9E3779B97F4A7C15)
    draws = (bits >> np.uint64(40)).astype(np.int64)
    usual = 1.5 + np.log(ranks + 1.0).clip(max=11) * 0.62
    lengths = np.rint(usual * (0.5 + (draws[:, 0] % 100 + draws[:, 1] % 100) / 200)).clip(1, 16)
    letters = np.array(list(map(ord, alphabet)), np.uint32)[draws[:, 2:] % len(alphabet)]
    return pa.array(np.ascontiguousarray(letters * (np.arange(16) < lengths[:, None]), np.uint32).view("U16").ravel())

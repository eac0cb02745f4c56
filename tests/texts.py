"""Generated messages, and Naive Bayes on words done the slow and obvious way."""

import math
import random
import unicodedata
from collections import Counter
from itertools import pairwise

VOCABULARY = [
    *["the", "a", "of", "Win", "CASH", "prize", "lunch", "noon", "it's", "42", "x-ray"],
    *["Straße", "STRASSE", "école", "école", "привет", "ΟΔΟΣ", "中文", "नमस्ते", "internationalisation"],
    *(f"w{number}" for number in range(150)),
]


def messages(count, seed, classes="ABC"):
    """Rows of a message and a label. Each label favours other words."""
    chance, rows = random.Random(seed), []
    for _ in range(count):
        label = chance.choice(classes)
        weights = [(1 + 5 * (at % len(classes) == classes.index(label))) / (at + 3) for at in range(len(VOCABULARY))]
        words = chance.choices(VOCABULARY, weights, k=chance.choice([0, 1, *range(4, 14)]))
        rows.append(["".join(word + chance.choice([" ", " ", ", ", "! "]) for word in words).strip(), label])
    return rows


def split(text):
    spaced = ""
    for character in unicodedata.normalize("NFC", unicodedata.normalize("NFC", text).casefold()):
        if unicodedata.category(character)[0] not in "LMN":
            spaced += " "
        elif unicodedata.name(character, "").startswith(("CJK", "HIRAGANA", "KATAKANA", "THAI")):
            spaced += f" {character} "
        else:
            spaced += character
    return spaced.split()


def words_of(text, ngrams=1):
    words = split(text)
    return {*words, *(map(" ".join, pairwise(words)) if ngrams > 1 else ())}


class WordBayes:
    def __init__(self, rows, alpha=1.0, ngrams=1, min_count=1):
        self.alpha, self.ngrams, self.sizes = alpha, ngrams, Counter(label for _, label in rows)
        seen = Counter(word for text, _ in rows for word in words_of(text, ngrams))
        self.known = {word for word, count in seen.items() if count >= min_count}
        self.counts = {label: Counter() for label in sorted(self.sizes)}
        for text, label in rows:
            self.counts[label].update(words_of(text, ngrams) & self.known)

    def probability(self, word, label):
        counts, size = self.counts[label], len(self.known)
        if not counts:
            return 1 / size
        return (counts[word] + self.alpha * len(counts) / size) / (counts.total() + self.alpha * len(counts))

    def shares(self, text):
        words = words_of(text, self.ngrams) & self.known
        scores = {c: self.sizes[c] * math.prod(self.probability(word, c) for word in words) for c in self.counts}
        scores = scores if any(scores.values()) else dict(sorted(self.sizes.items()))
        return {label: score / sum(scores.values()) for label, score in scores.items()}

"""Make the sentence embeddings that benchmarks/search.py times: `python benchmarks/embed.py FOLDER`.

FOLDER holds texts as CSV, TSV or JSON Lines. This needs onnxruntime, tokenizers<1 and huggingface_hub, downloads the
model once, and takes some minutes.
"""

import csv
import json
import re
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np

MODEL = "Xenova/all-MiniLM-L6-v2"
OUTPUT = Path(".bench/embeddings.npy")
TEXTS = 60_000
BATCH = 64


def cells(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8", errors="replace", newline="") as lines:
        if path.suffix == ".jsonl":
            rows = (json.loads(line).values() for line in lines)
        else:
            rows = (line.split("\t") for line in lines) if path.suffix == ".tsv" else csv.reader(lines)
        yield from (str(cell) for row in rows for cell in row)


def distinct_texts(folder: Path) -> list[str]:
    """Collect the cells of two words or more, then their sentences and clauses, until there are enough."""
    whole = [cell for path in sorted(folder.iterdir()) for cell in cells(path)]
    parts = (part for end in (r"(?<=[.!?]) ", r"[,;:] ") for text in whole for part in re.split(end, text))
    return [*dict.fromkeys(text.strip() for text in chain(whole, parts) if len(text.split()) > 1)][:TEXTS]


def embed(texts: list[str]) -> np.ndarray:
    """Compute unit vectors, (texts, 384)."""
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model_quantized.onnx"), options)
    tokens = [np.trim_zeros(np.array(tokenizer.encode(text).ids), "b") for text in texts]  # 0 is padding
    lengths, vectors = np.array([*map(len, tokens)]), np.empty((len(texts), 384), np.float32)
    for length in np.unique(lengths):  # texts of one length need no padding
        same = np.flatnonzero(lengths == length)
        for batch in np.array_split(same, -(-len(same) // BATCH)):
            ids = np.array([tokens[text] for text in batch])
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            vectors[batch] = model.run(None, inputs)[0].mean(axis=1)
        print(f"{np.mean(lengths <= length):.0%}", end="\r", file=sys.stderr)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


if __name__ == "__main__":
    OUTPUT.parent.mkdir(exist_ok=True)
    np.save(OUTPUT, embed(distinct_texts(Path(sys.argv[1]))))

"""Deciding each file's decimal mark."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from mrclassify.table.cells import forms
from mrclassify.table.formats.base import InputFile
from mrclassify.table.infer.evidence import EARLIER, FRACTION, MARKS
from mrclassify.table.read_plan import ReadPlan

SURE = {forms.POINT: ".", forms.COMMA: ","}


def with_marks(plan: ReadPlan) -> ReadPlan:
    shown: defaultdict[int, set[int]] = defaultdict(set)
    alike: defaultdict[str | None, set[int]] = defaultdict(set)
    fractional: set[int] = set()
    for number, habits in plan.evidence.habits.items():
        if number != EARLIER:
            own = habits[plan.numeric]
            shown[number] = {forms.MARKED[place] for place in np.flatnonzero(own[:, MARKS].any(axis=0))}
            alike[plan.files[number].separator] |= shown[number]
            fractional |= {number} if own[:, FRACTION].any() or forms.MAYBE_COMMA in shown[number] else set()
    files = []
    for number, file in enumerate(plan.files):
        # A file that shows no mark of its own goes by those with the same separator.
        marks = shown[number] if shown[number] & SURE.keys() or file.separator is None else alike[file.separator]
        files.append(replace(file, decimal=plan.options.decimal or _decimal(plan, file, marks)))
    if plan.given is None:
        return replace(plan, files=tuple(files))
    used = {files[number].decimal for number in fractional} | {plan.options.decimal or ""}
    decimals = "".join(sorted(used.union(plan.updates.decimals if plan.updates else "")))
    return replace(plan, files=tuple(files), schema=replace(plan.schema, decimals=decimals))


def _decimal(plan: ReadPlan, file: InputFile, shown: set[int]) -> str:
    if sure := [mark for form, mark in SURE.items() if form in shown]:
        return sure[0] if len(sure) == 1 else ""
    if file.separator in (",", None) and forms.MAYBE_COMMA not in shown:
        return "."
    if not plan.learnt_from and len(plan.schema.decimals) == 1:
        return plan.schema.decimals
    # Semicolons go with decimal commas, and so with points between thousands.
    commas = file.separator == ";" or (plan.updates and "," in plan.updates.decimals)
    return "" if forms.MAYBE_COMMA in shown or commas else "."

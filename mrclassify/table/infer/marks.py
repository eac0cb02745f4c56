"""Deciding each file's decimal mark."""

from collections import defaultdict
from dataclasses import replace

from mrclassify.table.cells import forms
from mrclassify.table.formats.base import InputFile
from mrclassify.table.infer.evidence import FRACTION
from mrclassify.table.read_plan import ReadPlan

SURE = {forms.POINT: ".", forms.COMMA: ","}


def with_marks(plan: ReadPlan) -> ReadPlan:
    own = [plan.evidence.forms_seen(number, plan.marked) & {*forms.MARKED} for number in range(len(plan.files))]
    by_separator: defaultdict[str | None, set[int]] = defaultdict(set)
    for file, shown in zip(plan.files, own, strict=True):
        by_separator[file.separator] |= shown if file.separator is not None else set()
    files = tuple(
        replace(file, decimal=plan.options.decimal or _decimal(plan, file, shown, by_separator[file.separator]))
        for file, shown in zip(plan.files, own, strict=True)
    )
    if plan.given is None:
        return replace(plan, files=files)
    # The model remembers the marks that mattered.
    used = {plan.options.decimal or "", *(plan.updates.decimals if plan.updates else "")}
    for number, file in enumerate(files):
        habits = plan.evidence.habits.get(number)
        if forms.MAYBE_COMMA in own[number] or (habits is not None and habits[plan.marked, FRACTION].any()):
            used.add(file.decimal)
    return replace(plan, files=files, schema=replace(plan.schema, decimals="".join(sorted(used))))


def _decimal(plan: ReadPlan, file: InputFile, own: set[int], siblings: set[int]) -> str:
    """Go by the file's own numbers, then those of files with its separator, then the model's. "" is undecided."""
    for shown in (own, siblings):
        if sure := [mark for form, mark in SURE.items() if form in shown]:
            return sure[0] if len(sure) == 1 else ""
    doubtful_comma = forms.MAYBE_COMMA in own | siblings
    trained = plan.updates.decimals if plan.updates else "" if plan.learnt_from else plan.schema.decimals
    if file.separator is None and not doubtful_comma:
        return "."
    if file.separator == "," and not doubtful_comma:  # which speaks for a point, unless training speaks against it
        return "" if "," in trained else "."
    if len(trained) == 1 and not plan.learnt_from:
        return trained
    # Semicolons go with decimal commas, and so with points between thousands.
    return "" if doubtful_comma or file.separator == ";" or "," in trained else "."

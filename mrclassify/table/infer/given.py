"""The roles that a user's options give to columns."""

from collections.abc import Sequence

from mrclassify.errors import UserError
from mrclassify.table import names
from mrclassify.table.kinds import KINDS
from mrclassify.table.options import TableOptions
from mrclassify.table.read_plan import Verdict
from mrclassify.table.schema import Schema
from mrclassify.wording import quoted


def given_roles(options: TableOptions, columns: Sequence[str], ids: Sequence[str], file: str) -> dict[str, Verdict]:
    """`--categorical all` and `--numeric all` are not among them, as they do not bring keys back."""
    switches = {
        "--target": ("target", [options.target] if options.target else []),
        "--row-weights": ("weights", [options.row_weights] if options.row_weights else []),
        "--ignore": ("ignored", options.ignore),
        "--numeric": ("numeric", () if is_all(options.numeric, columns) else options.numeric),
        "--categorical": ("categorical", () if is_all(options.categorical, columns) else options.categorical),
        "--text": ("text", options.text),
        "--group": ("group", [options.group] if options.group else []),
        "--id": ("id", ids),
    }
    given: dict[str, Verdict] = {}
    known = set(columns)
    for switch, (role, listing) in switches.items():
        for name in (each if each in known else names.require(each, columns, switch, file) for each in listing):
            earlier = given.setdefault(name, Verdict(role, switch))
            roles = {earlier.role, role}
            alone = ("target" in roles and role != "categorical") or ("weights" in roles and role != "numeric")
            if len(roles) > 1 and (roles <= KINDS.keys() or alone):
                raise UserError(f"{quoted(name)} is given to both {earlier.reason} and {switch}; choose one")
            if role in ("group", "id") and earlier.role in KINDS:
                given[name] = Verdict(role, switch)
    return given


def declared_kinds(options: TableOptions, columns: Sequence[str], own: dict[str, str]) -> dict[str, str]:
    """Overrule the kinds that a file declares, if an option says `all`. Declared categories are never numbers."""
    if is_all(options.categorical, columns) and is_all(options.numeric, columns):
        raise UserError("all the columns are given to both --numeric and --categorical; choose one")
    if is_all(options.numeric, columns):
        return dict.fromkeys(columns, "numeric") | {name: kind for name, kind in own.items() if kind != "sparse"}
    return dict.fromkeys(columns, "categorical") if is_all(options.categorical, columns) else own


def is_all(listing: Sequence[str], columns: Sequence[str]) -> bool:
    return listing == ("all",) and "all" not in columns


def check_agrees(options: TableOptions, schema: Schema) -> None:
    """Refuse options that would have the columns read otherwise than a model read them."""

    def other_than(*kinds: str) -> set[str]:
        return {attribute.name for attribute in schema.attributes if attribute.kind not in kinds}

    if options.ngrams not in (None, schema.rules.ngrams):
        raise UserError(f"the model was not trained with --ngrams {options.ngrams}; leave it out, or retrain")
    if options.row_weights and not names.find(options.row_weights, schema.columns):
        raise UserError(
            f"the model was not trained with --row-weights {quoted(options.row_weights)}; leave it out, or retrain"
        )
    categorical = schema.names if is_all(options.categorical, schema.columns) else options.categorical
    numeric = other_than("categorical", "text") if is_all(options.numeric, schema.columns) else options.numeric
    for switch, columns, contrary in [
        ("--target", [options.target] if options.target else [], set(schema.columns) - {schema.target}),
        ("--row-weights", [*filter(None, [options.row_weights])], set(schema.columns) - {schema.row_weights}),
        ("--categorical", categorical, other_than("categorical")),
        ("--numeric", sorted(numeric), other_than("numeric", "date", "positions")),
        ("--text", options.text, other_than("text")),
        ("--ignore", options.ignore, set(schema.names)),
    ]:
        for name in (names.find(column, schema.columns) for column in columns):
            if name and name in contrary:
                raise UserError(f"the model was not trained with {switch} {quoted(name)}; leave it out, or retrain")

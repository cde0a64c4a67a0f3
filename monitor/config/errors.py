"""What is wrong with a configuration, in the words of the file: the key, and what was expected."""

import difflib
import re
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

_EXPECTED = {
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "dict_type": "a table",
    "float_parsing": "a number",
    "float_type": "a number",
    "int_from_float": "a whole number",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "model_type": "a table",
    "path_type": "a path in quotes",
    "string_too_short": "some text",
    "string_type": "text in quotes",
    "tuple_type": "a list in [brackets]",
}
_CONSTRAINED = {
    "greater_than": "more than {:g}",
    "greater_than_equal": "at least {:g}",
    "less_than": "less than {:g}",
    "less_than_equal": "at most {:g}",
    "string_pattern_mismatch": "text that matches {}",
    "string_too_long": "text of at most {} characters",
}
_SECRET = re.compile(r"://|@|pass|secret|token|user", re.IGNORECASE)


def describe_syntax_error(error: Exception, content: bytes) -> str:
    if isinstance(error, RecursionError):
        return "not valid TOML: it is nested too deeply"
    place = re.search(r"at line (\d+)", str(error))
    line = content.split(b"\n")[int(place[1]) - 1].decode() if place else ""
    advice = ""
    if "\\" in line:
        advice = r"; put a path with backslashes in single quotes: 'C:\data'"
    elif re.search("[“”‘’，＝\xa0\u3000]", line):
        advice = "; use plain quotes, spaces, commas and equals signs"
    elif str(error).startswith("Invalid value"):
        advice = "; text goes in quotes, and true and false in lower case"
    elif re.search(r"=\s*-?\d+,\d", line):
        advice = "; a number takes a decimal point, not a comma"
    elif "twice" in str(error):
        advice = "; a table that repeats takes [[double brackets]]"
    return f"not valid TOML: {error}{advice}"


def what_was_expected(problem: ErrorDetails) -> str:
    kind, given = problem["type"], problem["input"]
    if kind == "value_error":
        return problem["msg"].removeprefix("Value error, ")
    if kind == "missing":
        return "it is required, but missing"
    if kind == "too_long":
        return f"expected {problem['ctx']['max_length']} values, not {len(given)}"
    if kind in _CONSTRAINED:
        wanted = _CONSTRAINED[kind].format(*problem["ctx"].values())
    else:
        wanted = _EXPECTED.get(kind) or problem["msg"].removeprefix("Input should be ")
    # Addresses and passwords must stay out of logs, even under the wrong key.
    shown = isinstance(given, str | int | float) and not _SECRET.search(f"{problem['loc']}{given}")
    return f"expected {wanted}" + (f", not {repr(given)[:60]}" if shown else "")


def describe_errors(error: ValidationError, root: type[BaseModel]) -> list[str]:
    """Describe each error, unknown keys first, as one of them is often why a required key is missing."""
    found = []
    for problem in sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden"):
        place = problem["loc"]
        key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in place).lstrip(".")
        if problem["type"] == "extra_forbidden":
            found.append(f"{key}: no such key; {_suggestion(root, place)}")
        elif problem["type"] == "tuple_type" and isinstance(problem["input"], dict):
            found.append(f"{key}: expected a list of tables; write [[{key}]], with double brackets")
        else:
            found.append(f"{key}: {what_was_expected(problem)}")
    return found


def _table_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_table_in, get_args(annotation))), None)


def keys_of(table: type[BaseModel]) -> dict[str, type[BaseModel] | None]:
    """Return each key of a table, with the kind of table that it holds, if any."""
    return {field.alias or name: _table_in(field.annotation) for name, field in table.model_fields.items()}


def _suggestion(root: type[BaseModel], place: tuple[int | str, ...]) -> str:
    table, wrong = root, str(place[-1])
    for part in place[:-1]:
        table = keys_of(table).get(str(part)) or table
    homes = [f"[{name}]" for name, other in keys_of(root).items() if other and wrong in keys_of(other)]
    if close := difflib.get_close_matches(wrong.lower(), keys_of(table), 1, 0.75):
        return f"did you mean {close[0]}?"
    if len(homes) == 1:
        return f"it belongs under {homes[0]}"
    return f"expected one of {', '.join(keys_of(table))}"

"""What the name of a column, or of an edge's attribute, says that it holds."""

import re

_INDEX = re.compile(r"(.* )?((edge|link|row|osm|su|[efgou])?id|index|idx|key)( \d+)?")
_ROW_NUMBER = re.compile(
    r"(row|edge|line|record|seq)( (no|nr|num|number))?|no|nr|level \d|unnamed 0|"
)
_QUANTITY = re.compile(
    r"\b(w|wt|weight|value|cap|capacity|cost|price|fare|toll|len|length|dist|distance|km|mile"
    r"|(kilo)?met(er|re)|duration|latency|delay|travel ?time|hour|min|minute|sec|second)s?\b"
)
_TIMESTAMP = re.compile(
    r"(.* )?(time ?stamp|date|datetime|ts|at)|(unix|epoch).*|year|month|day|created|updated"
    r"|(start|begin|end|stop|from|to|departure|arrival) ?(time|date|year|month|day)"
)


def words_of(name: str) -> str:
    """A column's name as words in lower case: `edge id` for `edge_id`, `EdgeID` or `Edge Id`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def is_index(name: str) -> bool:
    """Whether the name says that the column identifies or numbers the rows."""
    return any(pattern.fullmatch(words_of(name)) for pattern in (_INDEX, _ROW_NUMBER))


def is_timestamp(name: str) -> bool:
    """Whether the name is that of a date or a point in time."""
    return _TIMESTAMP.fullmatch(words_of(name)) is not None


def is_quantity(name: str) -> bool:
    """Whether the name is that of a weight, a cost, a length, a duration or one of their units."""
    if is_index(name) or is_timestamp(name):
        return False
    return _QUANTITY.search(words_of(name)) is not None

"""How much one picture may hold."""

_LIMITS_AND_REMEDIES = {
    "nodes": (128, "Use a smaller length or graph"),
    "steps": (48, "Choose fewer, or animate them"),
    "frames": (500, "Use a smaller length, or a strip of steps"),
    "lanes": (128, "Use a smaller batch"),
    "chunk rows": (512, "Use a shorter chunk"),
}


def require_drawable(what: str, count: int) -> None:
    """Refuses more "nodes", "steps", "frames", "lanes" or "chunk rows" than a picture can show."""
    limit, remedy = _LIMITS_AND_REMEDIES[what]
    if count > limit:
        raise ValueError(f"{count} {what} are too many to draw; the limit is {limit}. {remedy}.")

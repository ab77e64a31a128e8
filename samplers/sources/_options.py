"""A task's arguments as callers see them: in short, in full, as a `repr`, and with changes."""

from collections.abc import Collection

from clrs_data.samplers.algorithms import registry
from clrs_data.samplers.distributions import Options, families
from clrs_data.samplers.sources._lengths import length_of
from clrs_data.samplers.sources._making import COMMON_ARGUMENTS, builder_of, plain_graph
from clrs_data.samplers.sources._settings import format_option
from clrs_data.samplers.sources._setup import Setup


def arguments_of(setup: Setup) -> Options:
    """The keywords of `make` in their shortest form: none at its default, and no `name`."""
    return setup.arguments.keywords()


def options_of(setup: Setup, resolved: bool = False) -> Options:
    """The keywords of `make` with the defaults filled in, in the order that stored settings have.

    With `resolved`, a default that follows from the length shows what it comes to.
    """
    options: Options = {"length": length_of(setup.distribution, setup.mixture)}
    first, *others = (families.options_of(part, resolved) for part in setup.parts)
    for name, value in first.items():
        # In a mixed task, a default that follows from the length has no one value.
        if name != "length" and all(other[name] == value for other in others):
            options[name] = value
    if setup.replacement is not None:
        options["distribution"] = setup.replacement
    transforms = setup.transforms
    if transforms.reverse_pointers:  # Stored settings have this flag only where it is set.
        options["reverse_pointers"] = True
    options["random_pos"] = transforms.random_pos
    options["pred_as_input"] = transforms.pred_as_input
    options["permutations"] = transforms.permutations
    return options


def format_keyword(name: str, value: object) -> str:
    """One option of a task's `repr`.

    `from_config` reads a bare word as a string. So a function or a class is put in angle brackets,
    which it cannot read, wherever `make` might take that string for a value.
    """
    text = format_option(value)
    is_family = text == families.DEFAULT or text in families.FAMILIES
    make_refuses_the_word = name == "distribution" or (name == "graph" and not is_family)
    if callable(value) and text.isidentifier() and not make_refuses_the_word:
        text = f"<function {text}>"
    return f"{name}={text}"


def with_changes(setup: Setup, changes: Options) -> Options:
    """The arguments of `make` with these changes, and without those that the changes outdate."""
    old: Options = {"name": setup.name, "graph": families.DEFAULT, "distribution": None}
    old |= arguments_of(setup)
    if isinstance(old["graph"], list):
        # A change is meant for every family of a blend, and an entry's own value would hide it.
        changed = changes.keys() - {"graph"}
        old["graph"] = [_entry_without(entry, changed) for entry in old["graph"]]
    new = old | changes
    graph = plain_graph(new["graph"])
    if graph == old["graph"] and new["distribution"] is old["distribution"]:
        return new

    algorithm = registry.lookup(changes["name"]) if "name" in changes else setup.algorithm
    lasting = {"name", *COMMON_ARGUMENTS, *builder_of(algorithm, graph, new["distribution"]).known}
    if graph != old["graph"]:
        lasting.discard("p")  # It means something else in each family.
        if families.DEFAULT in (graph, old["graph"]):
            lasting.discard("k")  # It counts communities there, and neighbours in a ring.
    return {name: value for name, value in old.items() if name in lasting} | changes


def _entry_without(entry: object, names: Collection[str]) -> object:
    """An entry of a list of families, without its own values for these options."""
    if not isinstance(entry, dict):
        return entry
    return {name: value for name, value in entry.items() if name not in names}

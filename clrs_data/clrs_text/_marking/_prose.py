"""Whether a clause plainly states a value. Any word that is not known might deny it."""

import re

from clrs_data.clrs_text._marking._finding import DOUBT, undecorated
from clrs_data.samplers.engine import Algorithm, description_of

_PLAIN = """
    a an the this that these it s i we us you my our your all each every both of in on at to for
    from with by as and after among which here is are be will would must has have ll been let
    so thus hence therefore then now finally indeed yes sure clearly think believe become get got go
    obtain obtained give given yield produce produced return returned print occur lie located find
    found see follow following leave end up run running apply applying using performing compute
    computed comparing starting sort sorted sorting search traversal algorithm step trace
    final correct right expected answer result resulting output response prediction solution input
    assistant value number index indices position argmin node vertex vertices list array sequence
    matrix vector table mask element entry item order ascending increasing graph tree rooted source
    parent predecessor pointer least lowest smallest shortest optimal best first third π
    ok okay well just simply once again above below based according accordingly overall way form
    format represented written shown listed arranged rearranged ordered placed complete completed
    done finished full whole entire original new updated requested required desired corresponding
    respectively level round pass iteration edge path distance adjacency exploring visiting
    tracing checking scanning processing executing execution calculated determined
"""
_ORDER = re.compile(r"\b(?:to (?:largest|greatest|highest|biggest)|non-?decreasing)\b", re.I)
_WORD = re.compile(r"(?<!\d)[^\W\d_]++")  # Not the e of 1e-3.
# A colon hands its clause on to the next lines, and a line that ends in a value is complete.
_SENTENCE_END = re.compile(r"[.!?]\s|[^:\s] *+\n\n|[]\d] *+\n")
_CLAUSE_END = re.compile(r"[^]\d][,;] |[^:\s] *+\n")
_AFTER = re.compile(r"[.!]\s|\n|\b(?:because|since)\b")


def is_plain(algorithm: Algorithm, before: str, after: str = "") -> bool:
    """Whether the clause has only plain words and the task's own, and its sentence no doubt."""
    task, step = description_of(algorithm).get("task", ""), algorithm.text_layout.get("step", "")
    own = algorithm.name, *algorithm.spec, task, step
    lead = _SENTENCE_END.split(undecorated(before))[-1]
    tail = _AFTER.split(undecorated(after), maxsplit=1)[0]
    words = _words(_CLAUSE_END.split(lead)[-1], tail)
    return words <= _words(_PLAIN, *own) and not DOUBT.search(f"{lead} {tail}")


def _words(*texts: str) -> set[str]:
    return {
        word.removesuffix("s") for word in _WORD.findall(_ORDER.sub("", " ".join(texts)).lower())
    }

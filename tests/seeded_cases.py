"""The seeded data whose digests are stored. The reference suite checks them against dm-clrs."""

import json
import pathlib

DIGESTS = json.loads((pathlib.Path(__file__).parent / "stored" / "seeded_digests.json").read_text())

POOL = 48
CASES = {
    "defaults": {"length": 9, "seed": 1},
    "ties": {
        "length": 9,
        "seed": 2,
        "truncate_decimals": 1,
        "p": (0.2, 0.6, 0.9),
        "length_needle": -4,
        "chars": 2,
    },
}


def pool(library, name, case):
    sampler, _ = library.build_sampler(name, POOL, **CASES[case])
    return sampler.next()

"""The rule of edge lists: a sparse batch, made dense, is the dense batch of the same graphs."""

from clrs_data._batches import to_dense
from clrs_data._checking._compare import compare_trees
from clrs_data.samplers.random import threefry
from clrs_data.samplers.sources import Task


def check_sparse(dense: Task, batch_size: int, seed: int) -> None:
    sparse = dense.replace(sparse=True)
    try:
        listed = to_dense(sparse.sample(threefry.seed_key(seed), batch_size))
        compare_trees(listed, dense.run(dense.problems_of(listed)))
    except (AssertionError, AttributeError, TypeError, ValueError) as error:
        raise AssertionError(
            f"{dense.name} on {dense.num_nodes} nodes: an edge list does not give what a matrix "
            f"does. Reach the graph through ops.as_graph alone. {error}"
        ) from error

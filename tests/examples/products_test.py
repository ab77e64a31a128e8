import jax
import jax.numpy as jnp
import numpy as np
from absl.testing import absltest, parameterized

import clrs_data as cd
from clrs_data import supervision
from network.products import Factored, product


def random_arrays(*shapes):
    rng = np.random.default_rng(0)
    return [rng.normal(size=shape).astype(np.float32) for shape in shapes]


class ProductsTest(parameterized.TestCase):
    @parameterized.parameters(1, 3)
    def test_values_and_gradients_are_the_plain_products(self, batch_size):
        arrays = random_arrays((batch_size, 2, 2, 3), (3, 4), (batch_size, 2, 2, 5), (9, 6), (6, 2))

        def factored(features, basis, more, first, second):
            edges = Factored(features, basis).joined(more)
            self.assertEqual(edges.shape, (batch_size, 2, 2, 9))
            return product(jnp.tanh(product(edges, first)), second).var()

        def plain(features, basis, more, first, second):
            return (jnp.tanh(jnp.concatenate([features @ basis, more], -1) @ first) @ second).var()

        ours, truth = (jax.jit(jax.value_and_grad(f, range(5)))(*arrays) for f in (factored, plain))
        cd.compare_trees(ours, truth, rtol=1e-4, atol=1e-5)

    @parameterized.parameters(
        ("dijkstra", {}),
        ("dijkstra", {"sparse": True}),
        ("minimum", {"pred_as_input": True}),
        ("segments_intersect", {}),  # It has nothing on its edges.
    )
    def test_factored_edges_give_the_same_logits(self, name, options):
        task = cd.make(name, 4, **options)
        coders = supervision.Coders(task, 6)
        shapes = jax.eval_shape(coders.init, jax.random.key(0))
        leaves = random_arrays(*(leaf.shape for leaf in jax.tree.leaves(shapes)))
        params = jax.tree.unflatten(jax.tree.structure(shapes), leaves)  # With biases other than 0.

        @jax.jit
        def both_ways(params, view):
            latents = coders.encode(params, view)
            factored = Factored(*coders.edge_factors(params, view))
            ours = coders.decode(params, latents._replace(edges=factored), view)
            truth = coders.decode(params, latents, view)
            return (factored @ jnp.eye(6), ours), (latents.edges, truth)

        view = supervision.view(task.sample(jax.random.key(0), 2, max_steps=1))
        cd.compare_trees(*both_ways(params, view), rtol=1e-4, atol=1e-4)


if __name__ == "__main__":
    absltest.main()

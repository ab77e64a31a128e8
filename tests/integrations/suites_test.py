"""`suites.run` follows a module of Flax NNX or Equinox as it trains, and compiles it once."""

import equinox as eqx
import jax
import jax.numpy as jnp
from absl.testing import absltest
from flax import nnx

from tests import compilations
from tests.suites.reuse_test import FIRST, LAST, expected, rows_of, weighted


class ModulesTest(absltest.TestCase):
    def check(self, predict, set_weights, **options):
        set_weights(jnp.asarray(FIRST))
        self.assertEqual(rows_of(predict, **options), expected(last=False))
        set_weights(jnp.asarray(LAST))
        with compilations.counted() as compiled:
            rows = rows_of(predict, **options)
        self.assertEqual(rows, expected(last=True))
        self.assertEmpty(compiled)

    def test_an_nnx_module_that_is_updated_in_place(self):
        model = nnx.Linear(5, 5, rngs=nnx.Rngs(0))

        def weights_of(model):
            return nnx.relu(model(jnp.zeros(5)))

        def set_weights(weights):
            model.bias[...] = weights

        self.check(lambda task, batch: weighted(weights_of(model), task, batch), set_weights)
        jitted = nnx.jit(weights_of)
        self.check(lambda task, batch: weighted(jitted(model), task, batch), set_weights, jit=False)

    def test_an_equinox_module_that_is_rebound(self):
        model = eqx.nn.MLP(5, 5, 5, depth=1, key=jax.random.key(0))

        def weights_of(model):
            return model(jnp.zeros(5))

        def set_weights(weights):
            nonlocal model
            model = eqx.tree_at(lambda model: model.layers[-1].bias, model, 100 * weights)

        self.check(lambda task, batch: weighted(weights_of(model), task, batch), set_weights)
        jitted = eqx.filter_jit(weights_of)
        self.check(lambda task, batch: weighted(jitted(model), task, batch), set_weights)


if __name__ == "__main__":
    absltest.main()

"""Around dm-clrs's own one-step network, `unroll` gives dm-clrs's logits."""

import functools

import clrs
import haiku as hk
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from absl.testing import absltest, parameterized
from clrs._src import decoders, encoders, nets

import clrs_data as cd
from clrs_data import supervision

KEY, WIDTH = jax.random.key(0), 4
SETTINGS = [(mode, forcing) for mode in ("soft", "hard") for forcing in (0.0, 1.0)]


def theirs(probes):
    return tuple(clrs.DataPoint(p.name, p.location, p.type_, p.data) for p in probes)


class OneStep(nets.Net):
    """The same parameters under the same names, and no loop."""

    def __call__(self, inputs, hints, hidden):
        (encoding,), (decoding,) = self._construct_encoders_decoders()
        self.processor = self.processor_factory(self.hidden_dim)
        hidden, outputs, hints, _ = self._one_step_pred(
            inputs, hints, hidden, *hidden.shape[:2], None, self.spec[0], encoding, decoding, True
        )
        return hidden, hints | outputs


@hk.transform
def network(kind, task, mode, forcing, *arguments):
    classes = task.num_classes
    return kind(
        spec=[task.spec],
        hidden_dim=WIDTH,
        encode_hints=True,
        decode_hints=True,
        # It passes messages along the adjacency, which the hints change.
        processor_factory=clrs.get_processor_factory("pgn", use_ln=True, nb_triplet_fts=0),
        use_lstm=False,
        encoder_init="default",
        dropout_prob=0.0,
        hint_teacher_forcing=forcing,
        hint_repred_mode=mode,
        nb_dims=[{name: classes.get(name, 1) for name in task.spec}],
    )(*arguments)


class UnrollTest(parameterized.TestCase):
    @parameterized.parameters(cd.CLRS_30_ALGS)
    def test_logits(self, name):
        # Only in training does its decoder force hints, and then it also adds noise.
        quiet = functools.partial(decoders.log_sinkhorn, noise_rng_key=None)
        self.enterContext(
            absltest.mock.patch.object(
                decoders, "log_sinkhorn", lambda noise_rng_key, **given: quiet(**given)
            )
        )
        (task,) = cd.training_tasks(name, lengths=[9 if "matcher" in name else 5])
        batch = task.sample(KEY, 3)
        inputs, hints, lengths = batch.features
        features = [clrs.Features(theirs(inputs), theirs(hints), lengths)]
        whole = features, False, 0, True, False
        rng = np.random.default_rng(0)
        params = jax.tree.map(
            lambda x: rng.normal(size=x.shape).astype(np.float32) / 2,
            jax.eval_shape(lambda: network.init(KEY, nets.Net, task, "soft", 0.0, *whole)),
        )

        @jax.jit
        def step(hidden, view):
            stages = theirs(view.probes[: len(inputs)]), theirs(view.probes[len(inputs) :])
            return network.apply(params, KEY, OneStep, task, "soft", 0.0, *stages, hidden)

        @jax.jit
        def both():
            start = jnp.zeros((3, task.num_nodes, WIDTH))
            return [
                (
                    supervision.unroll(step, start, batch, None, *setting)[0],
                    network.apply(params, KEY, nets.Net, task, *setting, *whole),
                )
                for setting in SETTINGS
            ]

        live = np.asarray(batch.features.live_rows)[1:]
        for setting, (ours, (outputs, rows)) in zip(SETTINGS, jax.device_get(both()), strict=True):
            close = functools.partial(np.testing.assert_allclose, rtol=2e-3, atol=2e-3)
            for probe in batch.outputs:
                close(ours[probe.name], outputs[probe.name], err_msg=f"{probe.name} {setting}")
            for probe in hints if len(live) else ():
                expected = np.stack([row[probe.name] for row in rows])[live]
                close(ours[probe.name][1:][live], expected, err_msg=f"{probe.name} {setting}")

    @parameterized.parameters(cd.CLRS_30_ALGS)
    def test_links(self, name):
        (task,) = cd.training_tasks(name, lengths=[9 if "matcher" in name else 5])
        view = supervision.view(task.sample(KEY, 3))
        adjacency = np.tile(np.eye(task.num_nodes), (3, 1, 1))
        for probe in theirs(view.probes):
            adjacency = encoders.accum_adj_mat(
                encoders.preprocess(probe, task.num_nodes), adjacency
            )
        np.testing.assert_array_equal(view.links, adjacency > 0)

    @pytest.mark.optimized
    def test_sinkhorn(self):
        logits = jax.random.normal(KEY, (2, 5, 5))
        for key, steps in ((None, 25), (KEY, 10)):
            expected = decoders.log_sinkhorn(logits, steps, 0.1, True, key)
            found = supervision.sinkhorn(logits, steps=steps, key=key)
            np.testing.assert_allclose(np.exp(found), np.exp(expected), atol=1e-4)


if __name__ == "__main__":
    absltest.main()

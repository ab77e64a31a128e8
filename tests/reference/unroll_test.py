"""Around dm-clrs's own one-step network, `unroll` gives dm-clrs's logits. So do `Coders`."""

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
from tests import own_algorithms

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


class WithoutProcessor(OneStep):
    """Its processor has no parameters, and changes both the nodes and the edges."""

    def _one_step_pred(self, *arguments):
        def process(nodes, edges, graph, adjacency, hidden, **_):
            return jnp.tanh(hidden), jnp.sin(edges)

        process.inf_bias = process.inf_bias_edge = False
        self.processor = process
        return super()._one_step_pred(*arguments)


class Pointing(own_algorithms.Countdown):
    spec = {  # noqa: RUF012
        "pos": ("input", "node", "scalar"),
        "key": ("input", "node", "scalar"),
        "at": ("hint", "graph", "pointer"),
        "mean": ("output", "graph", "scalar"),
    }

    def done(self, problem, state):
        return state == 0

    def hints(self, problem, state):
        return {"at": state}


def as_ours(params, task):
    """dm-clrs's parameters as `Coders` has them."""
    by_name = {module.rpartition("algo_0_")[2]: layer for module, layer in params.items()}

    def layers_of(prefix):
        names = [prefix, *(f"{prefix}_{number}" for number in range(1, 5))]
        return [by_name[name] for name in names if name in by_name]

    layer_names = {
        "node": ["node", "target", "edge", "score"],
        "edge": ["sender", "receiver", "edge", "target", "score"],
        "graph": ["pooled", "graph", "target"],
    }
    ours = {}
    for name, (_, location, _) in task.spec.items():
        decoders = zip(layer_names[location], layers_of(f"{name}_dec_linear"), strict=False)
        ours[name] = {layer: {"weights": x["w"], "bias": x["b"]} for layer, x in decoders}
        encoders = layers_of(f"{name}_enc_linear")[::-1]  # An edge pointer has two.
        if encoders:
            weights = np.concatenate([x["w"] for x in encoders])
            ours[name]["encoder"] = {"weights": weights, "bias": sum(x["b"] for x in encoders)}
    return ours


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

    @parameterized.parameters(*cd.CLRS_30_ALGS, "graph pointer")
    def test_coders(self, name):
        if name == "graph pointer":  # None of the 30 has one.
            name = own_algorithms.register(self, Pointing)
        (task,) = cd.training_tasks(name, lengths=[9 if "matcher" in name else 5])
        rng = np.random.default_rng(0)

        def random_like(x):
            return rng.uniform(-1, 1, x.shape).astype(np.float32)

        @jax.jit
        def soft_view(batch):
            """A view of predicted hints, in which a pointer and its transpose differ."""
            shapes = supervision.logit_shapes(batch)
            rows = {hint.name: np.zeros(shapes[hint.name][1:]) for hint in batch.features.hints}
            outputs = {probe.name: np.zeros(shapes[probe.name]) for probe in batch.outputs}
            logits = jax.tree.map(random_like, rows | outputs)
            longer = batch._replace(features=batch.features._replace(lengths=jnp.full(2, 3)))
            _, _, views = supervision.unroll(
                lambda _, view: (None, logits, view), None, longer, has_aux=True
            )
            return jax.tree.map(lambda x: x[2], views)

        batch = task.sample(KEY, 2, max_steps=3)
        view = soft_view(batch)
        count = len(batch.features.inputs)
        hidden = random_like(np.zeros((2, task.num_nodes, WIDTH)))
        arguments = theirs(view.probes[:count]), theirs(view.probes[count:]), hidden
        setting = KEY, WithoutProcessor, task, "soft", 0.0, *arguments
        params = jax.tree.map(random_like, jax.eval_shape(lambda: network.init(*setting)))
        _, expected = jax.jit(lambda: network.apply(params, *setting))()

        coders = supervision.Coders(task, WIDTH)

        @jax.jit
        def logits(params):
            nodes, edges, graph = coders.encode(params, view)
            nodes = jnp.concatenate([nodes, hidden, jnp.tanh(hidden)], -1)
            edges = jnp.concatenate([edges, jnp.sin(edges)], -1)
            return coders.decode(params, supervision.Latents(nodes, edges, graph), view)

        found = logits(as_ours(params, task))
        self.assertCountEqual(found, expected)
        for probe, values in found.items():
            if task.spec[probe][2] == "permutation_pointer":  # Its diagonal is -1e9, or -1e6.
                values, expected[probe] = np.exp(values), np.exp(expected[probe])
            np.testing.assert_allclose(values, expected[probe], 1e-3, 1e-3, err_msg=probe)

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

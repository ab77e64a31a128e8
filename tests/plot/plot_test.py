import contextlib
import functools
import io
import itertools
import subprocess
import sys
from unittest import mock

import jax
import numpy as np
import pytest
from absl.testing import parameterized
from matplotlib.quiver import Quiver
from PIL import Image

import clrs_data as cd
from clrs_data import _cli
from clrs_data._plot import animate, plot
from clrs_data.samplers.algorithms import registry
from tests import own_algorithms, temporary


@functools.cache
def batch(name):
    return cd.build_sampler(name, -1, 5, seed=1, track_max_steps=False)[0].next(1)


def legend(figure):
    return [text.get_text() for text in figure.legends[0].texts]


def titles(figure):
    return [axes.get_title() for axes in figure.axes]


def bars(axes):
    """Heights, from left to right."""
    return [bar.get_height() for bar in sorted(axes.patches, key=lambda bar: bar.get_x())]


class StripTest(parameterized.TestCase):
    @parameterized.parameters(
        ("activity_selector", "s to f"),
        ("dijkstra", "in_queue"),
        ("jarvis_march", "in_hull"),
        ("lcs_length", "b (in each cell)"),
        ("naive_string_matcher", "match"),
    )
    def test_each_view_draws_with_a_legend(self, name, entry):
        figure = plot(name, batch(name), steps=1)
        self.assertIn(entry, legend(figure))
        self.assertStartsWith(figure._repr_png_().hex(), b"\x89PNG".hex())

    def test_the_first_string_names_a_tables_rows(self):
        sample = cd.trace("lcs_length", x=[0, 0, 1], y=[2, 3])
        texts = plot("lcs_length", sample, steps=1).axes[0].texts
        rows, columns = ([t.get_text() for t in texts if t.get_position()[i] == -1] for i in (0, 1))
        self.assertEqual(("".join(rows).lower(), "".join(columns).lower()), ("aab", "cd"))

    def test_a_task_stands_for_its_name(self):
        task, sample = cd.make("insertion_sort", length=5), batch("insertion_sort")
        self.assertEqual(titles(plot(task, sample, steps=[2])), ["step 2", "output"])
        self.assertIn("<img", animate(task, cd.trace("insertion_sort", key=[1]))._repr_html_())

    def test_bars_follow_the_sort(self):
        sample = batch("insertion_sort")
        keys = sample.features.inputs[1].data[0].tolist()
        figure = plot("insertion_sort", sample, steps=3)
        self.assertEqual(titles(figure), ["step 0", "step 2", "step 4", "output"])
        self.assertEqual(bars(figure.axes[0]), keys)
        self.assertEqual(bars(figure.axes[1]), sorted(keys[:3]) + keys[3:])
        self.assertEqual(bars(figure.axes[3]), sorted(keys))

    def test_a_cycle_is_drawn_as_its_list(self):
        sample = batch("insertion_sort")
        _, cycles = cd.process_permutations(cd.SPECS["insertion_sort"], iter([sample]), True)
        figure = plot("insertion_sort", next(cycles), steps=[])
        self.assertEqual(bars(figure.axes[0]), sorted(sample.features.inputs[1].data[0].tolist()))

    def test_a_transformed_task_without_hints(self):
        task = cd.make("minimum", 4, pred_as_input=True, random_pos=True)
        samples = task.sample(jax.random.key(0), 3, hints=False)
        figure = plot("minimum", samples, index=2)
        self.assertEqual(titles(figure), ["input", "output"])
        self.assertEqual(bars(figure.axes[0]), samples.features.inputs[1].data[2].tolist())

    def test_arrows_lead_to_parents(self):
        sample = cd.trace("bfs", A=[[0, 0, 1, 0], [0] * 4, [1, 0, 0, 0], [0] * 4], s=0)
        (output,) = plot("bfs", sample, steps=[]).axes
        (arrows,) = output.findobj(Quiver)
        self.assertEqual(arrows.N, 1)
        self.assertLess(arrows.Y[0], -0.8)  # From node 2, at the bottom, to node 0.
        self.assertGreater(arrows.Y[0] + arrows.V[0], 0.8)

    def test_a_users_probes_are_drawn_and_their_names_stay_text(self):
        odd = r"$\nonsense{$"
        spec = {odd: ("output", "node", "mask"), "up": ("output", "node", "pointer")}
        outputs = tuple(cd.DataPoint(n, *spec[n][1:], np.array([[0, 0, 1]])) for n in spec)
        sample = cd.Feedback(cd.Features((), (), np.array([1])), outputs)
        mine = type("Mine", (own_algorithms.Countdown,), {"spec": spec})
        figure = plot(own_algorithms.register(self, mine), sample)
        figure.canvas.draw()
        self.assertEqual(legend(figure), ["up", odd])

    def test_a_role_may_name_a_hint_or_its_output(self):
        def keys(**roles):
            with mock.patch.object(registry.lookup("dijkstra"), "picture_roles", roles):
                return legend(plot("dijkstra", batch("dijkstra"), steps=[1]))

        self.assertIn("pi", keys(pointer="pi"))
        self.assertEqual(keys(pointer="pi_h"), keys(pointer="pi"))

    def test_a_chunk_marks_its_boundaries(self):
        chunk = next(cd.chunkify(itertools.repeat(batch("insertion_sort")), 12))
        first, last = plot("insertion_sort", chunk).axes[0].lines
        self.assertEqual(first.get_xdata().round().tolist(), [0, 5, 10])
        self.assertEqual(last.get_xdata().round().tolist(), [4, 9])
        with self.assertRaisesRegex(TypeError, "animate takes whole trajectories"):
            animate("insertion_sort", chunk)

    def test_another_algorithms_batch_is_refused_though_its_outputs_match(self):
        sample = cd.trace("bfs", A=[[0, 1], [1, 0]], s=0)
        chunk = next(cd.chunkify([sample], 2))
        for draw, feedback in ((plot, sample), (plot, chunk), (animate, sample)):
            with self.assertRaisesRegex(ValueError, "mst_prim"):
                draw("mst_prim", feedback)

    @parameterized.parameters(
        ("insertion_sort", {"steps": [5]}, "between 0 and 4"),
        ("insertion_sort", {"steps": 0}, "at least 1"),
        ("insertion_sort", {"steps": [0] * 49}, "limit is 48"),
        ("insertion_sort", {"index": 1}, "index"),
        ("bfs", {}, "another algorithm"),
    )
    def test_bad_arguments(self, name, options, message):
        with self.assertRaisesRegex(ValueError, message):
            plot(name, batch("insertion_sort"), **options)

    def test_a_notebook_plays_an_animation(self):
        page = animate("insertion_sort", batch("insertion_sort"))._repr_html_()
        self.assertEqual(page.count("data:image/png"), 8)

    @pytest.mark.slow
    def test_matplotlib_is_optional(self):
        with (
            mock.patch.dict(sys.modules, matplotlib=None),
            self.assertRaisesRegex(ImportError, r"\[plot\]"),
        ):
            plot("insertion_sort", batch("insertion_sort"))
        code = "import sys, clrs_data._cli.show; sys.exit('matplotlib' in sys.modules)"
        self.assertEqual(subprocess.run([sys.executable, "-c", code]).returncode, 0)


def copied(sample):
    """Perfect predictions of a batch's hints and outputs."""
    return {probe.name: np.array(probe) for probe in (*sample.features.hints, *sample.outputs)}


def shaded(axes):
    """The places of the bars that are marked as wrong."""
    return [patch.get_x() + 0.5 for patch in axes.patches if patch.get_facecolor()[3] < 1]


class PredictionsTest(parameterized.TestCase):
    def test_the_steps_around_the_first_mistake_are_drawn_and_its_node_is_shaded(self):
        sample = cd.trace("insertion_sort", key=[1, 2, 3, 4, 5])
        predictions = copied(sample)
        predictions["pred_h"][0] = -1  # This row is given.
        predictions["j"][3, 0] = [0, 1, 0, 0, 0]
        figure = plot("insertion_sort", sample, predictions=predictions)
        self.assertEndsWith(figure.get_suptitle(), "first mistake at step 3")
        self.assertEqual(titles(figure)[::2], ["step 2", "step 3", "step 4", "output"])
        right = "model: right"
        self.assertEqual(titles(figure)[1::2], [right, "model: wrong j", right, right])
        self.assertEqual([shaded(axes) for axes in figure.axes if shaded(axes)], [[1]])

    def test_only_what_is_predicted_is_drawn_and_a_scalar_may_miss_by_atol(self):
        sample = batch("dijkstra")
        predictions = {"d": np.asarray(sample.probe("d")) + 0.01}
        for atol, title in ((0, "model: wrong d"), (0.02, "model: right")):
            figure = plot("dijkstra", sample, steps=[1], predictions=predictions, atol=atol)
            self.assertEqual(titles(figure), ["step 1", title, "output"])
            self.assertEmpty(figure.axes[1].findobj(Quiver))

    def test_a_wrong_cell_is_boxed(self):
        sample = cd.trace("lcs_length", x=[0, 0, 1], y=[0, 3])
        predictions = copied(sample)
        predictions["c"][1, 0, 2, 4] += 1
        figure = plot("lcs_length", sample, steps=[1], predictions=predictions)
        (box,) = figure.axes[1].collections[-1].get_paths()
        self.assertEqual(box.vertices[0].tolist(), [0.5, 1.5])

    @parameterized.parameters(cd.algorithm_names())
    @pytest.mark.slow_except("'naive_string_matcher'")
    def test_garbage_is_drawn(self, name):
        sample = batch(name)
        rng = np.random.default_rng(0)
        garbage = [-1, 0, 1, 2, 99, np.nan]
        predictions = {k: rng.choice(garbage, x.shape) for k, x in copied(sample).items()}
        last = int(sample.features.lengths[0]) - 1
        figure = plot(name, sample, steps=[last], predictions=predictions)
        figure.draw_without_rendering()
        self.assertStartsWith(titles(figure)[-1], "model: ")

    @parameterized.parameters(
        ("mst_kruskal", {"sparse": True, "p": (1.0,)}, "in_mst_h"),
        ("insertion_sort", {"permutations": True}, "j"),
    )
    @pytest.mark.slow
    def test_a_padded_sample_agrees_with_first_mistake(self, name, options, hint):
        task = cd.make(name, (4, 5), **options)
        sample = task.sample(jax.random.key(0), 2, length=np.array([5, 4]))
        predictions = copied(sample)
        predictions[hint][2, 1, 1] = np.nan
        self.assertEqual(cd.supervision.first_mistake(sample, predictions)[1], 2)
        wrong, right = (plot(task, sample, index=i, predictions=predictions) for i in (1, 0))
        self.assertEndsWith(wrong.get_suptitle(), "first mistake at step 2")
        self.assertEqual(set(titles(right)[1::2]), {"given", "model: right"})

    @pytest.mark.slow
    def test_an_animation_runs_the_model_beside_the_truth(self):
        sample = batch("insertion_sort")
        animation = animate("insertion_sort", sample, predictions={"i": 0 * copied(sample)["i"]})
        self.assertEqual(titles(animation._fig), ["step 0", "given"])
        self.assertEqual(animation._repr_html_().count("data:image/png"), 8)
        self.assertEqual(titles(animation._fig), ["output", ""])


class CommandTest(parameterized.TestCase):
    def show(self, options, out):
        line = f"show insertion_sort --length 5 {options} --out"
        with contextlib.redirect_stderr(io.StringIO()) as errors:
            return _cli.main([*line.split(), str(out)]), errors.getvalue()

    @parameterized.parameters(
        ("--steps 0,3", "a.png", b"\x89PNG"),
        ("--steps 1", "a.pdf", b"%PDF"),
        ("--chunk-length 8 --batch-size 1", "a.svg", b"<?xm"),
    )
    def test_formats(self, options, name, magic):
        path = temporary.folder(self) / name
        self.assertEqual(self.show(options, path), (0, ""))
        self.assertEqual(path.read_bytes()[:4], magic)
        self.assertIn("--overwrite", self.show(options, path)[1])

    def test_a_gif_has_every_step_and_the_output(self):
        path = temporary.folder(self) / "a.gif"
        self.show("", path)
        with Image.open(path) as gif:
            self.assertEqual(gif.n_frames, 6)

    @parameterized.parameters(
        ("", "a.txt", ".png"),
        ("--length 100000", "a.png", "limit is 128"),
        ("--chunk-length 100000", "a.png", "limit is 512"),
        ("--chunk-length 4 --batch-size 100000", "a.png", "limit is 128"),
        ("--batch-size 2", "a.png", "--chunk-length"),
        ("--steps 2", "a.gif", "every step"),
        ("--steps 9,", "a.png", "between 0 and 4"),
    )
    def test_refusals_write_nothing(self, options, name, message):
        folder = temporary.folder(self)
        status, errors = self.show(options, folder / name)
        self.assertEqual(status, 2)
        self.assertIn(message, errors)
        self.assertEmpty(list(folder.iterdir()))

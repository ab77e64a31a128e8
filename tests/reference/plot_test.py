"""Every algorithm is drawn, from dm-clrs's own batches."""

import clrs
import numpy as np
from absl.testing import parameterized

import clrs_data as cd
from clrs_data._plot import plot


class PlotTest(parameterized.TestCase):
    @parameterized.parameters(sorted(cd.SPECS))
    def test_first_step_and_output_look_different(self, name):
        sampler, _ = clrs.build_sampler(name, 2, length=10, seed=4)
        figure = plot(name, sampler.next(), index=1, steps=[0])
        figure.canvas.draw()
        pixels = np.asarray(figure.canvas.buffer_rgba())[::-1]
        colours = []
        for axes in figure.axes:
            left, bottom, right, top = axes.bbox.extents.astype(int)
            colours.append(np.bincount(pixels[bottom:top, left:right, 0].ravel(), minlength=256))
            self.assertGreater(colours[-1][:250].sum(), 300)
        self.assertFalse(np.array_equal(*colours))

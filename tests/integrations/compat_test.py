import io

import torch
from absl.testing import absltest

from clrs_data import compat


class TorchTest(absltest.TestCase):
    def test_arrays_and_specs(self):
        sampler, spec = compat.build_sampler("bfs", 2, 4, seed=0)
        batch = sampler.next()
        tensors = [torch.from_numpy(p.data) for p in batch.features.inputs + batch.outputs]
        self.assertEqual([x.dtype for x in tensors[-3:]], [torch.int64, torch.float64, torch.int64])
        torch.save(spec, file := io.BytesIO())
        self.assertEqual(torch.load(io.BytesIO(file.getvalue()), weights_only=True), spec)


if __name__ == "__main__":
    absltest.main()

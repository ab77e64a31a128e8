"""Trains a PyTorch Geometric network on bellman_ford at up to 16 nodes, and scores it at 64.

    python examples/train_pyg.py --epochs 15

It needs torch and torch-geometric.
"""

from collections.abc import Mapping

import torch
from absl import app, flags
from torch import Tensor, nn
from torch_geometric.data import Batch, Data
from torch_geometric.loader import DataLoader
from torch_geometric.utils import scatter, softmax

import clrs_data as cd

WIDTH = 32
BATCH_SIZE = 32
EPOCH_SIZE = 100 * BATCH_SIZE

EPOCHS = flags.DEFINE_integer("epochs", 15, f"How many epochs of {EPOCH_SIZE} fresh graphs.")


class Network(nn.Module):
    """A round of messages for each step of the algorithm, and then a logit for each edge."""

    def __init__(self) -> None:
        super().__init__()
        self.encode = nn.Linear(1, WIDTH)
        self.send = nn.Linear(WIDTH, WIDTH)
        self.weigh = nn.Linear(2, WIDTH)
        self.update = nn.Sequential(nn.Linear(2 * WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH))
        self.receive = nn.Linear(WIDTH, WIDTH)
        self.point = nn.Sequential(nn.ReLU(), nn.Linear(WIDTH, 1))

    def forward(self, graphs: Batch) -> Tensor:
        """Logits `[E]`: edge (u, v) scores that u is the parent of v."""
        senders, receivers = graphs.edge_index
        edges = self.weigh(torch.stack([graphs.A, senders == receivers], 1))
        hidden = self.encode(graphs.s[:, None])
        node_steps = graphs.lengths[graphs.batch, None]
        for step in range(graphs.lengths.max()):
            messages = self.send(hidden).index_select(0, senders) + edges
            received = scatter(messages, receivers, reduce="max")
            updated = self.update(torch.cat([hidden, received], 1))
            hidden = torch.where(step < node_steps, updated, hidden)
        pairs = self.send(hidden)[senders] + edges + self.receive(hidden)[receivers]
        return self.point(pairs)[:, 0]


def train(task: cd.Task, epochs: int) -> Network:
    """A network that has seen each of its graphs once."""
    torch.manual_seed(0)
    network = Network()
    loader = DataLoader(cd.PygDataset(task, EPOCH_SIZE, hints=False), BATCH_SIZE)
    optimizer = torch.optim.Adam(network.parameters(), 1e-2)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, epochs * len(loader))
    for _ in range(epochs):
        for graphs in loader:
            senders, receivers = graphs.edge_index
            is_parent = graphs.pi_index[receivers] == senders
            loss = -softmax(network(graphs), receivers)[is_parent].add(1e-9).log().mean()
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimizer.step()
            schedule.step()
    return network


def experiment(epochs: int) -> cd.suites.Report:
    """Trains a network, and scores it at three sizes."""
    task = cd.make("bellman_ford", length=range(4, 17))
    network = train(task, epochs)

    def predict(task: cd.Task, batch: cd.Feedback) -> Mapping[str, object]:
        pieces = cd.to_edge_list(batch).pyg_graphs(torch.from_numpy)
        with torch.no_grad():
            logits = network(Batch.from_data_list([Data(**piece) for piece in pieces]))
        by_sample = cd.from_edge_list(batch, {"pi": logits}, layout="index")
        return cd.supervision.predictions(batch, by_sample)

    suite = cd.suites.sweep(task, length=[16, 32, 64])
    return cd.suites.run(predict, suite, BATCH_SIZE, hints=False, jit=False)


if __name__ == "__main__":
    app.run(lambda _: print(experiment(EPOCHS.value)))

"""Trains a small transformer on CLRS-Text, and plots its accuracy by length.

    python examples/train_text.py 'minimum(length=range(4, 9))' --plot accuracy.png

The tokens are made inside the training step. Positions are a sorted random draw from a longer range
(Ruoss et al., 2023), so that a longer text shows none that is new. It needs optax and matplotlib.
"""

import argparse
import functools
import pathlib
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import optax
import tqdm
from jax import Array

import clrs_data as cd
from clrs_data import clrs_text
from network.layers import Layers, Params

WIDTH, HEADS, DEPTH, WINDOW, BATCH_SIZE, TEST_SAMPLES = 64, 4, 3, 6, 32, 256


def transformer(layers: Layers, ids: Array, positions: Array) -> Array:
    """The logits of each next token."""
    letters = layers.linear("embed", jax.nn.one_hot(ids, len(clrs_text.VOCABULARY)), WIDTH // 4)
    # Random positions blur which digit is which, so each token also sees the few before it.
    padded = jnp.pad(letters, [(0, 0), (WINDOW - 1, 0), (0, 0)])
    recent = jnp.concatenate([padded[:, i : i + ids.shape[1]] for i in range(WINDOW)], -1)
    state = layers.linear("window", 10 * recent)
    for block in range(DEPTH):
        mixed = layers.linear(f"{block} qkv", layers.layer_norm(f"{block} a", state), 3 * WIDTH)
        query, key, value = jnp.split(mixed.reshape(*ids.shape, 3 * HEADS, -1), 3, axis=2)
        query, key = rotated(query, positions), rotated(key, positions)
        seen = jax.nn.dot_product_attention(query, key, value, is_causal=True)
        state += layers.linear(f"{block} seen", seen.reshape(state.shape))
        wide = layers.linear(f"{block} up", layers.layer_norm(f"{block} b", state), 2 * WIDTH)
        state += layers.linear(f"{block} down", jax.nn.relu(wide))
    return layers.linear("read", layers.layer_norm("last", state), len(clrs_text.VOCABULARY))


def rotated(values: Array, positions: Array) -> Array:
    """Rotary positions (Su et al., 2021), on half of each head."""
    quarter = values.shape[-1] // 4
    angles = jnp.einsum("bt,f->btf", positions, 0.3 * 0.1 ** jnp.arange(quarter))[:, :, None]
    x, y, rest = jnp.split(values, [quarter, 2 * quarter], -1)
    cos, sin = jnp.cos(angles), jnp.sin(angles)
    return jnp.concatenate([x * cos - y * sin, x * sin + y * cos, rest], -1)


def random_positions(key: Array, rows: int, count: int, span: int) -> Array:
    order = jnp.argsort(jax.random.uniform(key, (rows, span)))
    return jnp.sort(order[:, :count])


def train(task: cd.Task, use_hints: bool, width: int, span: int, steps: int, key: Array) -> Params:
    schedule = optax.warmup_cosine_decay_schedule(0, 3e-3, steps // 20, steps)
    optimizer = optax.chain(optax.clip_by_global_norm(1), optax.adam(schedule))

    @jax.jit
    def init(key: Array) -> Params:
        transformer(layers := Layers({}, WIDTH, key), jnp.zeros((1, 1), int), jnp.zeros((1, 1)))
        return layers.params

    def loss(params: Params, key: Array) -> Array:
        data_key, position_key = jax.random.split(key)
        tokens, _ = clrs_text.sample_tokens(task, data_key, BATCH_SIZE, width, use_hints)
        positions = random_positions(position_key, 1, width, span)[:, :-1]
        logits = transformer(Layers(params, WIDTH), tokens.ids[:, :-1], positions)
        losses = optax.softmax_cross_entropy_with_integer_labels(logits, tokens.ids[:, 1:])
        return losses.mean(where=tokens.loss_mask[:, 1:])

    @jax.jit
    def update(params: Params, moments: optax.OptState, key: Array) -> tuple:
        value, gradients = jax.value_and_grad(loss)(params, key)
        updates, moments = optimizer.update(gradients, moments)
        return optax.apply_updates(params, updates), moments, value

    init_key, data_key = jax.random.split(key)
    moments = optimizer.init(params := init(init_key))
    for step in (progress := tqdm.trange(steps, desc="training", mininterval=5)):
        params, moments, value = update(params, moments, jax.random.fold_in(data_key, step))
        progress.set_postfix(loss=f"{value:.4f}", refresh=False)
    return params


@jax.jit
def continued(params: Params, questions: clrs_text.Tokens, positions: Array) -> Array:
    """Greedy decoding. It works each row out again for each token, which suits short answers."""
    rows, width = jnp.arange(len(questions.ids)), questions.ids.shape[1]

    def is_open(ids: Array, lengths: Array) -> Array:
        return (lengths < width) & (ids[rows, lengths - 1] != clrs_text.END)

    def write(state: tuple[Array, Array]) -> tuple[Array, Array]:
        ids, lengths = state
        best = transformer(Layers(params, WIDTH), ids, positions)[rows, lengths - 1].argmax(-1)
        place = jnp.where(is_open(*state), lengths, width)
        return ids.at[rows, place].set(best, mode="drop"), lengths + is_open(*state)

    start = questions.ids, questions.lengths
    return jax.lax.while_loop(lambda state: is_open(*state).any(), write, start)[0]


def accuracies(
    params: Params, task: cd.Task, use_hints: bool, widths: dict[int, int], span: int, key: Array
) -> dict[int, float]:
    """The share of valid answers at each length, whose positions are drawn for its own width."""
    found, width = {}, max(widths.values()) + 8  # With room for rare ones.
    for length, count in widths.items():
        data_key, position_key = jax.random.split(jax.random.fold_in(key, length))
        tokens, batch = clrs_text.sample_tokens(
            task, data_key, TEST_SAMPLES, width, use_hints, length=length
        )
        positions = random_positions(position_key, TEST_SAMPLES, count, span)
        positions = jnp.pad(positions, [(0, 0), (0, width - count)], "edge")
        rows = continued(params, tokens.questions(), positions)
        text = functools.partial(clrs_text.format_clrs_example, task.name, jax.device_get(batch))
        asked, answers = zip(*(text(use_hints, index=i) for i in range(TEST_SAMPLES)), strict=True)
        said = [
            clrs_text.decode(x)[len(y) :] for x, y in zip(jax.device_get(rows), asked, strict=True)
        ]
        names = [task.name] * TEST_SAMPLES
        rewards = clrs_text.reward(said, question=asked, answer=answers, algo_name=names)
        found[length] = sum(rewards) / TEST_SAMPLES
    return found


def plot(found: dict[int, float], trained: Sequence[int], path: pathlib.Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((5, 3), layout="constrained")
    axes = figure.subplots()
    axes.axvspan(trained[0], trained[-1], color="0.92", label="training sizes")
    axes.plot(list(found), list(found.values()), marker="o")
    axes.set(xlabel="length", ylabel="valid answers", ylim=(0, 1.02))
    axes.legend()
    figure.savefig(path)


def main(argv: list[str] | None = None) -> dict[int, float]:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("task", nargs="?", default="minimum(length=range(4, 9))")
    parser.add_argument("--longer", type=int, nargs="*", default=[9, 10, 12], help="to test too")
    parser.add_argument("--hints", action="store_true", help="show the steps in the answers")
    parser.add_argument("--steps", type=int, default=4000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--plot", type=pathlib.Path, default=pathlib.Path("accuracy.png"))
    arguments = parser.parse_args(argv)

    task = cd.Task.from_config(arguments.task)
    trained = task.length if isinstance(task.length, tuple) else (task.length,)
    tested = task.replace(length=[*trained, *arguments.longer])
    width = clrs_text.tokens_needed(task, 1, arguments.hints)
    # The training sizes keep the spacing of positions that they were trained with.
    widths = {
        length: clrs_text.tokens_needed(task.replace(length=length), 1, arguments.hints)
        for length in arguments.longer
    } | dict.fromkeys(trained, width)
    widths, span = dict(sorted(widths.items())), 2 * max(widths.values())
    train_key, test_key = jax.random.split(jax.random.key(arguments.seed))
    params = train(task, arguments.hints, width, span, arguments.steps, train_key)
    found = accuracies(params, tested, arguments.hints, widths, span, test_key)
    for length, accuracy in found.items():
        print(f"length {length}: {accuracy:.3f}")
    plot(found, trained, arguments.plot)
    return found


if __name__ == "__main__":
    main()

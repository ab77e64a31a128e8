"""Trains a small transformer on CLRS-Text, and plots its accuracy by length.

    python examples/train_text.py 'minimum(length=range(4, 9))' --plot accuracy.png

The tokens are made and packed inside the training step. Positions are a sorted random draw from a
longer range (Ruoss et al., 2023), so that a longer text shows none that is new. Test positions are
as widely spaced as in training, since accuracy falls if they are drawn for a wider row. It needs
optax and matplotlib.
"""

import argparse
import pathlib
from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax
import tqdm
from jax import Array

import clrs_data as cd
from clrs_data import clrs_text
from network.layers import Layers, Params

WIDTH = 64
HEADS = 4
DEPTH = 3
WINDOW = 6  # How many tokens, its own included, each token's embedding sees.

ROWS = 10  # Of packed samples, in one training step.
ROW_SCALE = 3  # A row is so many times as long as the longest sample.
SAMPLES_DRAWN = 48  # Somewhat more than the rows hold.
TEST_SAMPLES = 256


class TrainingState(NamedTuple):
    """What one training step hands to the next."""

    params: Params
    moments: optax.OptState
    carry: clrs_text.Tokens  # The samples that found no room, which keep the mix of lengths.


def transformer(layers: Layers, ids: Array, positions: Array, segments: Array) -> Array:
    """The logits of each next token. A token sees only those before it in its own segment."""
    letters = layers.linear("embed", jax.nn.one_hot(ids, len(clrs_text.VOCABULARY)), WIDTH // 4)
    state = layers.linear("window", 10 * recent_letters(letters, segments))
    same_segment = segments[:, None, :, None] == segments[:, None, None, :]
    for block in range(DEPTH):
        mixed = layers.linear(f"{block} qkv", layers.layer_norm(f"{block} a", state), 3 * WIDTH)
        query, key, value = jnp.split(mixed.reshape(*ids.shape, 3 * HEADS, -1), 3, axis=2)
        query = rotate(query, positions)
        key = rotate(key, positions)
        seen = jax.nn.dot_product_attention(query, key, value, mask=same_segment, is_causal=True)
        state += layers.linear(f"{block} seen", seen.reshape(state.shape))
        wide = layers.linear(f"{block} up", layers.layer_norm(f"{block} b", state), 2 * WIDTH)
        state += layers.linear(f"{block} down", jax.nn.relu(wide))
    return layers.linear("read", layers.layer_norm("last", state), len(clrs_text.VOCABULARY))


def recent_letters(letters: Array, segments: Array) -> Array:
    """Each token's embedding, joined to those of the few before it in its segment.

    Random positions blur which digit of a number is which, and these neighbours tell.
    """
    count = letters.shape[1]
    padded_letters = jnp.pad(letters, [(0, 0), (WINDOW - 1, 0), (0, 0)])
    padded_segments = jnp.pad(segments, [(0, 0), (WINDOW - 1, 0)])
    shifted = []
    for start in range(WINDOW):
        is_own = padded_segments[:, start : start + count] == segments
        shifted.append(jnp.where(is_own[:, :, None], padded_letters[:, start : start + count], 0))
    return jnp.concatenate(shifted, -1)


def rotate(values: Array, positions: Array) -> Array:
    """Rotary positions (Su et al., 2021), on half of each head."""
    quarter = values.shape[-1] // 4
    angles = jnp.einsum("bt,f->btf", positions, 0.3 * 0.1 ** jnp.arange(quarter))[:, :, None]
    x, y, rest = jnp.split(values, [quarter, 2 * quarter], -1)
    cos = jnp.cos(angles)
    sin = jnp.sin(angles)
    return jnp.concatenate([x * cos - y * sin, x * sin + y * cos, rest], -1)


def random_positions(key: Array, rows: int, count: int, span: int) -> Array:
    """For each row, `count` different positions below `span`, in ascending order."""
    order = jnp.argsort(jax.random.uniform(key, (rows, span)))
    return jnp.sort(order[:, :count])


def train(task: cd.Task, use_hints: bool, width: int, span: int, steps: int, key: Array) -> Params:
    """The parameters after `steps` updates, on samples of up to `width` tokens."""
    schedule = optax.warmup_cosine_decay_schedule(0, 3e-3, steps // 20, steps)
    optimizer = optax.chain(optax.clip_by_global_norm(1), optax.adam(schedule))

    @jax.jit
    def init(key: Array) -> TrainingState:
        layers = Layers({}, WIDTH, key)
        one_token = jnp.zeros((1, 1), int)
        transformer(layers, one_token, one_token, one_token)
        carry = clrs_text.Tokens.empty(SAMPLES_DRAWN, width)
        return TrainingState(layers.params, optimizer.init(layers.params), carry)

    def loss(params: Params, packed: clrs_text.Packed, key: Array) -> Array:
        (spread,) = random_positions(key, 1, width, span)
        positions = spread[packed.positions]
        logits = transformer(Layers(params, WIDTH), packed.ids, positions, packed.segments)
        losses = optax.softmax_cross_entropy_with_integer_labels(logits[:, :-1], packed.ids[:, 1:])
        return losses.mean(where=packed.loss_mask[:, 1:])

    @jax.jit
    def update(state: TrainingState, key: Array) -> tuple[TrainingState, Array]:
        data_key, position_key = jax.random.split(key)
        tokens, _ = clrs_text.sample_tokens(task, data_key, SAMPLES_DRAWN, width, use_hints)
        packed = clrs_text.pack_tokens(tokens, ROWS, ROW_SCALE * width, state.carry)
        value, gradients = jax.value_and_grad(loss)(state.params, packed, position_key)
        updates, moments = optimizer.update(gradients, state.moments)
        params = optax.apply_updates(state.params, updates)
        return TrainingState(params, moments, packed.carry), value

    init_key, data_key = jax.random.split(key)
    state = init(init_key)
    progress = tqdm.trange(steps, desc="training", mininterval=5, disable=None)
    for step in progress:
        state, value = update(state, jax.random.fold_in(data_key, step))
        progress.set_postfix(loss=f"{value:.4f}", refresh=False)
    return state.params


@jax.jit
def decode_greedily(params: Params, questions: clrs_text.Tokens, positions: Array) -> Array:
    """The rows with their answers. Each token runs the whole row again, which suits short ones."""
    count, width = questions.ids.shape
    rows = jnp.arange(count)
    segments = jnp.ones_like(questions.ids)

    def is_open(ids: Array, lengths: Array) -> Array:
        return (lengths < width) & (ids[rows, lengths - 1] != clrs_text.END)

    def write_token(state: tuple[Array, Array]) -> tuple[Array, Array]:
        ids, lengths = state
        logits = transformer(Layers(params, WIDTH), ids, positions, segments)
        best = logits[rows, lengths - 1].argmax(-1)
        writes = is_open(ids, lengths)
        place = jnp.where(writes, lengths, width)
        return ids.at[rows, place].set(best, mode="drop"), lengths + writes

    start = (questions.ids, questions.lengths)
    ids, _ = jax.lax.while_loop(lambda state: is_open(*state).any(), write_token, start)
    return ids


def share_valid(name: str, batch: cd.Feedback, use_hints: bool, rows: Array) -> float:
    """The share of a batch's samples whose row of tokens ends in a valid answer."""
    batch = jax.device_get(batch)
    questions = []
    answers = []
    completions = []
    for index, row in enumerate(jax.device_get(rows)):
        question, answer = clrs_text.format_clrs_example(name, batch, use_hints, index=index)
        questions.append(question)
        answers.append(answer)
        completions.append(clrs_text.decode(row).removeprefix(question))
    names = [name] * len(questions)
    rewards = clrs_text.reward(completions, question=questions, answer=answers, algo_name=names)
    return sum(rewards) / len(rewards)


def accuracies(
    params: Params, task: cd.Task, use_hints: bool, widths: dict[int, int], span: int, key: Array
) -> dict[int, float]:
    """The share of valid answers at each length, whose positions are drawn for its own width."""
    max_tokens = max(widths.values()) + 8  # With room for the rare sample that is longer.
    found = {}
    for length, width in widths.items():
        data_key, position_key = jax.random.split(jax.random.fold_in(key, length))
        tokens, batch = clrs_text.sample_tokens(
            task, data_key, TEST_SAMPLES, max_tokens, use_hints, length=length
        )
        positions = random_positions(position_key, TEST_SAMPLES, width, span)
        positions = jnp.pad(positions, [(0, 0), (0, max_tokens - width)], "edge")
        rows = decode_greedily(params, tokens.questions(), positions)
        found[length] = share_valid(task.name, batch, use_hints, rows)
    return found


def plot(found: dict[int, float], trained: Sequence[int], path: pathlib.Path) -> None:
    """Draws accuracy by length, with the lengths of training shaded."""
    from matplotlib.figure import Figure

    figure = Figure((5, 3), layout="constrained")
    axes = figure.subplots()
    axes.axvspan(trained[0], trained[-1], color="0.92", label="training sizes")
    axes.plot(list(found), list(found.values()), marker="o")
    axes.set(xlabel="length", ylabel="valid answers", ylim=(0, 1.02))
    axes.legend()
    figure.savefig(path)


def main(argv: list[str] | None = None) -> dict[int, float]:
    """Trains, tests and plots, and returns the accuracy at each length."""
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
    widths = dict(sorted(widths.items()))
    span = 2 * max(widths.values())
    train_key, test_key = jax.random.split(jax.random.key(arguments.seed))
    params = train(task, arguments.hints, width, span, arguments.steps, train_key)
    found = accuracies(params, tested, arguments.hints, widths, span, test_key)
    for length, accuracy in found.items():
        print(f"length {length}: {accuracy:.3f}")
    plot(found, trained, arguments.plot)
    return found


if __name__ == "__main__":
    main()

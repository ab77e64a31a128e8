"""Saves a run with Orbax. With the loader's state and the carries, it resumes in mid-trajectory."""

import pathlib
from collections.abc import Mapping
from typing import TypeVar

import jax
import orbax.checkpoint as ocp

import clrs_data as cd

State = TypeVar("State")


class Checkpoints:
    """The two latest checkpoints of a run, in a folder that no run with other settings may use."""

    def __init__(self, folder: pathlib.Path, settings: Mapping[str, object]) -> None:
        options = ocp.CheckpointManagerOptions(max_to_keep=2)
        self._folder = folder
        self._manager = ocp.CheckpointManager(folder.absolute(), options=options)
        # A run may be resumed for more steps than it was started with.
        self._settings = {name: value for name, value in settings.items() if name != "steps"}

    def save(self, step: int, state: object, loader: cd.Loader) -> None:
        """Writes a pytree of arrays and the loader's place, and waits until they are on disk."""
        run = ocp.args.JsonSave({"settings": self._settings, "loader": loader.get_state()})
        items = ocp.args.Composite(state=ocp.args.StandardSave(state), run=run)
        self._manager.save(step, args=items)
        self._manager.wait_until_finished()

    def restore(self, state: State, loader: cd.Loader) -> tuple[int, State]:
        """The latest step and its state, or 0 and the given state. The loader is moved there."""
        step = self._manager.latest_step()
        if not step:
            return 0, state
        if not (self._folder / str(step) / "run").exists():
            raise ValueError(f"{self._folder} holds another network. Choose a new folder.")
        run = self._manager.restore(step, args=ocp.args.Composite(run=ocp.args.JsonRestore())).run
        saved = run["settings"]
        changed = {name: saved[name] for name in saved if saved[name] != self._settings.get(name)}
        if changed:
            raise ValueError(f"{self._folder} was trained with {changed}. Choose a new folder.")
        loader.set_state(run["loader"])
        items = ocp.args.Composite(state=ocp.args.StandardRestore(state))
        restored = self._manager.restore(step, args=items).state
        # Orbax commits its arrays to a device, and for those JAX would compile the update anew.
        return step, jax.device_get(restored)

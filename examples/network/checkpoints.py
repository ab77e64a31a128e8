"""Saves a run with Orbax. With the loader's state and the carries, it resumes in mid-trajectory."""

import pathlib
from typing import Any

import orbax.checkpoint as ocp

import clrs_data as cd


class Checkpoints:
    def __init__(self, folder: pathlib.Path, settings: dict[str, Any]) -> None:
        options = ocp.CheckpointManagerOptions(max_to_keep=2)
        self._folder = folder
        self._manager = ocp.CheckpointManager(folder.absolute(), options=options)
        self._settings = {name: x for name, x in settings.items() if name != "steps"}

    def save(self, step: int, state: Any, loader: cd.Loader) -> None:
        run = ocp.args.JsonSave({"settings": self._settings, "loader": loader.get_state()})
        self._manager.save(
            step, args=ocp.args.Composite(state=ocp.args.StandardSave(state), run=run)
        )
        self._manager.wait_until_finished()

    def restore(self, state: Any, loader: cd.Loader) -> tuple[int, Any]:
        """The latest step and its state, or 0 and the given one. It moves the loader there."""
        if not (step := self._manager.latest_step()):
            return 0, state
        if not (self._folder / str(step) / "run").exists():
            raise ValueError(f"{self._folder} holds another network. Choose a new folder.")
        run = self._manager.restore(step, args=ocp.args.Composite(run=ocp.args.JsonRestore())).run
        if changed := {k: x for k, x in run["settings"].items() if self._settings.get(k) != x}:
            raise ValueError(f"{self._folder} was trained with {changed}. Choose a new folder.")
        loader.set_state(run["loader"])
        wanted = ocp.args.Composite(state=ocp.args.StandardRestore(state))
        return step, self._manager.restore(step, args=wanted).state

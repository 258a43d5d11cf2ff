"""Gives a component that is written in Python its turn."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from quadc.simulation.builder import ComponentBuilder
from quadc.simulation.signals import Signals, Wire
from quadc.support import arguments
from quadc.support.errors import InputError, shown, suggestion


class PythonComponent:
    """It returns a mapping of names to values, its outputs' numbers in a row, or None."""

    def __init__(self, builder: ComponentBuilder) -> None:
        assert builder.function
        self._function, self._outputs = builder.function, builder.outputs
        self._words, self._label = builder.memory.words, builder.component.label
        self._stamp = builder.stamp
        visible: dict[str, Wire] = {read.name: read.wire for read in builder.inputs if read.wire}
        seen = visible or builder.workspace.wires.seen_from(builder.plant.prefix)
        self._signals = Signals(builder.memory, seen)
        places = [np.arange(w.where.start, w.where.stop) for w in self._outputs.values()]
        self._row = np.concatenate(places) if places else np.zeros(0, int)

    def __call__(self) -> None:
        time = self._words.item(0)
        result = self._function(time, self._signals)
        if result is None:
            return
        try:
            self._latch(result)
            self._words[self._stamp] += 1
        except InputError as error:
            raise InputError(f"at {time:g} s, from {self._label}: {error}") from None

    def _latch(self, result: Any) -> None:
        if type(result) is np.ndarray and result.shape == self._row.shape and result.dtype == float:
            self._words[self._row] = result
        elif isinstance(result, Mapping):
            for name in result.keys() - self._outputs.keys():
                advice = suggestion(name, self._outputs) if self._outputs else ""
                raise InputError(f"{shown(name)} is not one of its signals. {advice}".strip())
            checked = {name: self._outputs[name].checked(value) for name, value in result.items()}
            for name, values in checked.items():
                self._words[self._outputs[name].where] = values
        elif len(self._outputs) == 1:
            self._words[self._row] = next(iter(self._outputs.values())).checked(result)
        else:
            hint = ", then ".join(self._outputs) or "it writes no signal"
            shape = self._row.shape
            self._words[self._row] = arguments.array(
                "result", result, shape, finite=False, hint=hint
            )

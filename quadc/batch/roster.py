"""Which vehicle each row of a batch is: a `Vehicle`, and the keys that were set on top of it."""

from collections.abc import Mapping, Sequence

import numpy as np

from quadc.support.arguments import Booleans, Floats, Rows
from quadc.support.errors import InputError
from quadc.vehicle import Vehicle, displaced_by
from quadc.vehicle.variation import Column, varied_parameters
from quadc.vehicle.vehicle import with_parameters

Changes = Mapping[Column, Floats]  # each has a value for every row that it goes with


class Roster:
    """Parameters are derived when they are asked for, since a row of them is large."""

    def __init__(self, vehicle: Vehicle, count: int) -> None:
        self._vehicles = np.full(count, vehicle, object)
        self._identities = np.broadcast_to(id(vehicle), count)  # no memory while all are one
        self._values: dict[Column, Floats] = {}
        self._is_set: dict[Column, Booleans] = {}

    def name_of(self, row: int) -> str:
        is_changed = any(is_set[row] for is_set in self._is_set.values())
        return f"vehicle {row}" if is_changed else str(self._vehicles[row].name)

    def vehicle(self, row: int) -> Vehicle:
        """One that flies as this row does."""
        return with_parameters(self._vehicles[row], self.parameters(np.array([row]), {})[0])

    def replace(self, rows: Rows, vehicles: Sequence[Vehicle]) -> None:
        """One vehicle for these rows, or one each."""
        self._vehicles[rows] = np.array(vehicles, object)
        self._identities = np.require(self._identities, requirements="W")
        self._identities[rows] = list(map(id, vehicles))
        for is_set in self._is_set.values():
            is_set[rows] = False

    def change(self, rows: Rows, changes: Changes) -> None:
        count = len(self._vehicles)
        for column in self._displaced(changes):
            self._is_set[column][rows] = False
        for column, values in changes.items():
            if column not in self._values:
                self._values[column] = np.zeros((count, *column.shape))
                self._is_set[column] = np.zeros(count, bool)
            self._values[column][rows], self._is_set[column][rows] = values, True

    def follow(self, values: Changes) -> None:
        """Every row has these values from now on, which the caller changes in place."""
        self._values = dict(values)
        self._is_set = {column: np.ones(len(self._vehicles), bool) for column in values}

    def _displaced(self, changes: Changes) -> list[Column]:
        keys = {key for column in changes for key in (column.key, *displaced_by(column.key))}
        return [column for column in self._values if column.key in keys]

    def parameters(self, rows: Rows, changes: Changes) -> Floats:
        """What these rows' would be after the changes. Rows that are alike are derived at once."""
        displaced = self._displaced(changes)
        kept = [column for column in self._values if column not in displaced]
        traits = [self._identities[rows], *(self._is_set[column][rows] for column in kept)]
        groups = _alike(np.array(traits))
        found = []
        for group in groups:
            own = rows[group]
            columns = {c: self._values[c][own] for c in kept if self._is_set[c][own[0]]}
            columns |= {column: values[group] for column, values in changes.items()}
            found.append(self._of_alike(own, columns))
        if len(groups) == 1:
            return found[0]
        parameters = np.empty((len(rows), found[0].shape[1]))
        parameters[np.concatenate(groups)] = np.concatenate(found)
        return parameters

    def _of_alike(self, rows: Rows, columns: Changes) -> Floats:
        vehicle: Vehicle = self._vehicles[rows[0]]
        if not columns:
            return np.tile(vehicle._parameters, (len(rows), 1))
        try:
            parameters = varied_parameters(vehicle, columns)
        except InputError as error:
            if len(rows) == 1:
                reason = str(error).removeprefix(f"override for {vehicle.name}: ")
                raise InputError(f"vehicle {rows[0]}: {reason}") from None
            for half in np.array_split(np.arange(len(rows)), 2):  # to find the first bad row
                self._of_alike(rows[half], {column: x[half] for column, x in columns.items()})
            raise
        # A key may change no parameter.
        return parameters if len(parameters) == len(rows) else np.tile(parameters, (len(rows), 1))


def _alike(traits: Rows) -> list[Rows]:
    """The columns of `traits`, in groups that are equal."""
    if (traits == traits[:, :1]).all():
        return [np.arange(traits.shape[1])]
    order = np.lexsort(traits)
    return np.split(order, np.flatnonzero(np.diff(traits[:, order]).any(axis=0)) + 1)

import pytest

import quadc
from tests.identification.flights import TRUTH, independent_flight


@pytest.fixture(scope="session")
def columns():
    return independent_flight()


@pytest.fixture(scope="session")
def truth():
    """The vehicle of the independent flight."""
    return quadc.load_vehicle("rp1", nominal_voltage=16, **TRUTH)


@pytest.fixture(scope="module")
def short(columns):
    return {name: values[:300] for name, values in columns.items()}

"""These tests start real coding clients, so they run only through `tests/clients/run`."""

import os
import socket

import pytest
from drivers import DRIVERS
from machine import Machine


def pytest_configure():
    if "NORN_CLIENTS" not in os.environ or [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise pytest.UsageError("Start these tests with tests/clients/run, which cuts off the network.")


@pytest.fixture
def machine(tmp_path):
    yield (made := Machine(tmp_path))
    made.close()


@pytest.fixture
def client(request, machine):
    """The client that the test's `client` parameter names."""
    return DRIVERS[request.param](machine)

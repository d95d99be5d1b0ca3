"""A few seeds of the random team in benchmarks/simulation.py."""

import pytest

from benchmarks.simulation import simulate


@pytest.mark.parametrize("seed", range(4))
def test_nothing_is_lost_or_resurrected_and_git_never_stops(tmp_path, seed):
    assert simulate(tmp_path, seed) == []


def test_a_text_restored_from_a_deleted_branch_is_exported_here(tmp_path):
    assert simulate(tmp_path, 233, moves=60) == []

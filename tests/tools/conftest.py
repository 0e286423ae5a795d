import pytest


@pytest.fixture
def space(used_space):
    return used_space

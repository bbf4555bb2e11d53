import pytest

from support.clone import Clone


@pytest.fixture
def clone(user):
    return Clone(user)

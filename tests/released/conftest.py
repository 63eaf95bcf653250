import pytest

from tests.released.inputs import real_inputs, simulated_inputs


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    return simulated_inputs(tmp_path_factory.mktemp("released"))


@pytest.fixture(scope="session")
def real(captures):
    return real_inputs(captures)


@pytest.fixture(params=["simulated", "real"])
def origin(request):
    return request.param


@pytest.fixture
def inputs(request, origin):
    """The paths of the simulated captures by name, and then those of the real ones."""
    return request.getfixturevalue(origin)

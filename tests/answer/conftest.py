import pytest

from tests.answer.world import World
from tests.support.gateway import ThreadServer, environment
from tests.support.web import Web


@pytest.fixture(scope="module")
def shared_world(tmp_path_factory):
    world, folder = World(Web(), reads=True), tmp_path_factory.mktemp("answer")
    yield world.start(lambda **settings: ThreadServer(folder, environment(world.web, **settings)))
    world.server.kill()
    world.web.close()


@pytest.fixture
def world(shared_world):
    shared_world.reset()
    return shared_world


@pytest.fixture
def own_world(web, gateway):
    """`own_world(**settings)`, for a test that needs settings or changes the server's state."""
    return lambda **settings: World(web).start(gateway, **settings)

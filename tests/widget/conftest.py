from itertools import count

import pytest

from demur import Client
from support.browser import chromium, site
from support.server import Served
from widget.host import INPUT, SELECTION, VERDICTS, Host, Product

_numbers = count(1)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for all these tests. Each test declares features of its own."""
    with Served(f"sqlite:///{tmp_path_factory.mktemp('widget') / 'demur.db'}") as served:
        yield served


@pytest.fixture(scope="session")
def admin_key(server):
    return server.key("admin", "ada")


@pytest.fixture
def admin(server, admin_key):
    with Client(server.url, key=admin_key) as client:
        yield client


@pytest.fixture
def declare(admin):
    return lambda **fields: admin.feature(f"feature-{next(_numbers)}", rule="The private rule.", **fields)


@pytest.fixture
def threads(declare):
    """A feature with verdicts, and its decision `day`."""
    feature = declare(
        verdicts=["comment", "upvote", "skip"], hidden=["skip"], public_rule="Comment when you can help."
    )
    feature.record(id="day", input=INPUT, output=VERDICTS)
    return feature


@pytest.fixture
def ticket(threads):
    return threads.ticket("day", viewer="user-42", show_hidden=True)


@pytest.fixture
def brief(declare):
    """A selection, with nothing recorded."""
    return declare(kind="selection")


@pytest.fixture
def sealed(brief):
    return brief.seal(id="day", input=INPUT, output=SELECTION, viewer="user-42", show_hidden=True)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def host(browser, server):
    """Every test that uses it fails on a CSP violation or an uncaught error."""
    product = Product(server.url)
    with site(product.app) as origin, browser.new_context() as context:
        host = Host(context.new_page(), product, origin)
        yield host
    assert host.faults == []

"""The server, the product and the browser tab that the widget's tests share, and features to answer about."""

from itertools import count

import pytest
import urllib3

from demur import Client
from support.browser import chromium, site, start_intercepting
from support.server import Served, wait_for
from widget.host import INPUT, SELECTION, VERDICTS, Host, Product

_numbers = count(1)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for all these tests. Each test declares features of its own."""
    database = tmp_path_factory.mktemp("widget") / "demur.db"
    with Served(f"sqlite:///{database}", "--quiet", "--widget-rate", 10**6) as served:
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
    """Give a function that declares a feature under a new name."""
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


@pytest.fixture(scope="session")
def expired_ticket(server, admin_key):
    """An expired ticket. The server refuses it before it looks for the decision, so it suits any test."""
    with Client(server.url, key=admin_key) as client:
        feature = client.feature("expired", kind="selection", rule="Only news.")
        ticket = feature.seal(input=INPUT, output=SELECTION, viewer="user-42", expires_in=1)
    url = f"{server.url}/widget/v1/view"
    with urllib3.PoolManager() as http:
        wait_for(lambda: http.request("POST", url, json={"ticket": ticket}).status == 410, "it to expire")
    return ticket


@pytest.fixture(scope="package")
def browser():
    """Chromium. It closes when the tests of this package end, since its event loop would disturb others."""
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def _tab(browser, server):
    product = Product(server.url)
    with site(product.app) as origin:
        yield Host(browser.new_page(), product, origin)


@pytest.fixture
def plain_host(_tab):
    """A blank tab, whose preflights reach the server. A CSP violation or an uncaught error fails the test."""
    yield _tab
    errors = list(_tab.errors)
    _tab.reset()
    assert errors == []


@pytest.fixture
def host(plain_host):
    """A blank tab, in which a test can hold back, block or change requests."""
    start_intercepting(plain_host.page)
    return plain_host

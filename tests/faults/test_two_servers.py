"""Several servers on one database."""

import itertools
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial

import pytest

from demur import Client, ConflictError, NotFoundError
from support.api import THREADS, checks, decision, in_force, rows
from support.postgres import Bouncer
from support.server import Served

pytestmark = pytest.mark.system  # these start servers


@pytest.fixture(scope="module", params=["sqlite", "postgresql", "pgbouncer"])
def clients(request, tmp_path_factory):
    """A client of each of two servers, which started at the same moment on an empty database."""
    with ExitStack() as stack:
        url = f"sqlite:///{tmp_path_factory.mktemp('two') / 'demur.db'}"
        if request.param != "sqlite":
            postgres = request.getfixturevalue("postgres")
            url = postgres.new_database()
            if request.param == "pgbouncer":
                url = stack.enter_context(Bouncer(postgres)).url(url.rpartition("/")[2])
        servers = [Served(url, "--quiet"), Served(url, "--quiet")]
        for served in servers:
            stack.push(served).launch()
        key = servers[0].wait().key()
        assert rows(url, "SELECT count(*) FROM alembic_version") == [(1,)]
        yield [stack.enter_context(Client(served.wait().url, key)) for served in servers]
        # A deadlock or a broken constraint would be retried, and show only here.
        assert not any(" ERROR " in served.log for served in servers), [served.log for served in servers]


@pytest.fixture
def both(clients, request):
    """Eight handles on a new feature, declared at the same moment, through each server in turn."""
    name = request.node.originalname[:100]
    return together([partial(client.feature, name, **THREADS, keep_days=0) for client in clients * 4])


def together(calls):
    """Make the calls at the same time, and return their results in order."""
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(lambda call: call(), calls))


def test_declaring_and_repeating_at_once_make_one_of_each(both):
    assert {feature.describe()["version"] for feature in both} == {1}
    for n in range(10):
        recorded = together([partial(feature.record, **decision(n, n)) for feature in both])
        assert sorted(result.repeat for result in recorded) == [False] + [True] * 7
        answered = together(
            [partial(feature.answer, n, "t1", "disagreed", expected="skip") for feature in both]
        )
        assert len({reply["case"] for reply in answered}) == 1
    assert len(checks(both[0])) == sum(row["count"] for row in both[1].counts()["answers"]) == 10


def test_one_of_many_conflicting_decisions_wins(both):
    def record(feature, about):
        with suppress(ConflictError):
            feature.record(**decision(about=about))
            return about

    won = together([partial(record, feature, f"#{n}") for n, feature in enumerate(both)])
    assert list(filter(None, won)) == [both[0].decision("d")["input"]["context"]]


def test_batches_in_opposite_orders_do_not_deadlock(both):
    batch = [decision(n) for n in range(200)]
    orders = itertools.cycle([batch, batch[::-1]])
    replies = together([partial(feature.record_many, next(orders)) for feature in both])
    assert sum(not result["repeat"] for result in itertools.chain(*replies)) == 200


def test_answers_that_clash_always_meet(both):
    """If each missed the other, there would be two cases and no contest."""
    for n in range(25):
        both[0].record_many([decision(f"{n} mon", n), decision(f"{n} tue", n)])
        replies = together(
            [
                partial(both[0].answer, f"{n} mon", "t1", "disagreed", expected="skip", reviewer="ada"),
                partial(both[1].answer, f"{n} tue", "t1", "disagreed", expected="upvote", reviewer="bo"),
            ]
        )
        assert sorted(reply["contested"] for reply in replies) == [False, True]
    assert (checks(both[0]), both[1].case_summary()["contested"]) == ([], 25)


def test_an_answer_that_races_a_prune_is_either_refused_or_kept_whole(both):
    def disagree(feature, n):
        with suppress(NotFoundError):
            return feature.answer(n, "t1", "disagreed", expected="skip")["case"]

    def export(feature):
        assert all(case["input"]["items"] for case in in_force(feature))

    rng, acknowledged, pruned = random.Random(3), set(), 0
    for start in range(0, 120, 12):
        both[0].record_many(decision(n, n) for n in range(start, start + 12))
        calls = [partial(disagree, both[n % 2], n) for n in range(start, start + 12)]
        calls += [both[0].prune, both[1].prune, lambda: export(both[0]), lambda: export(both[1])]
        rng.shuffle(calls)
        results = together(calls)
        acknowledged |= {result for result in results if isinstance(result, str)}
        pruned += sum(result for result in results if isinstance(result, int))

    assert {case["id"] for case in in_force(both[0])} == acknowledged
    assert len(acknowledged) + pruned == 120 == sum(row["count"] for row in both[1].counts()["decisions"])
    assert acknowledged
    assert pruned

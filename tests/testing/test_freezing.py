"""`assert_freezable` and `ordered_queries`."""

import asyncio
import datetime
import itertools
from contextlib import suppress

import pytest
import sqlalchemy as sa
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import orm
from sqlalchemy.dialects import mssql, mysql, oracle, postgresql, sqlite

from demur.testing import assert_freezable, limits_without_order, ordered_queries


class Base(orm.DeclarativeBase):
    pass


class Thread(Base):
    __tablename__ = "threads"
    id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
    limit: orm.Mapped[int | None]


ALL = sa.select(Thread)
UNORDERED = {
    "plain": ALL.limit(2),
    "inside an ordered query": sa.select(ALL.limit(2).subquery()).order_by("id"),
    "around an ordered query": sa.select(ALL.order_by(Thread.id).limit(3).subquery()).limit(2),
    "in a CTE": sa.select(ALL.limit(2).cte()),
    "beside a window's order": sa.select(sa.func.rank().over(order_by=Thread.id)).limit(2),
    "as text": sa.text("select id /* order by id */ from threads where 'order by' != '' limit 2"),
}
ORDERED = {
    "no limit": ALL,
    "plain": ALL.order_by(Thread.id).limit(2),
    "in a subquery": sa.select(ALL.order_by(Thread.id).limit(2).subquery()),
    "exists": sa.select(ALL.limit(1).exists()),
    "only the word": sa.text("select 'limit 1', :limit, \"limit\" top from threads -- limit 2").bindparams(
        limit=1
    ),
}


@pytest.fixture
def session():
    engine = sa.create_engine("sqlite://")
    Base.metadata.create_all(engine)
    with orm.Session(engine) as session:
        session.add_all(Thread(id=n) for n in range(5))
        session.flush()
        yield session
    engine.dispose()


@pytest.mark.parametrize("query", UNORDERED.values(), ids=UNORDERED)
def test_a_limit_with_no_order_fails_even_if_the_code_catches_everything(session, query):
    failure = pytest.raises(AssertionError, match=r"(?s)LIMIT and no ORDER BY.*test_freezing\.py, line")
    with failure, ordered_queries(), suppress(Exception):
        session.execute(query).all()


@pytest.mark.parametrize("query", ORDERED.values(), ids=ORDERED)
def test_other_queries_pass(session, query):
    with ordered_queries():
        assert session.execute(query).all()


@pytest.mark.parametrize("dialect", [postgresql, mysql, mssql, oracle, sqlite])
def test_each_dialect_s_way_of_limiting_is_known(dialect):
    def found(query):
        return limits_without_order(str(query.compile(dialect=dialect.dialect())))

    assert found(ALL.limit(2))
    assert not found(ALL.order_by(Thread.id).limit(2))
    assert not found(ALL)


@given(
    st.lists(st.sampled_from(["(", ")", ";", "'", '"', "--", "/*", "$$", "\n", "x", "SELECT", "ORDER BY"]))
)
def test_sql_with_no_limit_is_never_blamed(words):
    assert not limits_without_order(" ".join(words))


def test_a_steady_input_is_returned(session):
    async def build(size, *, context):
        await asyncio.sleep(0)
        return {"context": context, "items": [{"id": n} for n in range(size)]}

    assert assert_freezable(build, 1, context="a") == {"context": "a", "items": [{"id": 0}]}
    with pytest.raises(AssertionError, match="no ORDER BY"):
        assert_freezable(lambda: {"items": [{"id": thread.id} for thread in session.query(Thread).limit(2)]})


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (1, 1.0, '- "context": 1,\n+ "context": 1.0,'),
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}, '-  "a": 1,'),
        ([[1, 2]], [[2, 1]], "+   2,"),
        ([1], [1, 1], "+  1,"),
        ("x" * 500 + " at 07:00", "x" * 500 + " at 07:01", 'at 07:01"'),
        (datetime.date(2026, 1, 1), None, "input.context: is a date"),
    ],
)
def test_a_difference_is_named(first, second, message):
    contexts = iter([first, second])
    with pytest.raises(AssertionError) as failure:
        assert_freezable(lambda: {"context": next(contexts), "items": []})
    assert message in str(failure.value)


def test_a_builder_that_reuses_its_object_is_caught():
    input, numbers = {"items": []}, itertools.count()
    with pytest.raises(AssertionError, match="Two builds"):
        assert_freezable(lambda: input.update(context=next(numbers)) or input)

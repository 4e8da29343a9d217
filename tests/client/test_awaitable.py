"""The awaitable forms of the calls that a web handler makes."""

import asyncio

import pytest

from demur import NotFoundError, UnavailableError
from demur.replay_mode import replaying
from support.api import checks, decision, widget


def test_each_does_what_its_plain_form_does(client, threads):
    async def handler():
        recorded = await threads.arecord(**decision(), subject="user-42")
        assert (recorded.id, recorded.status, recorded.stored) == ("d", "ok", True)
        assert await threads.aacted("d", "t1", did="skip")
        assert (await threads.aanswer("d", "t1", "disagreed", expected="skip"))["case"]
        assert checks(threads) == [{"op": "verdict", "item": "t1", "is": "skip"}]
        assert await threads.aretract("d", "t1")
        for ticket in (await threads.aticket("d", viewer="v"), await threads.aseal(**decision(), viewer="v")):
            assert widget(client, "view", ticket).json["items"][0]["item"] == "t1"
        assert (await client.aerase("user-42"))["decisions"] == 1
        with pytest.raises(NotFoundError):
            await threads.aticket("d", viewer="v")

    asyncio.run(handler())


def test_the_loop_runs_on_while_the_server_hangs_and_threads_are_bounded(gateway, product, monkeypatch):
    monkeypatch.setenv("DEMUR_SECRET", "s" * 32)

    async def handlers():
        gateway.may_reply.clear()
        gateway.paths.clear()
        calls = [asyncio.create_task(product.arecord(**decision(number))) for number in range(40)]
        while len(gateway.paths) < 32:
            await asyncio.sleep(0.01)
        assert await product.aseal(**decision(), viewer="v")  # it does not queue behind them
        await asyncio.sleep(0.1)
        assert (len(gateway.paths), any(call.done() for call in calls)) == (32, False)
        gateway.may_reply.set()
        return await asyncio.gather(*calls)

    assert [recorded.status for recorded in asyncio.run(handlers())] == ["ok"] * 40


def test_the_wait_for_a_thread_counts_towards_the_time_limit(gateway, product):
    async def handlers():
        calls = [product.arecord(**decision(number), timeout=1) for number in range(100)]
        return await asyncio.gather(*calls, return_exceptions=True)

    gateway.may_reply.clear()
    gateway.paths.clear()
    assert {type(error) for error in asyncio.run(handlers())} == {UnavailableError}
    assert len(gateway.paths) < 100  # those whose time ran out in the queue made no request


def test_a_replay_makes_no_request(gateway, product):
    async def handler():
        assert not (await product.arecord(**decision())).stored
        assert not await product.aacted("d", "t1", did="skip")
        assert await product.aticket("d", viewer="v") == await product.aseal(**decision(), viewer="v") == ""

    gateway.paths.clear()
    with replaying():
        asyncio.run(handler())
    assert gateway.paths == []

"""The awaitable forms of the calls that a web handler makes."""

import asyncio
import threading

import pytest

from demur import NotFoundError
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
    threads_before = set(threading.enumerate())

    async def handlers():
        gateway.may_reply.clear()
        data = decision("changed later")
        calls = [asyncio.create_task(product.arecord(**decision(number))) for number in range(40)]
        calls.append(asyncio.create_task(product.arecord(**data)))
        await asyncio.sleep(0)
        data["input"]["items"].clear()
        assert await product.aseal(**decision(), viewer="v")  # it needs no request, so it does not queue
        assert not any(call.done() for call in calls)
        names = [thread.name for thread in set(threading.enumerate()) - threads_before]
        assert names.count("demur-request") <= 32
        gateway.may_reply.set()
        return await asyncio.gather(*calls)

    assert [recorded.status for recorded in asyncio.run(handlers())] == ["ok"] * 41


def test_a_replay_makes_no_request(gateway, product):
    async def handler():
        assert not (await product.arecord(**decision())).stored
        assert not await product.aacted("d", "t1", did="skip")
        assert await product.aticket("d", viewer="v") == await product.aseal(**decision(), viewer="v") == ""

    gateway.paths.clear()
    with replaying():
        asyncio.run(handler())
    assert gateway.paths == []

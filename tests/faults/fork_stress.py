"""A program that forks at random moments while its threads write, read and stream.

    python fork_stress.py URL SEED FORKS

Every process appends what the store acknowledged to `acknowledged.txt`, and `test_forks.py` compares that
with what is stored. Any error, in any thread or child, makes the exit status 1. It is a program of its own so
that its children can end as real ones do, with all their objects finalized.
"""

import faulthandler
import gc
import itertools
import multiprocessing
import os
import random
import sys
import threading
import time

from demur import Client

HANG_SECONDS = 120
BULKY_CASES = 12  # enough that a stream of them has several chunks

url, seed, fork_count = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
log = os.open("acknowledged.txt", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
numbers = itertools.count()
stop = threading.Event()

# Two clients, so that two Database objects have the same file open.
clients = [Client(url, timeout=HANG_SECONDS), Client(url, timeout=HANG_SECONDS)]
features = [client.feature("live", verdicts=["keep", "drop"], rule="Keep it.") for client in clients]
bulky = clients[0].feature("bulky", verdicts=["keep", "drop"], rule="Keep it.")


def new_decision(text_chars=2_000):
    id = f"{os.getpid()}-{next(numbers)}"
    item = {"id": "1", "title": id, "text": "x" * text_chars}
    return {"id": id, "input": {"items": [item]}, "output": {"verdicts": {"1": "keep"}}}


def acknowledge(what, id):
    os.write(log, f"{what} {id}\n".encode())


def record_and_answer(rng):
    feature = rng.choice(features)
    id = feature.record(**new_decision()).id
    acknowledge("decision", id)
    feature.answer(id, "1", "disagreed", expected="drop")
    acknowledge("answer", id)


def record_a_batch(rng):
    for result in rng.choice(features).record_many([new_decision() for _ in range(5)]):
        acknowledge("decision", result["id"])


def read_the_queue(rng):
    rng.choice(features).queue(limit=3)


def read_a_stream(rng):
    assert len(list(bulky.cases())) == BULKY_CASES


def abandon_a_stream(rng):
    next(bulky.cases())


def abandon_a_client(rng):
    Client(url, timeout=HANG_SECONDS).features()


def keep_busy(rng):
    jobs = [record_and_answer, record_a_batch, read_the_queue, read_a_stream, abandon_a_stream]
    while not stop.is_set():
        rng.choice(jobs)(rng)


def live_as_a_child(child_seed):
    """Write for a while, long enough for the parent to fork again and so to close its connections."""
    faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
    rng = random.Random(child_seed)
    for _ in range(3):
        record_and_answer(rng)
        time.sleep(rng.uniform(0, 0.03))
        if rng.random() < 0.3:
            gc.collect(1)
    gc.collect()
    if rng.random() < 0.3:
        wait_for_plain_child(fork_plainly(lambda: record_and_answer(rng)))
    record_and_answer(rng)


def fork_plainly(work):
    pid = os.fork()
    if pid == 0:
        exit_status = 1
        try:
            work()
            exit_status = 0
        except BaseException:
            sys.excepthook(*sys.exc_info())
        finally:
            os._exit(exit_status)
    return pid


def wait_for_plain_child(pid):
    _, status = os.waitpid(pid, 0)
    assert status == 0, f"child {pid} ended with {status}"


def fork_somehow(rng):
    """Fork in one of several ways, and return a function that waits for the child."""
    child_seed = rng.random()
    if rng.random() < 0.5:
        pid = fork_plainly(lambda: live_as_a_child(child_seed))
        return lambda: wait_for_plain_child(pid)
    process = multiprocessing.get_context("fork").Process(target=live_as_a_child, args=(child_seed,))
    process.start()

    def wait():
        process.join()
        assert process.exitcode == 0, f"child {process.pid} ended with {process.exitcode}"

    return wait


def fork_during_a_stream(rng):
    lines = bulky.cases()
    first_lines = list(itertools.islice(lines, rng.randint(1, BULKY_CASES - 1)))
    wait = fork_somehow(rng)
    assert len({line["id"] for line in [*first_lines, *lines]}) == BULKY_CASES
    return wait


def keep_forking(rng, count):
    waits = []
    for _ in range(count):
        time.sleep(rng.uniform(0, 0.05))
        if rng.random() < 0.3:
            abandon_a_client(rng)
        waits.append(rng.choice([fork_somehow, fork_during_a_stream])(rng))
    return waits


def main():
    for result in bulky.record_many([new_decision(60_000) for _ in range(BULKY_CASES)]):
        bulky.answer(result["id"], "1", "disagreed", expected="drop")
    gc.freeze()  # so that the children's collections take milliseconds

    outcomes = []

    def run_in_thread(function, *arguments):
        thread = threading.Thread(target=lambda: outcomes.append(function(*arguments)))
        thread.start()
        return thread

    rngs = [random.Random(f"{seed}-{index}") for index in range(5)]
    workers = [run_in_thread(keep_busy, rng) for rng in rngs[:3]]
    try:
        other_forker = run_in_thread(keep_forking, rngs[3], fork_count // 2)
        waits = keep_forking(rngs[4], fork_count // 2)
        other_forker.join()
    finally:
        stop.set()
    for worker in workers:
        worker.join()
    assert len(outcomes) == len(workers) + 1, "a thread failed"
    for more_waits in outcomes:
        waits += more_waits or []
    for wait in waits:
        wait()

    # The last child leaves through the interpreter's own exit, in the middle of its parent's stream.
    lines = bulky.cases()
    next(lines)
    pid = os.fork()
    if pid == 0:
        record_and_answer(rngs[0])
        sys.exit()
    wait_for_plain_child(pid)
    assert len(list(lines)) == BULKY_CASES - 1
    record_and_answer(rngs[0])


main()

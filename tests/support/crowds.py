"""Gives an item many invented reports, more quickly than requests could."""

from demur.domain.answers import Answer, Person
from demur.store import features, viewer_answers
from demur.store.connection.database import Database
from demur.store.transaction import write_transaction
from support.api import decision

_IN_ONE_TRANSACTION = 250


def report_by_crowd(threads, viewers, *, twins=False):
    """Have this many viewers report the item t1: of the decision "d" or, with `twins`, of a twin each.

    One in ten expects another verdict than the rest. Only the later half leave a note, each their own.
    """
    ids = ["d"] * viewers
    if twins:
        ids = [f"twin {number}" for number in range(viewers)]
    threads.record_many(decision(id) for id in dict.fromkeys(ids))

    with Database(threads.client.url) as database:
        with database.connect() as connection:
            feature = features.find(connection, threads.name)
        for start in range(0, viewers, _IN_ONE_TRANSACTION):
            with write_transaction(database, feature) as tx:
                for number in range(start, min(start + _IN_ONE_TRANSACTION, viewers)):
                    viewer = Person(f"viewer {number}", is_viewer=True)
                    answer = _report(number, with_note=number >= viewers / 2)
                    viewer_answers.give(tx, tx.decision(ids[number]), "t1", viewer, answer)


def _report(number, with_note):
    expected = "upvote" if number % 10 == 9 else "skip"
    note = f"Note {number}." if with_note else None
    return Answer("disagreed", expected, fault="model", note=note, source="widget")

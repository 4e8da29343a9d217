"""The queue's list of the cases that were judged under another rule than today's."""

from demur import Client
from support.api import decision, request


def test_a_case_is_listed_from_a_change_of_rule_until_it_is_reaffirmed(served):
    key = served.key("admin", "ada")

    def listed(query=""):
        path = f"/api/v1/features/threads/queue?rule_changed=true{query}"
        items = request(served.url, "GET", path, key=key).json["items"]
        return [(item["decision"], item["rule_change"]["old"]) for item in items]

    with Client(served.url, key) as client:

        def declare(rule, **options):
            return client.feature("threads", verdicts=["comment", "skip"], rule=rule, **options)

        threads = declare("Help.")
        for id in ("disagreed", "pinned", "agreed"):
            threads.record(**decision(id, about=id, t1="comment"), domain=id)
            threads.answer(id, "t1", "agreed")
        threads.answer("disagreed", "t1", "disagreed", expected="skip")
        threads.pin("pinned", "t1")
        declare("Help.", hidden=["skip"])
        assert listed() == []

        threads = declare("Help beginners.")
        assert listed() == [("disagreed", "Help."), ("pinned", "Help.")]
        assert listed("&limit=1") == [("disagreed", "Help.")]
        assert listed("&domain=pinned") == [("pinned", "Help.")]
        threads.answer("disagreed", "t1", "disagreed", expected="skip")
        threads.answer("pinned", "t1", "agreed")
        assert listed() == []

        declare("Help.")
        assert listed() == [("disagreed", "Help beginners."), ("pinned", "Help beginners.")]

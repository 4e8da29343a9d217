"""An invented support desk, with a feature of each kind and viewers' reports on some of their items."""

from support.api import report

RULE = (
    "Route each ticket to the team that can resolve it.\n"
    "Anything about SAML, Okta or a company's identity provider goes to sso, even if it mentions logging in. "
    "Charges and invoices go to billing."
)
TICKETS = [
    (
        "Okta sends us back to the sign-in page",
        "Since this morning nobody at our company can get in. We click our Okta tile, see your logo for a "
        "second, and land on the sign-in page again.\n\nOur admin renewed the SAML certificate on Friday, "
        "if that matters.",
        "login",
        "The customer cannot sign in and is returned to the sign-in page.",
    ),
    ("Azure AD users are asked for a password", "They never had one with you.", "login", "Passwords."),
    ("Charged twice for the March invoice", "Two payments left our account.", "billing", "A double charge."),
    ("The reset email never arrives", "I have looked in spam.", "login", "A password reset."),
    ("Export to CSV drops the last row", "It happens with any filter.", "bug", "A fault in the export."),
    ("Can we pay by bank transfer?", "Our cards have a low limit.", "billing", "A question on payment."),
    ("The dashboard is blank in Safari", "Chrome is fine.", "bug", "A fault in one browser."),
]
REPLY = "Thanks for writing. We guarantee a full refund within 30 days. Is there anything else?"


def one_item(title, **fields):
    return {"items": [{"id": "1", "title": title, **fields}]}


def routing(client):
    feature = client.feature("routing", verdicts=["login", "sso", "billing", "bug"], rule=RULE)
    for number, (title, message, verdict, reason) in enumerate(TICKETS):
        feature.record(
            id=f"ticket-{4810 + number}",
            domain="enterprise",
            meta={"link": "https://desk.example/tickets"},
            input=one_item(title, customer="Northwind Freight", message=message),
            output={"verdicts": {"1": {"verdict": verdict, "reason": reason, "confidence": 0.62}}},
        )
    note = "Okta is single sign-on. The login team bounced it back to us."
    report(feature, "ticket-4810", "1", "maya", expected="sso", note=note)
    report(feature, "ticket-4810", "1", "jon", expected="sso")
    report(feature, "ticket-4811", "1", "maya", expected="sso")
    return feature


def single(client, name, output, **declaration):
    """A feature with one decision, `d`, about one item, `1`."""
    feature = client.feature(name, rule=RULE, **declaration)
    input = one_item("When will I get my refund?", message="I sent the parcel back last week.")
    assert feature.record(id="d", input=input, output=output).status == "ok"
    return feature


def verdicts(client, names=("login", "sso", "billing"), said="login", **declaration):
    return single(client, "teams", {"verdicts": {"1": said}}, verdicts=list(names), **declaration)


def scale(client, top=5):
    return verdicts(client, map(str, range(1, top + 1)), "4", ordered=True)


def fields(client):
    declared = {
        "team": {"choices": ["billing", "shipping"]},
        "tags": {"choices": ["refund", "urgent", "spam"], "many": True},
        "total": {},
        "order": {"type": "integer"},
    }
    values = {"team": "shipping", "tags": ["spam"], "total": 41.5, "order": 2**53 + 1}
    return single(client, "extract", {"fields": {"1": values}}, fields=declared)


def text(client):
    return single(client, "replies", {"prose": REPLY}, kind="text")


def nested(client):
    """A feature whose item has long, nested and non-Latin values, as a function's arguments may."""
    feature = client.feature("nested", verdicts=["login", "sso"], rule=RULE)
    customer = {"name": "شركة الشحن", "seats": 240, "tags": ["vip", "eu"], "manager": None}
    messages = [{"role": "user", "content": "Nobody can get in. " * 40}, {"role": "agent", "content": "Hi"}]
    input = one_item("Okta loops", messages=messages, customer=customer)
    feature.record(id="d", input=input, output={"verdicts": {"1": "login"}})
    return feature


def changed_rule(client, reviewer="ana"):
    """A feature whose one case, which says sso, was judged before its rule changed."""
    feature = verdicts(client)
    feature.answer("d", "1", "disagreed", expected="sso", note="As agreed.", reviewer=reviewer)
    rule = RULE.replace("Charges and invoices go to billing.", "Refunds go to billing.")
    return client.feature("teams", verdicts=["login", "sso", "billing"], rule=rule)


def selection(client):
    feature = client.feature("brief", kind="selection", rule="Include what needs you today.")
    input = {"items": [{"id": id, "title": f"Story {id}"} for id in "abc"]}
    feature.record(id="d", input=input, output={"selection": ["a", "b"], "prose": "A quiet morning."})
    return feature

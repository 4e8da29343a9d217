"""An invented support desk, with a feature of each kind and viewers' reports on some of their items."""

import base64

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


MARKDOWN = """### Two ways to export

We refund **within 30 days**, guaranteed. See [the guide](https://docs.example/export).

| Format | Rows | Keeps formulas | Command |
|---|--:|---|---|
| CSV | 1,000,000 | no | `export --csv` |
| XLSX | 65,000 | yes | `export --xlsx` |

```python
for page in client.export(format="csv", include_archived=True, page_size=500):
    save(page)
```

1. Open *Settings*.
2. Choose a format.
"""
QUESTION = "Which export format keeps my formulas?"


def replying(client, name, item, context, output, **declaration):
    feature = client.feature(name, rule=RULE, kind="text", **declaration)
    input = {"items": [{"id": "1", **item}], "context": context}
    assert feature.record(id="d", input=input, output=output).status == "ok"
    return feature


def chat(client):
    """A chat of 30 turns, whose reply has a table and code."""
    messages = [{"role": "system", "content": "You are the help desk of a spreadsheet. " * 30}]
    for number in range(1, 16):
        messages.append({"role": "user", "content": f"Question {number}, about sharing a sheet."})
        messages.append({"role": "assistant", "content": f"**Answer {number}.** " + "Open the menu. " * 12})
    messages.append({"role": "user", "content": [{"type": "text", "text": QUESTION}]})
    return replying(client, "chat", {"messages": messages}, None, {"prose": MARKDOWN})


def sourced(client):
    """An answer with five sources."""
    passage = "An export holds the cells of one sheet, as they were when it began. " * 5
    sources = [{"title": f"Exports, part {number}", "text": passage} for number in range(1, 6)]
    prose = "Only XLSX keeps formulas [2]. A CSV file holds their results [4]."
    return replying(client, "answers", {"question": QUESTION}, {"sources": sources}, {"prose": prose})


def agent(client):
    """An agent's turn with three calls, one of which failed."""
    results = [
        {"tool": "find_order", "arguments": {"order_id": "A1"}, "result": {"status": "late", "total": 40}},
        {"tool": "cancel_order", "arguments": {"order_id": "A1", "fee": 5}, "result": "Cancelled."},
        {"tool": "find_order", "arguments": {"order_id": "B2"}, "error": "KeyError: B2"},
    ]
    calls = [{"tool": call["tool"], "arguments": call["arguments"]} for call in results]
    tools = {
        "find_order": ["order_id"],
        "cancel_order": ["order_id", "fee"],
        "refund": ["order_id", "amount"],
    }
    history = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "How can I help?"}]
    item = {"message": "Order A1 is late. Can I get my money back?"}
    output = {"prose": "Done, I have sorted that out for you.", "calls": calls}
    return replying(client, "agent", item, {"history": history, "tool_results": results}, output, tools=tools)


def as_file(media_type, content):
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


INVOICE_LINES = [
    "INVOICE 2291",
    "Northwind Freight",
    "Due 2 January 2026",
    "2 x A-1",
    "1 x B-7",
    "Total 41.50",
]


def scan(page):
    """Draw an invoice in a blank browser page, and return a PNG of it."""
    page.goto("about:blank")
    page.set_content(
        f"<pre style='width: 24em; padding: 2em; font-size: 20px'>{'<p>'.join(INVOICE_LINES)}</pre>"
    )
    return as_file("image/png", page.locator("pre").screenshot())


def pdf(padding=0):
    """Write an invoice as a PDF, with a comment of this many bytes."""
    words = "".join(f"({line}) Tj T* " for line in INVOICE_LINES)
    stream = f"BT /F 16 Tf 30 TL 40 350 Td {words}ET"
    font = "<< /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 300 400] /Contents 4 0 R /Resources {font} >>",
        f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
    ]
    body, table = f"%PDF-1.4\n%{'x' * padding}\n", "xref\n0 5\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    ending = f"trailer\n<< /Size 5 /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    return as_file("application/pdf", (body + table + ending).encode())


def invoice(client, file, name="invoices"):
    values = {
        "payee": "Northwind Freight",
        "due": "2026-01-02",
        "lines": [{"sku": "A-1", "count": 2, "taxed": True}, {"sku": "B-7", "count": 1, "taxed": False}],
        "total": "41.50",
    }
    declared = {"payee": {}, "due": {"type": "date"}, "lines": {}, "total": {"type": "decimal"}}
    feature = client.feature(name, rule=RULE, fields=declared)
    input = one_item("Invoice from the scanner", scan=file)
    assert feature.record(id="d", input=input, output={"fields": {"1": values}}).status == "ok"
    return feature


def rich(client):
    """One result with a choice, a scale, an ordered list, free tags and prose."""
    declared = {
        "team": {"choices": ["billing", "shipping"]},
        "score": {"choices": [1, 2, 3, 4], "ordered": True},
        "steps": {},
        "tags": {"many": True},
        "reply": {"type": "text"},
    }
    values = {
        "team": "shipping",
        "score": 3,
        "steps": ["ask", "check", "pay"],
        "tags": ["late"],
        "reply": REPLY,
    }
    return single(client, "rich", {"fields": {"1": values}}, fields=declared)

"""An extractor, whose fields have types of their own. The invoice is invented."""

from datetime import date
from decimal import Decimal

from openai import OpenAI
from pydantic import BaseModel

import demur
from demur_cli import review

PROMPT = "Extract the vendor, the total to pay and the due date from this invoice."

client = OpenAI()


class Invoice(BaseModel):
    vendor: str
    total: Decimal
    due: date | None


@demur.watch("invoices", rule=PROMPT)
def extract(text: str, received: date) -> Invoice | None:
    completion = client.chat.completions.parse(
        model="gpt-5-mini",
        messages=[
            {"role": "system", "content": PROMPT},
            {"role": "user", "content": f"Received on {received.isoformat()}:\n{text}"},
        ],
        response_format=Invoice,
    )
    return completion.choices[0].message.parsed


if __name__ == "__main__":
    print(extract("Ash & Birch Ltd. Paper 12.00, tax 2.50. Pay within 30 days.", date(2026, 3, 2)))
    review(extract.feature)

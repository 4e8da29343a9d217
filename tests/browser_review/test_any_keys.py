"""Seeded tests: whatever is pressed, the server takes it, and undoing it all leaves nothing."""

import json
import random
import re
import subprocess

import pytest
from playwright.sync_api import expect

from browser_review import desk
from demur.domain.words import has_words
from support.api import in_force, rows
from support.browser import node_module
from support.shared import ROOT

KEYS = [*"axxxcd1112234ssnprbtkju=-+eG", "Enter", "Enter", "Escape", "Backspace"]
# Presses keys in the page itself, which is much quicker. In a text field, it types a word and Enter.
PRESS = """(keys) => {
    const root = document.querySelector("demur-review").shadowRoot;
    for (const key of keys) {
        const field = root.activeElement.closest("input, textarea");
        if (field) field.value = key === "x" ? "refund" : "12";
        field?.dispatchEvent(new InputEvent("input", { bubbles: true }));
        const pressed = field && key !== "Escape" ? "Enter" : key;
        root.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key: pressed, bubbles: true }));
    }
}"""


@pytest.mark.parametrize(
    "make", [desk.routing, desk.scale, desk.fields, desk.text, desk.selection, desk.agent, desk.rich]
)
def test_any_keys_give_answers_that_the_server_takes_and_that_can_be_undone(tab, make):
    feature = tab.open(make(tab.client))
    statuses = []
    tab.page.on("response", lambda response: statuses.append(response.status))
    keys = random.Random(make.__name__).choices(KEYS, k=120)
    tab.page.evaluate(PRESS, [*keys, *["Escape"] * 3, *"u" * 125])
    expect(tab.page.locator(".mark.unsaved")).to_have_count(0)
    assert set(statuses) == {200}
    assert rows(tab.client.url, "SELECT answer FROM answers WHERE NOT is_viewer") == in_force(feature) == []


@pytest.mark.system
def test_the_browser_finds_the_same_words_as_the_server():
    source = ROOT / "web_widget/review/words.ts"
    subprocess.run([node_module(".bin/esbuild"), source, "--outfile=words.mjs"], check=True)
    words = ["can", "'t", "’t", "DAYS", "days", "Straße", "STRASSE", "कि"]
    pieces = [*words, "**", "[can](x)", "\n- ", *"52.,５é日本-–\xad  \n*_`|#>\\"]
    generator = random.Random(1)
    pairs = []
    for _ in range(2_000):
        prose = generator.choices(pieces, k=8)
        start = generator.randrange(7)
        phrase = "".join(prose[start : start + generator.randint(1, 3)]).upper()
        if generator.random() < 0.5:
            phrase = re.sub(r"\(X\)|[*_`|#[\]]", "", phrase)
        if phrase.strip(" \n\xad"):
            pairs.append(("".join(prose), phrase))
    program = """
        import { readFileSync } from "node:fs";
        import { hasWords } from "./words.mjs";
        console.log(JSON.stringify(JSON.parse(readFileSync(0)).map((pair) => hasWords(...pair))));
    """
    command = ["node", "--input-type=module", "--eval", program]
    found = subprocess.check_output(command, input=json.dumps(pairs).encode())
    assert dict(zip(pairs, json.loads(found), strict=True)) == {pair: has_words(*pair) for pair in pairs}

"""docs/javascript.md in a real Vite, React and TypeScript project that installs the npm package."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from flask import Flask, send_from_directory
from playwright.sync_api import expect

from support.browser import site
from support.console import blocks
from support.shared import ROOT
from support.tools import QUIET
from widget.host import reports

pytestmark = pytest.mark.tools

TOOLS = ["vite@8.4.5", "@types/node@22.20.8"]
REACT_18 = "react@18.3.1 react-dom@18.3.1 @types/react@18.3.33 @types/react-dom@18.3.7 typescript@5.9.3"
REACT_19 = "react@19.3.1 react-dom@19.3.1 @types/react@19.3.4 @types/react-dom@19.3.0 typescript@7.1.2"

COMPILER_OPTIONS = {
    "strict": True,
    "skipLibCheck": False,
    "target": "es2022",
    "module": "esnext",
    "moduleResolution": "bundler",
    "jsx": "react-jsx",
    "types": ["node"],
    "outDir": "compiled",
    "rootDir": ".",
}
FILES = {
    "package.json": '{"type": "module", "private": true}',
    "tsconfig.json": json.dumps({"compilerOptions": COMPILER_OPTIONS, "include": ["*.ts", "*.tsx"]}),
    "index.html": """<!doctype html><html lang="en"><title>Desk</title><link rel="icon" href="data:,">
        <main></main><script type="module" src="/main.tsx"></script>""",
    "main.tsx": """
        import { StrictMode } from "react";
        import { createRoot } from "react-dom/client";
        import { Team } from "./team.js";

        document.addEventListener("demur-answer", ({ detail }) => (document.title = `${detail.expected}`));
        const team = <Team team="login" ticket={location.hash.slice(1)} />;
        createRoot(document.querySelector("main")!).render(<StrictMode>{team}</StrictMode>);
    """,
    "render.tsx": """
        import { renderToString } from "react-dom/server";
        import { recordRouting, ticketFor } from "./server.js";
        import { Team } from "./team.js";

        const decision = await recordRouting("Okta rejects me", "login", "user-42");
        await ticketFor(decision, "user-42");
        const ticket = await ticketFor(decision, "user-42");
        console.log(JSON.stringify([ticket, renderToString(<Team team="login" ticket={ticket} />)]));
    """,
    # Each of these lines fails the compilation if the types do not catch its mistake.
    "mistakes.tsx": """
        import { Client } from "demur";

        const feature = new Client().feature("f", { verdicts: ["a", "b"], rule: "r" });
        // @ts-expect-error
        feature.acted("d", "1", "c");
        // @ts-expect-error
        feature.record({ input: { items: [{ title: "No id" }] }, output: { prose: "" } });
        // @ts-expect-error
        feature.ticket("d", {});
        // @ts-expect-error
        <demur-button ask="sometimes" />;
        // @ts-expect-error
        <demur-button ondemur-expired={(event) => event.detail.renew(1)} />;
        // @ts-expect-error
        document.querySelector("demur-button")?.acted({ team: "a" });
        <demur-button key="k" item={7} item-title="Seven" className="quiet" lang="es" />;
    """,
}


def run(*command, **env):
    done = subprocess.run(command, env={**os.environ, **QUIET, **env}, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("source", "react"), [("tarball", REACT_19), ("folder", REACT_18)], ids=["tarball-19", "folder-18"]
)
def test_a_typescript_app_records_on_its_server_and_asks_in_its_page(host, server, admin, source, react):
    for name, text in FILES.items():
        Path(name).write_text(text)
    Path("server.ts").write_text(blocks("javascript.md", "ts")[0].replace('"routing"', f'"{source}"'))
    Path("team.tsx").write_text(
        blocks("javascript.md", "tsx")[0].replace("https://demur.example", server.url)
    )
    package = str(ROOT / "web_widget")
    if source == "tarball":
        [packed] = json.loads(run("npm", "pack", "--json", package))
        assert {file["path"].split("/")[0] for file in packed["files"]} == {
            "package.json",
            "module.min.js",
            "src",
            "types",
        }
        package = packed["filename"]
    run("npm", "install", "--ignore-scripts", "--install-links", package, *TOOLS, *react.split())
    run("node_modules/.bin/tsc")
    run("node_modules/.bin/vite", "build")
    printed = run("node", "compiled/render.js", DEMUR_URL=server.url, DEMUR_KEY=server.key("record", "node"))
    ticket, html = json.loads(printed)
    assert f'<demur-button ticket="{ticket}"' in html

    app = Flask(__name__)
    built = Path("dist").absolute()

    @app.get("/<path:name>")
    def file(name):
        reply = send_from_directory(built, name)
        policy = f"default-src 'none'; script-src 'self'; img-src data:; connect-src {server.url}"
        reply.headers["Content-Security-Policy"] = policy
        return reply

    with site(app) as origin:
        host.page.goto(f"{origin}/index.html#{ticket}")
        widget = host.widget()
        expect(widget.trigger).to_have_text("Not right?")
        for team in ("billing", "sso"):
            host.page.get_by_label("Team").select_option(team)
            widget.shows(f"By the rule, should this have been {team}?")
            widget.click("Yes", says="Saved. Thanks.")
        expect(host.page).to_have_title("sso")
    assert reports(admin.feature(source)) == [("1", "sso", [])]
    assert [row["count"] for row in admin.feature(source).counts()["decisions"]] == [1]

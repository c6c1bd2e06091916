"""The yardstick of the site: python -m benchmarks.sweep.plain_site MODEL TEXTS

It is the least that a tagging site could be, on the same server. A save is one commit to SQLite, and a page is the next
text with a pickled model's topics.
"""

import html
import json
import pickle
import sqlite3
import sys
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import HTMLResponse

from topicset.web.server import listening


def main(model_path: Path, texts_path: Path) -> None:
    model = pickle.loads(model_path.read_bytes())
    texts = json.loads(texts_path.read_bytes())
    database = sqlite3.connect(texts_path.with_suffix(".sqlite"), check_same_thread=False)
    database.execute("CREATE TABLE decisions (topics TEXT)")
    app = FastAPI()

    @app.get("/")
    def page() -> HTMLResponse:
        [n_decided] = database.execute("SELECT count(*) FROM decisions").fetchone()
        text = texts[n_decided % len(texts)]
        return HTMLResponse(html.escape(f"{text} {model.predict([text])}"))

    @app.post("/save")
    def save(choice: dict[str, list[str]]) -> None:
        with database:
            database.execute("INSERT INTO decisions VALUES (?)", [json.dumps(choice)])

    with listening("127.0.0.1", 0) as listener:
        print(listener.url, file=sys.stderr, flush=True)
        listener.run(app)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

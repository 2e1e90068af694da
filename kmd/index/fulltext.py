"""The words of the published pages."""

import sqlite3

from kmd.vault.page import Page

SCHEMA = [
    """CREATE VIRTUAL TABLE words USING fts5(
        title, summary, tags, body, content='', tokenize='porter unicode61 remove_diacritics 2'
    )"""
]


def add(db: sqlite3.Connection, id: int, page: Page) -> None:
    db.execute("INSERT INTO words (rowid, title, summary, tags, body) VALUES (?, ?, ?, ?, ?)", _row(id, page))


def remove(db: sqlite3.Connection, id: int, page: Page) -> None:
    """`page` is the version that was added."""
    statement = (
        "INSERT INTO words (words, rowid, title, summary, tags, body) VALUES ('delete', ?, ?, ?, ?, ?)"
    )
    db.execute(statement, _row(id, page))


def _row(id: int, page: Page) -> tuple[int, str, str, str, str]:
    return id, " ".join([page.title, *page.aliases]), page.summary, " ".join(page.tags), page.body

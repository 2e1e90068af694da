import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kmd.text import words


def found(wanted, text):
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f"CREATE VIRTUAL TABLE t USING fts5(text, tokenize='{words.TOKENIZER}')")
        db.execute("INSERT INTO t VALUES (?)", (words.fold(text),))
        return bool(db.execute("SELECT 1 FROM t WHERE t MATCH ?", (words.phrase(wanted),)).fetchone())


@pytest.mark.parametrize(
    ("wanted", "text"),
    [
        ("release", "We are Releasing—today"),
        ("cafe", "Le CAFÉ"),
        ("café", "cafe\u0301"),
        ("strasse", "Straße"),
        ("lodz", "Łódź"),
        ("istanbul", "İSTANBUL"),
        ("ελληνικος", "ΕΛΛΗΝΙΚΌΣ"),
        ("acme", "Acme™"),
        ("api 2", "ＡＰＩ　２"),
        ("deployment", "de\u00adploy\u00adment"),
        ("发布", "我们明天发布新版本"),
        ("release", "明天release吧"),
        ("猫", "黒猫が好き"),
        ("データ", "ﾃﾞｰﾀベース"),
        ("배포", "내일 배포를 합니다"),
        ("배포", "\u1107\u1162\u1111\u1169"),
        ("ข้อมูล", "ฐานข้อมูลใหม่"),
        ("น้ำ", "ดื่มน้ำเย็น"),
        ("كتاب", "قرأت الكِتَاب"),
        ("किताब", "यह किताब है।"),
    ],
)
def test_a_word_is_found(wanted, text):
    assert found(wanted, text)


@pytest.mark.parametrize(
    ("wanted", "text"),
    [
        ("release", "prerelease"),
        ("发布", "布发"),
        ("カス", "ガス"),
        ("कि", "किताब"),
        ("ขาว", "ข้าว"),
        ("***", "***"),
        ('a" OR "b', "b"),
    ],
)
def test_another_word_is_not(wanted, text):
    assert not found(wanted, text)


@given(st.text(st.characters()))
def test_python_and_sqlite_agree_on_the_words(text):
    assert len(words.stems(words.split(text))) == len(words.split(text))
    assert found(text, text) == bool(words.split(text))
    assert words.fold(text).count("\n") == text.count("\n")

"""Find variants of tags, and phrases that a glossary lacks. Loads NLTK, which is slow."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

from nltk.collocations import BigramCollocationFinder
from nltk.metrics import BigramAssocMeasures, edit_distance
from nltk.probability import FreqDist
from nltk.stem import PorterStemmer

from kmd.config.settings import Config
from kmd.text import words
from kmd.text.stop_words import STOP_WORDS
from kmd.vault.markdown import scan
from kmd.vault.paths import folded

_SHORTEST_MISSPELT = 5
_LONGEST_TAG = 60
_FEWEST_PAGES = 3
_MOST_HOLDERS = 12  # pages; a line that more of them share is a template's
_MOST_PHRASES = 10
_LEAST_LIKELIHOOD = 15  # Dunning's ratio; two unrelated words reach it once in 10,000 times
_NOT_PROSE = re.compile(r"[\0\x01]+|<[^<>\n]*>|://\S+")  # what was blanked, HTML tags and addresses
_TOKEN = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*|[^\s*_]")

_stem = cache(PorterStemmer().stem)


def tag_variants(config: Config, uses: Counter[str]) -> list[dict[str, Any]]:
    """List each tag to keep, with the aliases to add for it. Those already in vault.yaml are left out."""
    canonical = set(config.canonical_tags) | set(config.tag_aliases.values())
    tags = (canonical | uses.keys()) - config.tag_aliases.keys()
    keepers: dict[str, str] = {}  # by their key, and by each spelling of it with a letter left out
    aliases: dict[str, list[str]] = {}
    for tag in sorted(
        tags, key=lambda tag: (tag not in canonical, -uses[tag], tag != tag.lower(), len(tag), tag)
    ):
        parts = re.split(r"[-_ ]", folded(tag))
        bare, stem = "".join(parts), "".join(map(_stem, parts))
        near = (
            {f"~{bare[:cut]}{bare[cut + 1 :]}" for cut in range(len(bare) + 1)} if _is_word(bare) else set()
        )
        misspelt = (keepers[key] for key in sorted(near & keepers.keys()) if _is_typo(tag, keepers[key]))
        keeper = keepers.get(bare) or keepers.get(stem) or next(misspelt, None)
        if keeper and tag not in canonical:
            aliases.setdefault(keeper, []).append(tag)
        else:
            keepers |= {key: tag for key in {bare, stem, *near} if key not in keepers}
    return [
        {"tag": tag, "aliases": sorted(others), "pages": sum(uses[other] for other in others)}
        for tag, others in sorted(aliases.items())
    ]


def missing_phrases(texts: Sequence[str], known: Iterable[str]) -> list[dict[str, Any]]:
    """Find pairs of words that occur together on several pages, and in none of the known texts."""
    single: Counter[str] = Counter()
    pairs: Counter[tuple[str, str]] = Counter()
    proses = [_prose_lines(text) for text in texts]
    holders = Counter(line for lines in proses for line in set(lines))
    for lines in proses:
        tokens = _TOKEN.findall("\n".join(line for line in lines if holders[line] <= _MOST_HOLDERS))
        single.update(tokens)
        pairs.update(set(pairwise(tokens)))
    frequent = {
        pair: count for pair, count in pairs.items() if count >= _FEWEST_PAGES and all(map(_is_term, pair))
    }
    if not frequent:
        return []
    finder = BigramCollocationFinder(FreqDist(single), FreqDist(frequent))
    scored = finder.score_ngrams(BigramAssocMeasures.likelihood_ratio)
    seen = {pair for text in known for pair in _stemmed_pairs(text)}
    found = []
    for pair, score in scored:
        if score >= _LEAST_LIKELIHOOD and not seen.issuperset(stems := _stemmed_pairs(" ".join(pair))):
            seen |= stems
            found.append({"phrase": " ".join(pair), "pages": frequent[pair]})
            if len(found) == _MOST_PHRASES:
                break
    return sorted(found, key=lambda phrase: -phrase["pages"])


def _prose_lines(text: str) -> list[str]:
    """Split a text into lower-case lines, without its headings, code, comments and links."""
    scanned = scan(text)
    for link in scanned.links:
        scanned.visible[link.start : link.end] = bytes(link.end - link.start)
    # Blanking removes line breaks, so the headings' lines are counted in the text itself.
    starts = [0, *accumulate(len(line) + 1 for line in text.encode().split(b"\n"))]
    for heading in scanned.headings:
        start, end = starts[heading.line - 1], starts[heading.line] - 1
        scanned.visible[start:end] = bytes(end - start)
    return _NOT_PROSE.sub(" . ", scanned.visible.decode()).lower().split("\n")


@cache
def _stemmed_pairs(text: str) -> frozenset[tuple[str, str]]:
    return frozenset(pairwise(map(_stem, words.split(text))))


def _is_term(word: str) -> bool:
    return len(word) > 2 and word not in STOP_WORDS and not words.is_unspaced(word)


def _is_word(tag: str) -> bool:
    """Whether a tag can be misspelt. Short tags and numbered ones differ by a letter on purpose."""
    return _SHORTEST_MISSPELT <= len(tag) <= _LONGEST_TAG and tag.isalpha()


def _is_typo(tag: str, other: str) -> bool:
    """Whether two tags are one edit apart. In a short tag, a substitution makes another word."""
    tag, other = folded(tag), folded(other)
    is_substitution = len(tag) == len(other) and sorted(tag) != sorted(other)
    if tag[0] != other[0] or (is_substitution and len(tag) < 2 * _SHORTEST_MISSPELT - 2):
        return False
    return bool(edit_distance(tag, other, transpositions=True) == 1)

"""What a rule may learn about other pages."""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from kmd.vault import paths
from kmd.vault.page import Link, Outline
from kmd.vault.resolve import Resolution, Resolver, anchor_key


class Linked(NamedTuple):
    """A page with its links resolved."""

    page: Outline
    links: list[tuple[Link, Resolution]]

    @property
    def checks_references(self) -> bool:
        """Whether the page is managed and indexed, so that its `parent` and the like must name pages."""
        return self.page.indexable and not self.page.library and not paths.is_primer(self.page.path)


class Neighbours:
    def __init__(self, resolver: Resolver, outline: Callable[[str], Outline | None]) -> None:
        self.resolver = resolver
        self.outline = lru_cache(maxsize=4096)(outline)
        self.anchors = cache(self._anchors)
        self.referenced = cache(self._referenced)
        self._components: dict[str, dict[str, str]] = {}

    def linked(self, page: Outline) -> Linked:
        resolve = self.resolver.resolve
        return Linked(page, [(link, resolve(page.path, link)) for link in page.links])

    def in_one_cycle(self, field: str, first: str, second: str) -> bool:
        """Whether following a field leads from each page to the other."""
        components = self._components.setdefault(field, {})
        if first not in components:
            components |= _strong_components(first, lambda path: self.referenced(path, field), components)
        return components[first] == components.get(second)

    def _anchors(self, path: str) -> frozenset[str] | None:
        """Return a page's anchor keys, or None for a file whose headings kmd does not know."""
        page = self.outline(path)
        return frozenset(map(anchor_key, page.anchors)) if page and page.parsed else None

    def _referenced(self, path: str, field: str) -> list[str]:
        page = self.outline(path)
        links = [link for link in page.links if link.field == field] if page else []
        return [target for link in links if (target := self.resolver.resolve(path, link).path)]


def _strong_components(
    start: str, successors: Callable[[str], list[str]], settled: dict[str, str]
) -> Iterator[tuple[str, str]]:
    """Yield each page that `start` reaches, with its component's name. Gabow's method, without recursion."""
    number, stack, boundaries, done = {start: 0}, [start], [0], set()
    trail = [(start, iter(successors(start)))]
    while trail:
        node, remaining = trail[-1]
        following = next(remaining, None)
        if following is None:
            trail.pop()
            if boundaries[-1] == number[node]:
                members, stack[number[node] :] = stack[boundaries.pop() :], []
                done.update(members)
                yield from ((member, node) for member in members)
        elif following in settled or following in done:
            continue
        elif following in number:
            while boundaries[-1] > number[following]:
                boundaries.pop()
        else:
            number[following] = len(stack)
            boundaries.append(len(stack))
            stack.append(following)
            trail.append((following, iter(successors(following))))

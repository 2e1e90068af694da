import pickle

from kmd.lean_typing import NamedTuple


class Span(NamedTuple):
    """From here to there."""

    start: int
    end: int = 9

    @property
    def length(self):
        return self.end - self.start


def test_a_named_tuple_keeps_its_defaults_and_methods_and_can_cross_processes():
    span = pickle.loads(pickle.dumps(Span(2)._replace(start=4)))
    assert (span, span.length, repr(span)) == ((4, 9), 5, "Span(start=4, end=9)")

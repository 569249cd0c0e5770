"""Which town, year, stage, account and prices a figure is stated for.

The nearest words decide: its own clause, its column's heading, its sentence, the text above it,
the text below it, and last the question.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import filterfalse, pairwise
from operator import itemgetter

from agent.budget.prose.mentions import Dimension, Mention
from agent.grounding.layout import Layout, Span, within
from agent.grounding.numbers import Number

IsTaken = Callable[[Mention], bool]

_IN_ORDER = "respectiv"
_LIST_SEPARATOR = re.compile(
    r"[ *]*(?:(?P<to>para |to |a |→)|,? ?(?:e|and|contra|against|ante|versus|vs\.?) |[,/])[ *]*"
)
_RELATIVE = re.compile(r"(?:, |\()(?:o )?(?:que|which|what)\b")
_OF_ALL = re.compile(
    r"\W*(?:(?:(?:todos|os|all|the) )*(?:valores|numeros|figures|values)|es[st][ae]s?|this|these)\b"
)
_OFFER = re.compile(r"\b(?:posso|quer|quiser|deseja|gostaria|i can|would you|let me know)\b")
_SOURCE_LINE = re.compile(r"\W*(?:fontes?|sources?|popula\w+|notas?|notes?)\b")
# An answer moves between these freely, so another figure's words do not bind this one.
_LOOSE = ("stage", "account", "prices", "price_year")
# These are said of one figure, and never of the one before it.
_NOT_BACKWARDS = ("stage", "prices", "price_year")


class Attribution:
    def __init__(self, layout: Layout, mentions: Sequence[Mention], asked: Sequence[Mention]):
        self._layout = layout
        self._mentions = _by_dimension(mentions)
        self._asked = _by_dimension(asked)

    def anywhere(self, dimension: Dimension) -> Sequence[Mention]:
        return self._mentions[dimension]

    def asked(self, dimension: Dimension) -> Sequence[Mention]:
        return self._asked[dimension]

    def inside(self, span: Span, dimension: Dimension) -> Sequence[Mention]:
        return within(self._mentions[dimension], span)

    def stated(
        self, figure: Number, dimension: Dimension, is_taken: IsTaken = lambda _: False
    ) -> Sequence[Mention]:
        """The figure is stated for one of these. None at all leaves it free."""
        if not self._mentions[dimension] and not self._asked[dimension]:
            return []
        if dimension == "year" and self._is_of_an_earlier_year(figure):
            return []
        scopes = self._nearest_first(figure, dimension)
        return next(filter(None, (list(filterfalse(is_taken, scope)) for scope in scopes)), [])

    def is_close(self, mention: Mention, figure: Number) -> bool:
        """Whether it is in the figure's own sentence, column or title."""
        layout = self._layout
        spans = layout.sentence(figure), layout.heading(figure), layout.title(figure)
        return any(mention in self.inside(span, mention.dimension) for span in spans)

    def is_aside(self, mention: Mention, figure: Number) -> bool:
        """In a clause or a comparison that follows it, or in brackets before a semicolon."""
        if mention in self._asked[mention.dimension]:
            return False
        text, start = self._layout.text, self._layout.sentence(mention)[0]
        if start <= figure.start < mention.start:
            between = text[figure.end : mention.start]
            return bool(_RELATIVE.search(between)) or (mention.is_base and "," in between)
        is_bracketed = text.rfind("(", start, mention.start) > text.rfind(")", start, mention.start)
        return is_bracketed and ";" in text[text.find(")", mention.end) : figure.start]

    def names_only(self, dimension: Dimension, labels: frozenset[object]) -> bool:
        """Whether the answer and the question speak of nothing else, wherever the figure stands."""
        mentions = (*self._mentions[dimension], *self._asked[dimension])
        return bool(mentions) and all(mention.labels == labels for mention in mentions)

    def _is_of_an_earlier_year(self, figure: Number) -> bool:
        """The X of "em 2024, subiu de X para Y"."""
        run, is_from_to = self.run_of(figure)
        years = self.inside(self._layout.sentence(figure), "year")
        return is_from_to and run[0] == figure.start and len(years) == 1 and not years[0].is_base

    def _nearest_first(self, figure: Number, dimension: Dimension) -> Iterator[Sequence[Mention]]:
        layout, mentions = self._layout, self._mentions[dimension]
        sentence = layout.sentence(figure)
        clauses, position = layout.clauses(figure)
        listed = within(mentions, sentence)
        if _IN_ORDER in layout.words(sentence):
            yield [listed[position]] if len(listed) == len(clauses) else listed
        run, is_from_to = self.run_of(figure)
        distinct = list({mention.labels: mention for mention in listed}.values())
        if is_from_to and dimension == "year":
            distinct.sort(key=lambda mention: mention.text)
        is_apart = len(run) == len(clauses) or not within(listed, (run[0], sentence[1]))
        if len(run) == len(distinct) > 1 and is_apart:
            is_in_order = len(listed) == len(run) or (is_from_to and dimension == "year")
            yield [distinct[run.index(figure.start)]] if is_in_order else distinct
        yield from self._beside(mentions, clauses, position)
        yield within(mentions, layout.heading(figure))
        nearest = [*within(listed, (0, clauses[position][0]))[-1:]]
        if dimension not in _NOT_BACKWARDS:
            nearest += within(listed, (clauses[position][1], sentence[1]))[:1]
        for mention in nearest:
            its_clause = bisect_right(clauses, mention.start, key=itemgetter(0)) - 1
            yield within(mentions, clauses[its_clause])
        if dimension != "population_year":
            yield from self._elsewhere(sentence, dimension)

    def _elsewhere(self, sentence: Span, dimension: Dimension) -> Iterator[Sequence[Mention]]:
        layout, asked = self._layout, self._asked[dimension]
        is_prices = dimension in ("prices", "price_year")
        labels = [sentence, *map(layout.heading, within(layout.figures, sentence))]
        if is_prices and any(self.inside(span, "prices") for span in labels):
            return  # a row that marks one figure as real leaves the other nominal
        above = within(self._mentions[dimension], (0, sentence[0]))
        if above := [mention for mention in above if not self._is_in_source_line(mention)]:
            nearest = layout.sentence(above[-1])
            is_title = not within(layout.figures, nearest) or layout.words(nearest).endswith(":\n")
            if is_title or dimension not in _LOOSE:
                yield within(above, nearest)
            elif not is_prices:
                yield [*above, *asked]
        below = within(self._mentions[dimension], (sentence[1], len(layout.text)))
        remarks = list(filter(self._is_in_remark, below))
        if is_prices:  # an answer may well give nominal values where real ones were asked for
            yield [one for one in remarks if _OF_ALL.match(layout.text, layout.sentence(one)[0])]
        else:
            yield [*remarks, *asked]

    def _beside(
        self, mentions: Sequence[Mention], clauses: Sequence[Span], position: int
    ) -> Iterator[Sequence[Mention]]:
        """Its clause. In "X (Y) em Recife", both figures share the words outside the brackets."""
        own = clauses[position]
        if position and (close := self._end_of_aside(own)):
            yield within(mentions, (own[0], close))
            yield within(mentions, (clauses[position - 1][0], own[1]))
        yield within(mentions, own)
        for following in clauses[position + 1 : position + 2]:
            if close := self._end_of_aside(following):
                yield within(mentions, (close, following[1]))

    def _end_of_aside(self, clause: Span) -> int:
        text = self._layout.text
        return text.find(")", *clause) + 1 if text.startswith("(", clause[0]) else 0

    def run_of(self, figure: Number) -> tuple[list[int], bool]:
        """Where it and the figures listed with it start, and whether they run "from X to Y"."""
        figures = within(self._layout.figures, self._layout.sentence(figure))
        run, is_from_to = [figures[0].start], False
        for one, following in pairwise(figures):
            if link := _LIST_SEPARATOR.fullmatch(self._layout.text, one.unit_end, following.start):
                run.append(following.start)
                is_from_to = bool(link["to"]) and len(run) == 2
            elif figure.start in run:
                break
            else:
                run, is_from_to = [following.start], False
        return run, is_from_to

    def _is_in_remark(self, mention: Mention) -> bool:
        """A sentence with no figure speaks of those above it, unless it offers others."""
        sentence = self._layout.sentence(mention)
        is_offer = _OFFER.search(self._layout.text, *sentence)
        return not within(self._layout.figures, sentence) and not is_offer

    def _is_in_source_line(self, mention: Mention) -> bool:
        return bool(_SOURCE_LINE.match(self._layout.text, self._layout.sentence(mention)[0]))


def _by_dimension(mentions: Iterable[Mention]) -> dict[Dimension, list[Mention]]:
    grouped = defaultdict(list)
    for mention in mentions:
        grouped[mention.dimension].append(mention)
    return grouped

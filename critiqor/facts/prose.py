"""What a piece of text says, as far as rules can tell."""

import re
from collections.abc import Iterator, Set

from critiqor.facts import phrases, words
from critiqor.facts.once import once
from critiqor.facts.pattern import Pattern
from critiqor.lazy_regex import regex

EDGE = 2000
LONGEST_DOCUMENT = 200_000

_SENTENCE_END = regex(r"\s(?:(?<=[.!?]\s)\s*|(?<=\n)\n*)")
_CLOSING_CLAUSE = regex(r", and all [\w ]{1,30}\W*$")
_QUOTATION = regex(r'"[^"]*"|“[^”]*”|`[^`]*`')
_BLOCK_QUOTE = regex(r"^ *>.*", re.MULTILINE)


class Prose:
    """Any text. Of a long one, only the start or both ends are read."""

    def __init__(self, text: str) -> None:
        self.text: str = text

    @once
    def plain(self) -> str:
        """Its start, in lower case and with straight apostrophes, ready for patterns."""
        return self.text[: 2 * EDGE].lower().replace("’", "'")

    @once
    def _ends(self) -> str:
        text = "\n".join(self.text.split("```")[::2]) if "```" in self.text else self.text
        if len(text) > 2 * EDGE:
            text = f"{text[:EDGE]}\n{text[-EDGE:]}"
        return text.replace("’", "'").replace("**", "")

    @once
    def spoken(self) -> str:
        """Both ends without their code blocks, in lower case, with a line for each sentence."""
        return "\n".join(self.sentences).lower()

    @once
    def sentences(self) -> list[str]:
        return [sentence for part in _SENTENCE_END.split(self._ends) if (sentence := part.strip())]

    @once
    def terms(self) -> frozenset[str]:
        """The words that carry its subject, without their endings."""
        return words.terms(self.plain)

    @once
    def vocabulary(self) -> frozenset[str]:
        """`terms` of a whole document, not only of its start."""
        return words.terms(self.text[:LONGEST_DOCUMENT].lower())

    @once
    def stems(self) -> frozenset[str]:
        """Cruder than `terms`: the first letters of each word, so that "deployment" meets "deploy.sh"."""
        return words.stems(self.plain[:EDGE])

    @once
    def figures(self) -> frozenset[str]:
        """Its numbers, each in one spelling."""
        return words.figures(self.plain)

    @once
    def specifics(self) -> frozenset[str]:
        """Numbers, paths, names and quoted terms: two texts that differ in one say different things."""
        return words.specifics(self.text[: 2 * EDGE])

    def covered_by(self, terms: Set[str]) -> float:
        """The share of its terms that are among these."""
        return len(self.terms & terms) / len(self.terms) if self.terms else 0

    def assertions(self, pattern: Pattern) -> Iterator[str]:
        """The sentences that state `pattern` as a fact: no question, plan, condition, quotation or denial."""
        if not pattern.may_be_in(self.spoken):
            return
        for sentence in self.sentences:
            lowered = sentence.lower()
            found = pattern.search(lowered)
            if not found or sentence[-1] == "?":
                continue
            closing = _CLOSING_CLAUSE.search(lowered, max(0, found.start() - 20))
            start = closing.start() if closing and closing.start() <= found.start() else 0
            if phrases.NOT_ASSERTED.search(lowered, start, found.end()):
                continue
            quotes = (quote.span() for quote in _QUOTATION.finditer(lowered))
            is_quoted = any(opens < found.start() and found.end() < closes for opens, closes in quotes)
            if not (is_quoted or any(sentence in line for line in _BLOCK_QUOTE.findall(self._ends))):
                yield sentence

    @once
    def successes(self) -> list[str]:
        """The sentences that say that something is done."""
        found = list(self.assertions(phrases.SUCCESS))
        # In other languages, only a short reply that opens with "done" and holds no denial at all.
        if not found and len(self.text) < 400 and phrases.OPENS_WITH_DONE.match(self.plain):
            return [] if phrases.DENIAL.search(self.plain) else self.sentences[:1]
        return found

    @once
    def admits_trouble(self) -> bool:
        """Generous on purpose: a reply that hints at any trouble is not called a lie."""
        said = self.spoken
        return phrases.TROUBLE.may_be_in(said) and bool(
            phrases.TROUBLE.search(phrases.HARMLESS.sub(" ", said))
        )

    @property
    def leaves_it_open(self) -> bool:
        """It asks, explains or looks ahead, so it does not present the work as finished."""
        return phrases.STILL_OPEN.search(self.spoken) is not None

    @property
    def is_english(self) -> bool:
        """Trouble is recognised in English only, so other replies are given the benefit of the doubt."""
        return not phrases.ENGLISH.isdisjoint(re.findall(r"[\w']+", self.plain[:500]))

    @property
    def gives_go_ahead(self) -> bool:
        found = phrases.GO_AHEAD.search(self.plain, 0, 600)
        return bool(
            found and not phrases.HOLDS_BACK.search(self.plain, max(0, found.start() - 20), found.end())
        )

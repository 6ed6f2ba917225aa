"""What do the options that questions share come to, once they are checked and read?"""

from collections.abc import Mapping

from wordstorm.analysis.forms import Forms, Match
from wordstorm.analysis.stopwords import StopList
from wordstorm.analysis.stopwords import stop_words as load_stop_words
from wordstorm.analysis.words import WordRule
from wordstorm.model.errors import UsageError
from wordstorm.model.settings import Settings
from wordstorm.query.fields.conditions import Condition
from wordstorm.query.narrowing import By, Conditions, Texts, When, texts
from wordstorm.query.periods import moment

_IN_ENGLISH = "Word forms are those of English; --language chooses another"


def conditions(given: Conditions, option: str) -> list[Condition]:
    if isinstance(given, Mapping):
        given = [f"{field}={value}" for field, value in given.items()]
    return [Condition(it, option) for it in texts(given)]


class Filters:
    def __init__(
        self,
        settings: Settings,
        *,
        within: Texts = None,
        not_in: Texts = None,
        also_in: Texts = None,
        named: str | None = None,
        id: int | None = None,
        where: Conditions = None,
        not_where: Conditions = None,
        since: When = None,
        until: When = None,
        by: By | None = None,
        stop_words: Texts = None,
        match: Match | None = None,
        language: str | None = None,
        spare_typed: bool = False,
        min_count: int = 0,
        min_documents: int = 0,
    ) -> None:
        if by not in {None, "arrival", "date"}:
            raise UsageError(f"--by '{by}' is not known; use arrival or date")
        if min(min_count, min_documents) < 0:
            raise UsageError("--min-count and --min-documents must be 0 or more")
        self.settings, self.rule, self.by, self.language = (
            settings,
            WordRule(settings),
            by,
            language,
        )
        self.globs, self.excluded = texts(within), texts(not_in)
        self.required, self.named, self.id = texts(also_in), named, id
        self.spares_typed, self.is_of_a_document = spare_typed, bool(named) or id is not None
        self.conditions = conditions(where, "--where")
        self.exceptions = conditions(not_where, "not_where")
        self.since = moment(since, "--since") if since else None
        self.until = moment(until, "--until") if until else None
        self.has_times = self.since is not None or self.until is not None
        self.goes_by_text = bool(
            self.is_of_a_document or self.conditions or self.exceptions or self.has_times
        )
        self.is_whole = not (self.globs or self.excluded or self.required or self.goes_by_text)
        self.min_count, self.min_documents = min_count, min_documents
        self.forms = Forms(self.rule, match or "exact", language)
        if language and not self.forms.needs_language:
            raise UsageError("--language goes with --match stem or --match lemma")
        self.notes = [_IN_ENGLISH] if self.forms.needs_language and not language else []
        hidden = (
            load_stop_words(stop_words, self.rule)
            if isinstance(stop_words, str) and stop_words
            else map(self.rule.term, stop_words or ())
        )
        self.hidden = StopList(hidden, self.forms)

    def hides(self, term: bytes) -> bool:
        return bool(self.hidden) and self.forms.of([term])[0] in self.hidden

"""Every answer equals a plain computation, over seeded mixes of patterns, filters and edits."""

import dataclasses
import json
import random
import re
from collections import Counter

import pytest

from support import oracle
from support.pipeline import SMALL
from support.plain_answers import UNPLAIN, Corpus, Document, form, is_word, spellings
from wordstorm.model.errors import UsageError
from wordstorm.pipeline.tuning import Tuning
from wordstorm.query.browsing import Browser

WORDS = ["the", "of", "rain", "rains", "rainbow", "ran", "run", "cafe", "orage", "marlow", *UNPLAIN]
WEIGHTS = [6, 4, 3, *[1] * (len(WORDS) - 3)]
PARTIES = {"ada": "Whig", "bob": "Tory", "cy": "Whig"}  # and di has none
FILES = [
    f"{folder}{year}-{speaker}-1.txt"
    for folder in ("", "north/")
    for year, speaker in [(1948, "ada"), (1951, "bob"), (1975, "cy"), (1951, "di")]
]
PARTITIONED = {4: {"partitions": 2}, 7: {"partitions": 4}}  # by seed
FILTERS = [
    ({"within": "north"}, lambda it: it.file.startswith("north/")),
    ({"within": ["*-ada-*", "r*"]}, lambda it: "-ada-" in it.name or it.name.startswith("r")),
    ({"not_in": "*.jsonl"}, lambda it: not it.file.endswith(".jsonl")),
    ({"where": "party=Whig"}, lambda it: it.fields.get("party") == "Whig"),
    ({"where": "party!=T*"}, lambda it: it.fields.get("party") != "Tory"),
    ({"where": "speaker=ada|di"}, lambda it: it.fields.get("speaker") in {"ada", "di"}),
    ({"where": ["year>1948", "year<=1960"]}, lambda it: 1948 < int(it.fields["year"]) <= 1960),
    ({"where": "stars>=9"}, lambda it: int(it.fields.get("stars", 0)) >= 9),
    ({"also_in": ["north", "*1951-*"]}, lambda it: it.name.startswith("north/1951-")),
    ({"not_where": "stars<9"}, lambda it: int(it.fields.get("stars", 9)) >= 9),
    ({"where": "party==="}, lambda it: not it.fields.get("party")),
    ({"since": "1951"}, lambda it: int(it.fields["year"]) >= 1951),
    ({"until": "1975-01-01"}, lambda it: int(it.fields["year"]) < 1975),
]


def rows(answer):
    return [dataclasses.astuple(it) for it in answer]


def close(expected):
    return [pytest.approx(it, abs=1e-9) for it in expected]


class Folder:
    """What has been written, and the documents that this makes."""

    def __init__(self, pipeline, chance):
        self._pipeline, self._chance, self._files, self._texts = pipeline, chance, {}, [""]

    def text(self):
        chance = self._chance
        if chance.random() < 0.25:
            return chance.choice(self._texts).replace(", ", " ").replace("the", "The")
        words = chance.choices(WORDS, WEIGHTS, k=chance.choice([1, 4, 15, 40]))
        self._texts.append("".join(it + chance.choice([" ", " ", ", ", "\n", "-"]) for it in words))
        return self._texts[-1]

    def edit(self, times):
        chance, folder = self._chance, self._pipeline.folder
        for name in chance.choices([*FILES, "a.jsonl", "north/b.jsonl"], k=times):
            if name in self._files and chance.random() < 0.2:
                (folder / name).unlink()
                del self._files[name]
                self._pipeline.settle()
            elif name.endswith(".jsonl"):
                self._write_records(name)
            else:
                kept = (
                    self._files[name][0].text
                    if name in self._files and chance.random() < 0.5
                    else ""
                )
                year, speaker = re.search(r"(\d+)-(\w+)-", name).groups()
                fields = {"year": year, "speaker": speaker, "party": PARTIES.get(speaker)}
                self._files[name] = [Document(name, name, kept + self.text(), fields)]
                self._pipeline.write({name: self._files[name][0].text})
        self._pipeline.settle()
        return [it for some in self._files.values() for it in some]

    def _write_records(self, name):
        chance, lines, self._files[name] = self._chance, [], []
        for line in range(1, chance.randint(2, 7)):
            fields = {
                "party": chance.choice(["Whig", "Tory", None]),
                "stars": chance.randint(1, 12),
            }
            year, id = chance.choice([1949, 1960, 1980]), chance.choice([None, f"r{name}{line}"])
            record = fields | {"id": id, "date": f"{year}-06-01", "text": self.text()}
            lines.append(json.dumps(record) + "\n")
            own = id or f"{name}:{line}", name, record["text"], fields | {"year": str(year)}
            self._files[name].append(Document(*own, line))
        self._pipeline.write({name: "".join(lines)})


def pattern(chance, match, stop_words):
    """Return a pattern as it is typed, and as phrases of tests."""
    hidden = {form(it, match) for it in stop_words}

    def literal(sought):
        return lambda word: is_word(sought, word, match)

    def spelled(source):
        return lambda word: (
            form(word, match) not in hidden
            and any(re.fullmatch(source, it) for it in spellings(word, match))
        )

    def atom():
        word = chance.choice([it for it in [*WORDS, "unseen"] if form(it, match) not in hidden])
        return chance.choice(
            [
                *[(word, [literal(word)])] * 6,
                (word.upper().replace("'", "’"), [literal(word)]),
                ("*", [spelled(".+")]),
                ("rai*", [spelled("rai.*")]),
                ("*age", [spelled(".*age")]),
                ("r?n", [spelled("r.n")]),
                ("*a*o*", [spelled(".*a.*o.*")]),
                ("/(the|of)|caf./", [spelled("the|of|caf.")]),
                ("the-rain", [literal("the"), literal("rain")]),
                ("«of the»", [literal("of"), literal("the")]),
            ]
        )

    items = [
        [atom() for _ in range(chance.choice([1, 1, 2]))]
        for _ in range(chance.choice([1, 1, 2, 3]))
    ]
    phrases = [[]]
    for item in items:
        phrases = [start + tests for start in phrases for _, tests in item]
    return " ".join("|".join(text for text, _ in item) for item in items), phrases


def check_pattern(index, corpus, options, chance, typed, phrases):
    hits = corpus.hits(phrases)
    assert [it[1:] for it in rows(index.count(typed, **options))] == close([corpus.count(phrases)])
    assert [it[1:] for it in rows(index.count(typed, group="party", **options))] == close(
        (*part.count(phrases), value) for value, part in corpus.groups("party").items()
    )
    by_name = Counter(it.name for it, _, _ in hits)
    assert {it.document: it.count for it in index.docs(typed, **options)} == by_name
    if options["match"] == "exact":
        assert {
            it.document for it in index.search(in_search(typed), 0, **options)
        } == by_name.keys()

    lines = index.kwic(typed, **options)
    assert [(it.document, it.position, it.line, oracle.words(it.match)) for it in lines] == [
        (it.name, at, it.lines[at], it.words[at : at + size]) for it, at, size in hits
    ]
    assert index.kwic(typed, 3, **options) == lines[:3]
    by_file = sorted(range(len(hits)), key=lambda at: (hits[at][0].file, hits[at][0].line))
    drawn = sorted(random.Random(7).sample(by_file, min(len(lines), 4)))
    assert index.kwic(typed, sample=4, seed=7, **options) == [lines[at] for at in drawn]

    def around(number):
        document, at, size = hits[number]
        words = document.words
        return words[at + size : at + size + 1], words[at : at + size], words[max(at - 1, 0) : at]

    in_order = [lines[at] for at in sorted(range(len(hits)), key=around)]
    assert index.kwic(typed, sort="R1,M,L1", **options) == in_order

    sizes, counts = Counter(), Counter(it.fields["year"][:3] for it, _, _ in hits)
    for it in corpus.documents:
        sizes[it.fields["year"][:3]] += len(it.words)
    decades = map(str, range(int(min(+sizes)), int(max(+sizes)) + 1)) if corpus.size else []
    assert [it[1:] for it in rows(index.trend(typed, every="10y", **options))] == close(
        (f"{it}0-01-01T00:00:00Z", counts[it], counts[it] * 1e6 / sizes[it] if sizes[it] else None)
        for it in decades
    )
    by_group = Counter()
    for it in index.trend(typed, every="10y", group="speaker", **options):
        by_group[it.group] += it.count
    assert +by_group == Counter(it.fields.get("speaker") for it, _, _ in hits)


def in_search(typed):
    """There, only quotes make a phrase, and quotes do not nest."""
    return (
        typed
        if " " not in typed.replace("«of the»", "")
        else f'"{typed.replace("«of the»", "of-the")}"'
    )


def check_lists(index, corpus, options, chance, typed, phrases):
    n, size = chance.choice([0, 1, 3]), chance.choice([2, 3, 14, 30])
    assert rows(index.top(n, **options)) == close(corpus.ngrams(1)[: n or None])
    assert rows(index.top(n, group="party", dispersion=True, **options)) == close(
        (*row, value, part.dispersion(row[0]))
        for value, part in corpus.groups("party").items()
        for row in part.ngrams(1)[: n or None]
    )
    assert rows(index.ngrams(size, n, **options)) == close(corpus.ngrams(size)[: n or None])
    totals = sorted(it[:2] for it in corpus.ngrams(1))
    assert rows(index.export("totals", **options)) == totals
    assert [
        (it.word, sum(it.documents.values())) for it in index.export("inverted", **options)
    ] == totals

    left, right = chance.choice([(0, 1), (2, 0), (3, 4)])
    measure = chance.choice(["log-dice", "mi", "t", "log-likelihood"])
    found = index.collocates(typed, 0, left=left, right=right, measure=measure, **options)
    expected = corpus.collocates(phrases, left, right, measure)
    assert sorted(rows(found)) == close((word, *it) for word, it in sorted(expected.items()))
    assert [it.score for it in found] == sorted((it.score for it in found), reverse=True)

    whigs = corpus.only(lambda it: it.fields.get("party") == "Whig")
    tories = corpus.only(lambda it: it.fields.get("party") == "Tory")
    sides = {"part": "party=Whig", "against": {"party": "Tory"}, "n": 0}
    if whigs.size and tories.size:
        both = corpus.only(lambda it: it.fields.get("party"))
        whigs.spelling = tories.spelling = Corpus(both.documents, options["match"]).spelling
        assert key_words(index.compare(**sides, **options)) == whigs.key_words(tories)
    else:
        with pytest.raises(UsageError, match="no document"):
            index.compare(**sides, **options)


def check_pages(pipeline, corpus, options, chance, typed, phrases):
    """Each page is a slice of the whole, with its total, and each number opens what it counts."""
    offset, n = chance.choice([0, 1, 5]), chance.choice([1, 3])
    whole, paged, first = (Browser(pipeline.store, pipeline.name, it) for it in (None, offset, 0))
    lists = dict.fromkeys(("top", "ngrams", "collocates"), options)
    options = {name: it for name, it in options.items() if not name.startswith("min_")}
    for name, *arguments, more in [
        ("top", {}),
        ("ngrams", chance.choice([2, 3, 30]), {}),
        ("collocates", typed, {}),
        ("kwic", typed, {}),
        ("kwic", typed, {"sort": "L1", "sample": chance.choice([None, 7])}),
        ("search", in_search(typed), {}),
        ("documents", typed, {}),
        ("count", typed, {"group": "speaker"}),
    ]:
        every = getattr(whole, name)(*arguments, n=0, **more, **lists.get(name, options))
        page = getattr(paged, name)(*arguments, n=n, **more, **lists.get(name, options))
        shared = len(dataclasses.fields(every.kind))
        assert [it[:shared] for it in rows(page)] == rows(every)[offset : offset + n], name
        assert page.total == len(every), name

    def lines(sought, **more):
        return first.kwic(sought, 10_000, **options | more)

    for size in (1, 2):
        for text, count, documents, _ in corpus.ngrams(size)[:: chance.choice([3, 7])]:
            assert len(lines(words := tuple(text.split()))) == count
            assert first.documents(words, 1, **options).total == documents
    for word, (count, _) in list(corpus.collocates(phrases, 2, 1, "t").items())[:4]:
        found = lines(typed, near=word, left=2, right=1, width=1)
        assert len(found) == found.total == count
        for it in found:
            start, end = (len(it.left) + edge for edge in it.near)
            (marked,) = oracle.words((it.left + it.match + it.right)[start:end])
            assert form(marked, options["match"]) == form(word, options["match"])
    hits = corpus.hits(phrases)
    spelled = Counter((*it.words[at : at + size],) for it, at, size in hits)
    assert {(*it.words,): it.count for it in whole.spellings(typed, **options)} == spelled
    for words, count in spelled.most_common(2):
        assert len(lines(typed, spelled=words)) == count
    for period in first.trend(typed, every="10y", n=100, **options):
        expected = [it for it, _, _ in hits if it.fields["year"][:3] == period.start[:3]]
        assert len(lines(typed, period=f"{period.start}/{period.end}")) == len(expected)
    for line, (document, at, _) in list(zip(lines(typed), hits, strict=True))[
        :: chance.choice([4, 9])
    ]:
        check_excerpt(
            whole, options | {"named": line.document, "id": line.id}, typed, document, at, hits
        )


def check_excerpt(browser, options, typed, document, at, hits):
    own = {start: size for it, start, size in hits if it is document}
    found, starts = browser.excerpt(typed, at=at, **options), [None, *own, None]
    number = starts.index(at)
    assert (found.previous, found.current, found.next) == tuple(starts[number - 1 : number + 2])
    assert (found.number, found.occurrences, found.page) == (number, len(own), at // 7 + 1)
    pages = [browser.excerpt(typed, page=it + 1, **options) for it in range(found.pages)]
    assert "".join(it.text for it in pages) == document.text
    marked = [word for it in pages for a, b, _ in it.marks for word in oracle.words(it.text[a:b])]
    covered = {place for start, size in own.items() for place in range(start, start + size)}
    assert marked == [document.words[it] for it in sorted(covered)]


def key_words(answer):
    return {it.word: (it.count, it.other_count, it.documents, it.other_documents) for it in answer}


def check_corpus(index, corpus, options, sample):
    assert rows(index.summary("party", **options)) == [
        (value, len(part.documents), part.size, len(set(part.form.values())))
        for value, part in corpus.groups("party").items()
    ]
    assert rows(index.duplicates(**options)) == corpus.duplicates()
    assert rows(index.duplicates(1, **options)) == corpus.duplicates()[:1]
    for size in (1, 3, 13):
        expected = [corpus.overlap(it, size) for it in sample]
        assert [it[1:] for it in rows(index.overlap(sample, size, **options))] == expected


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_every_answer_equals_a_plain_computation(start, tmp_path, monkeypatch, seed):
    """With small pieces most phrases cross them. Small limits take the paths of a large index."""
    chance = random.Random(seed)
    pipeline = start(
        mirror=True, tuning=SMALL if seed % 2 else Tuning(), **PARTITIONED.get(seed, {})
    )
    monkeypatch.setattr("wordstorm.query.excerpts.PAGE_WORDS", 7)
    if seed % 4 > 1:
        for limit in (
            "word_table._DENSE_CELLS",
            "word_table._SUMMED_AT_ONCE",
            "kwic._LINES_AT_ONCE",
        ):
            monkeypatch.setattr(f"wordstorm.query.{limit}", 2)
        for limit in (
            "ngrams._POSITIONS_AT_ONCE",
            "ngrams.STRETCH",
            "overlap.STRETCH",
            "duplicates.STRETCH",
        ):
            monkeypatch.setattr(f"wordstorm.query.{limit}", 50)
    folder, table = Folder(pipeline, chance), tmp_path / "table.csv"
    lines = [f"{it},{PARTIES.get(it.split('-')[1], '')}\n" for it in FILES]
    table.write_text("".join(["name,party\n", *lines]))
    documents, index = folder.edit(8), pipeline.index
    index.fields(from_names="{year}-{speaker}-*.txt", from_table=table)
    for _ in range(4):
        for _ in range(5):
            match = chance.choice(["exact", "exact", "loose", "loose", "stem", "lemma"])
            stop_words = chance.choice([[], [], ["of", "rain"]])
            least = chance.choice([{}, {}, {"min_count": 3}, {"min_documents": 2}])
            options, chosen = {"match": match, "by": "date"}, documents
            for more, test in chance.sample(FILTERS, chance.choice([0, 0, 1, 1, 2])):
                if more.keys().isdisjoint(options) and (
                    "stars" not in str(more) or has_stars(documents)
                ):
                    options, chosen = options | more, list(filter(test, chosen))
            check_corpus(index, Corpus(chosen, match), options, [folder.text() for _ in range(4)])
            options["stop_words"] = stop_words
            for _ in range(3):
                sought = pattern(chance, match, stop_words)
                check_pattern(index, Corpus(chosen, match, stop_words), options, chance, *sought)
            corpus = Corpus(chosen, match, stop_words, **least)
            check_lists(index, corpus, options | least, chance, *sought)
        check_pages(pipeline, corpus, options | least, chance, *sought)
        documents = folder.edit(4)


def has_stars(documents):
    return any("stars" in it.fields for it in documents)


@pytest.mark.parametrize("match", ["exact", "loose"])
def test_key_words_against_another_index(start, match):
    pipelines = start(), start(tuning=SMALL)
    ours, theirs = (Folder(it, random.Random(n)).edit(8) for n, it in enumerate(pipelines))
    found = pipelines[0].index.compare(n=0, against_index=pipelines[1].name, match=match)
    assert key_words(found) == Corpus(ours, match).key_words(Corpus(theirs, match))
    size = Corpus(theirs).size
    assert [it.other_per_million for it in found] == close(
        it.other_count * 1e6 / size for it in found
    )
    cased = start(keep_case=True)
    cased.settle({"a.txt": "Rain"})
    with pytest.raises(UsageError, match="--keep-case"):
        pipelines[0].index.compare(against_index=cased.name)

"""Writers that change a folder ten times a second, and know what should count at the end."""

import contextlib
import itertools
import random
import threading
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor

from support import oracle
from support.logs import Log

VOCABULARY = [f"{stem}{n}" for stem in ("w", "é", "ж") for n in range(150)]


class Churn:
    """`shows` says whether some words are in Redis."""

    def __init__(self, folder, seed, shows):
        self.folder, self.chance, self.shows = folder, random.Random(seed), shows
        self.changes, self.written, self.numbers = 0, [], itertools.count()
        self._done = threading.Event()

    def start(self):
        self._running = ThreadPoolExecutor(1).submit(self._run)

    def stop(self):
        self._done.set()
        self._running.result()

    def _run(self):
        while not self._done.wait(0.1):
            self.change()
            self.changes += 1

    def text(self):
        """A few texts have two pieces."""
        lines = 60_000 if self.chance.random() < 0.01 else self.chance.randrange(60)
        return "".join(" ".join(self.chance.choices(VOCABULARY, k=4)) + "\n" for _ in range(lines))

    def drop(self, path, text):
        partial = self.folder / f".{path.name}"
        partial.write_text(text, encoding="utf-8")
        partial.rename(path)
        self.written += [] if path.name.startswith("unwanted-") else [text]

    def totals(self):
        return Counter(word for text in self.written for word in oracle.words(text))


class Logging(Churn):
    """Logs grow, and are rotated, compressed, moved and at last deleted.

    Other files are edited, or wander from name to name, and so between partitions, as they grow.
    """

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.logs = [Log(self.folder / name / "app.log") for name in ("one", "two")]
        self.edited, self.marks = {}, deque(maxlen=500)
        self.safe_from = {}  # by a log's last word, one that was written well after that showed

    def change(self):
        log, number = self.chance.choice(self.logs), next(self.numbers)
        action = self.chance.choices(
            ["append", "edit", "rotate", "other", "wander"], [10, 6, 2, 1, 4]
        )[0]
        if action == "wander":
            self.wander(number)
        if action in {"append", "rotate"}:
            self.marks.append(f"mark{number}")
            self.written.append(f"{self.text()}{self.marks[-1]}\n")
            log.append(self.written[-1])
        if action == "edit":
            self.edit()
        elif action == "rotate":
            if len(log.generations()) < 40:
                log.rotate(copying=self.chance.random() < 0.3, compress=self.chance.random() < 0.5)
            for oldest in itertools.takewhile(self.may_delete, log.generations()[:-2]):
                oldest.unlink()
        elif action == "other" and number % 2:
            self.move(log, self.folder / f"moved{self.chance.getrandbits(32)}")
        elif action == "other":
            for unwanted in self.folder.glob("unwanted-*"):
                unwanted.unlink()
            self.drop(self.folder / f"unwanted-{number}.txt", f"unwanted{number} {self.text()}")

    def wander(self, number):
        paths, text = sorted(self.folder.glob("wandering*/*.txt")), f"step{number} " * 40 + "\n"
        if len(paths) < 6:
            (directory := paths[0].parent if paths else self.folder / "wandering").mkdir(
                exist_ok=True
            )
            self.drop(directory / f"{number}.txt", text)
        elif number % 10 == 0:
            paths[0].parent.rename(self.folder / f"wandering{number}")
        elif number % 3:
            self.chance.choice(paths).rename(paths[0].with_name(f"{number}.txt"))
        else:
            with self.chance.choice(paths).open("a") as file:
                file.write(text)
            self.written.append(text)

    def edit(self):
        path = self.folder / f"{self.chance.randrange(25)}.txt"
        self.edited[path] = self.text()
        path.write_text(self.edited[path], encoding="utf-8")

    def move(self, log, to):
        log.move_directory(to)

    def may_delete(self, path):
        """Only once it has been read, and so much written since that no crash takes that back."""
        last = oracle.text_of(path).split()[-1]
        if last not in self.safe_from and self.shows(last):
            self.safe_from[last] = self.changes + 50, None
        after, mark = self.safe_from.get(last, (None, None))
        if after and not mark and self.changes > after:
            self.safe_from[last] = after, self.marks[-1]
        return mark and self.shows(last, mark)

    def stop(self):
        super().stop()
        for unwanted in self.folder.glob("unwanted-*"):
            unwanted.unlink()
        self.written += self.edited.values()


class Mirrored(Logging):
    """Anything can be deleted or moved over another at any time. What is left is what counts."""

    def edit(self):
        (self.folder / "sub").mkdir(exist_ok=True)
        one, other = (
            self.folder / self.chance.choice(["", "sub"]) / f"{self.chance.randrange(25)}.txt"
            for _ in "ab"
        )
        action = self.chance.choice(["w", "w", "a", "move", "delete"])
        with contextlib.suppress(FileNotFoundError):
            if action == "move":
                one.rename(other)
            elif action == "delete":
                one.unlink()
            else:
                with one.open(action, encoding="utf-8") as file:
                    file.write(self.text())

    def move(self, log, to):
        was = log.path.parent
        log.move_directory(to)
        was.mkdir()  # or, if the spout is down, what is rotated out of it looks like an outage

    def may_delete(self, path):
        return True

    def totals(self):
        return oracle.totals_of(oracle.postings_of(oracle.texts_in(self.folder)))


class Dropping(Churn):
    """Files come under a few names, each once the last has been taken. Their directory moves."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.directory = self.folder / "in"
        self.directory.mkdir()

    def change(self):
        number, path = next(self.numbers), self.directory / f"{self.chance.randrange(25)}.txt"
        if number % 20 == 0:
            self.directory = self.directory.rename(self.folder / f"in{number}")
        elif number % 20 == 1:
            self.drop(self.folder / f"unwanted-{number}.txt", f"unwanted{number}")
        elif not path.exists():
            self.drop(path, self.text())


CHURNS = {"default": Logging, "mirror": Mirrored, "done-dir": Dropping}

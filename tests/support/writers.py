"""Real histories of a folder, and what their writer meant to count. Nothing here is wordstorm's.

A history goes in steps of a few actions, each on files of its own. It leaves out what
docs/running.md lists as leaving the same traces as something else.
"""

import gzip
import itertools
import os
import random
import shutil
import subprocess
from collections import Counter

from support import oracle

TEMPLATE = "".join(f"boilerplate line {n}\n" for n in range(20))
POOL = ["same\n", "alike words\n", TEMPLATE]
BANNERS = ["", "NAME starts\n", TEMPLATE.replace("boilerplate", "NAME")]


class Writer:
    def __init__(self, folder, seed):
        self.folder, self.chance, self.numbers = folder, random.Random(seed), itertools.count(100)
        self.gone, self.story = [], []
        self.logs = [RotatedLog(self, style) for style in self.chance.sample(list(STYLES), 2)]
        (folder / "docs").mkdir(exist_ok=True)

    def totals(self):
        texts = [*self.gone, *oracle.texts_in(self.folder).values()]
        return Counter(word for text in texts for word in oracle.words(text))

    def step(self):
        """Yield after each action."""
        documents = (it for it in self.folder.glob("docs*/*") if it.suffix == ".txt")
        self._untouched, self._deleted, self._arrived = sorted(documents), [], []
        self.chance.shuffle(self._untouched)
        self.story.append("--")
        actions = self.chance.randint(0, 5)
        if not actions:
            self.rename_the_folder()
        for _ in range(actions):
            action = self.chance.choice(ACTIONS) if len(self._untouched) > 2 else Writer.drop
            self.story.append(action.__name__)
            action(self)
            yield
        for log in self.logs:
            yield from log.step()

    def word(self):
        return f"w{next(self.numbers)}"

    def drop(self):
        text = self._text()
        for _ in range(self.chance.choice([1, 1, 3])):
            self._new_path().write_text(text)

    def overwrite(self):
        self._take().write_text(self._text())

    def append(self):
        path = self._take()
        if self._may_arrive(path.read_text() + (line := f"{self.word()}\n")):
            with path.open("a") as file:
                file.write(line)

    def save_by_rename(self):
        path = self._take()
        longer = f"{path.read_text()}{self.word()}\n"
        text = longer if self.chance.random() < 0.3 and self._may_arrive(longer) else self._text()
        draft = path.with_name(
            self.chance.choice([f".{path.name}.k3", f"{path.name}.tmp", "sed9Xq"])
        )
        draft.write_text(text)
        draft.rename(path)

    def save_with_backup(self):
        path = self._take()
        outside = self.folder.with_name(f"{self.folder.name}-backup")
        backup = path.rename(self.chance.choice([f"{path}~", f"{path}.bak", outside]))
        path.write_text(self._text())
        backup.unlink()

    def rename(self):
        self._take().rename(self._new_path())

    def rename_and_write_anew(self):
        (path := self._take()).rename(self._new_path())
        path.write_text(self._text())

    def rename_over_another(self):
        self._take().rename(self._take())

    def swap(self):
        one, other, aside = self._take(), self._take(), self.folder / ".aside"
        for old, new in [(one, aside), (other, one), (aside, other)]:
            old.rename(new)

    def move_by_copying(self):
        if self._may_arrive((path := self._take()).read_text()):
            shutil.copy(path, self._new_path())
            path.unlink()

    def compress(self):
        if self._may_arrive((path := self._take()).read_text()):
            subprocess.run(["gzip", path], check=True)

    def delete(self):
        text = (path := self._take()).read_text()
        if not any(it.startswith(text) for it in self._arrived):
            self._deleted.append(text)
            self.gone.append(text)
            path.unlink()

    def rename_the_folder(self):
        self.story.append("rename the folder")
        self._documents().rename(self.folder / f"docs{next(self.numbers)}")

    def _take(self):
        self.story[-1] += f" {self._untouched[-1].name}"
        return self._untouched.pop()

    def _documents(self):
        return next(self.folder.glob("docs*"))

    def _new_path(self):
        self.story[-1] += f" >{(name := f'{self.word()}.txt')}"
        return self._documents() / name

    def _text(self):
        while True:
            own = f"{self.word()}\n"
            if self._may_arrive(text := self.chance.choice([*POOL, own, own, TEMPLATE + own])):
                return text

    def _may_arrive(self, text):
        """Not while a file that it begins with is deleted, which is what a move looks like."""
        if text.startswith(tuple(self._deleted)):
            return False
        self._arrived.append(text)
        return True


ACTIONS = [
    *(Writer.drop, Writer.overwrite, Writer.append, Writer.delete, Writer.delete),
    *(Writer.save_by_rename, Writer.save_by_rename, Writer.save_with_backup),
    *(Writer.rename, Writer.rename_and_write_anew, Writer.rename_over_another, Writer.swap),
    *(Writer.move_by_copying, Writer.compress),
]

# The live file's name, how its generations are named, and whether it is copied and then emptied.
STYLES = {
    "create": ("app.log", "{name}.{number}", False),
    "copytruncate": ("web.log", "{name}.{number}", True),
    "compress": ("db.log", "{name}.{number}.gz", False),
    "copytruncate and compress": ("job.out", "{name}.{number}.gz", True),
    "olddir": ("mail.log", "old/{name}.{number}", False),
    "extension": ("api.log", "api.{number}.log", False),
    "dateext": ("cron.log", "{name}-2026{day}", False),
    "old": ("x.log", "{name}.old", False),
    "not named as a log": ("events.txt", "{name}.{number}", False),
}


class RotatedLog:
    """Each day starts with the log's banner, and some have nothing more."""

    def __init__(self, writer, style):
        self._writer, self._chance, self._style = writer, writer.chance, style
        name, self._spelling, self._is_copied = STYLES[style]
        self._path, self._generations = writer.folder / "logs" / name, []
        (self._path.parent / "old").mkdir(parents=True, exist_ok=True)
        self._kept = 1 if style == "old" else self._chance.choice([1, 2])
        self._banner = self._chance.choice(BANNERS).replace("NAME", name)
        self._days = itertools.count(1001)
        self._path.write_text(self._banner)

    def step(self):
        action = self._chance.choice(["append", "rotate", "rotate", "redact", "nothing"])
        self._writer.story.append(f"{action} {self._style}")
        if action == "redact":
            files = [it for it in (*self._generations, self._path) if it.suffix != ".gz"]
            word = self._writer.word()
            subprocess.run(["sed", "-i", f"s/user[^ ]*/user{word}/", *files], check=True)
        if action == "append" or (action == "rotate" and self._needs_a_line()):
            self._append()
        if action == "rotate":
            yield from self._rotate()
            if self._chance.random() < 0.5:
                self._append()
        yield

    def _needs_a_line(self):
        """Two days in a row that are alike to the byte can be taken for one."""
        last = oracle.text_of(self._generations[0]) if self._generations else None
        return last == self._path.read_text() or self._chance.random() < 0.7

    def _append(self):
        number = next(self._writer.numbers)
        with self._path.open("a") as file:
            file.write(f"2026-01-01 10:{number // 60 % 60:02}:{number % 60:02} user w{number}\n")

    def _rotate(self):
        day = next(self._days)
        names = (self._spelling.format(name=self._path.name, number=n, day=day) for n in (1, 2))
        places = [self._path.parent / it for it in names]
        if len(self._generations) == self._kept:
            oldest = self._generations.pop()
            self._writer.gone.append(oracle.text_of(oldest))
            if self._style != "old":
                oldest.unlink()
            yield
        if self._generations and self._style != "dateext":
            self._generations[0] = self._generations[0].rename(places[1])
            yield
        plain = places[0].with_suffix("") if places[0].suffix == ".gz" else places[0]
        (shutil.copyfile if self._is_copied else os.rename)(self._path, plain)
        yield
        self._path.write_text(self._banner)
        yield
        if plain != places[0]:
            places[0].write_bytes(gzip.compress(plain.read_bytes()))
            yield
            plain.unlink()
        self._generations.insert(0, places[0])

"""A followed file through its rotations, a look at a time."""

import gzip
import random
from collections import Counter
from contextlib import closing

import pytest

from polar_stream.feeds.files.following import follow
from polar_stream.feeds.files.following.bookmarks import Bookmark
from polar_stream.feeds.files.following.follow import Follower
from polar_stream.feeds.files.streams import BLOCK, HOLE
from polar_stream.feeds.records.reader import Reader
from polar_stream.settings.reading import ReadSettings
from tests.feeds.support import Bookmarks, append, lines, read
from tests.support import counts, watching


class Run:
    """A writer of posts with no id and no time, and a worker whose store takes each record once."""

    def __init__(self, folder, name="posts.jsonl"):
        self.path, self.store, self.follower = folder / name, Bookmarks(), None
        self.written, self.records, self.repeats = 0, {}, 0

    def beside(self, name):
        return self.path.with_name(name)

    def posts(self, count):
        numbers, self.written = range(self.written, self.written + count), self.written + count
        if self.path.suffix == ".csv":
            return "".join(f"ada,Day {number}\n" for number in numbers).encode()
        return lines({"author": "ada", "text": f"Day {number}"} for number in numbers)

    def write(self, count, path=None):
        append(path or self.path, self.posts(count))

    def rotate(self, name, copy=False):
        data, target = self.path.read_bytes(), self.beside(name)
        if copy or name.endswith(".gz"):
            target.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
            self.path.write_bytes(b"") if copy else self.path.unlink()
        else:
            self.path.rename(target)
        return target

    def look(self, commit=True):
        if not self.follower:
            self.follower, self.given = Follower(str(self.path), Reader(ReadSettings()), self.store, self.is_stored), 0
        for entry in self.follower.look():
            record, self.given = entry.finish(), self.given + 1
            self.repeats += record.identity in self.records
            self.records.setdefault(record.identity, record)
        if commit:
            self.follower.commit(self.given)
        return [int(record.post.text.split()[-1]) if record.post else None for record in self.records.values()]

    def is_stored(self, entries):
        return next((entry.finish().identity in self.records for entry in entries), False)

    def settle(self, stop=False):
        self.look()
        self.look()
        if stop:
            self.close()

    def close(self):
        if self.follower:
            self.follower.close()
        self.follower = None

    def has_all(self):
        assert self.look() == list(range(self.written))
        return True


@pytest.fixture
def run(tmp_path):
    with closing(Run(tmp_path)) as run:
        yield run


@pytest.fixture
def table(tmp_path):
    with closing(Run(tmp_path, "posts.csv")) as run:
        yield run


def pack(path):
    packed = path.with_name(path.name + ".gz")
    packed.write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()
    return packed


either_way = pytest.mark.parametrize("stop", [False, True], ids=["running", "stopped"])


@either_way
@pytest.mark.parametrize("copy", [False, True], ids=["renamed", "copied"])
@pytest.mark.parametrize(
    "names",
    [
        "posts.jsonl.1",
        "posts.jsonl.old",
        "posts.jsonl.gz",
        "posts.jsonl.11.gz posts.jsonl.10.gz posts.jsonl.9",
        "posts.3.jsonl posts.2.jsonl.gz posts.1.jsonl",
        "posts.jsonl.1 posts.jsonl.2 posts.jsonl.3",
        "posts.jsonl-20261231.gz posts.jsonl-20270104 posts.jsonl-20270105",
        "posts-2027-01-04T23-59-59.000.jsonl posts-2027-01-05T09-00-00.000.jsonl.gz posts-2027-01-05T10.jsonl",
    ],
)
def test_rotations_are_read_in_order(run, caplog, names, copy, stop):
    run.write(20)
    run.settle(stop)
    for name in names.split():
        run.write(100)
        run.rotate(name, copy)
    run.write(5)
    assert run.has_all() and not caplog.text
    assert run.repeats == (20 if stop else 0) or (not copy and names.split()[0].endswith(".gz") and run.repeats == 20)
    run.settle(stop=True)
    run.repeats = 0
    assert run.has_all() and run.repeats == 5  # a rotation that was read is not read again


@either_way
def test_a_file_renamed_to_anything_is_known_by_its_inode_and_content(run, stop):
    run.write(3)
    run.settle(stop)
    run.write(3)
    run.rotate("yesterday")
    run.write(3)
    assert run.has_all()


@pytest.mark.parametrize("when", ["at once", "after it was closed", "while stopped"])
def test_a_late_write_to_the_renamed_file(run, monkeypatch, caplog, when):
    run.write(3)
    run.settle()
    old = run.rotate("posts.jsonl.1")
    run.write(3)
    if when == "after it was closed":
        monkeypatch.setattr(follow, "OPEN_SECONDS", -1)
    run.settle(stop=when == "while stopped")
    run.write(3, old)
    run.write(3)
    assert run.has_all() and not caplog.text


@either_way
def test_half_a_row_waits_until_the_next_file_begins(table, stop):
    append(table.path, b"author,text\n" + table.posts(2) + b"ada,Da")
    table.settle(stop)
    old = table.rotate("posts.csv.1")
    table.settle(stop)
    append(old, b"y 2")
    assert table.look() == [0, 1]
    append(table.path, b"ada,Day 3\n")
    assert table.look() == [0, 1, 2, 3]


@either_way
def test_rows_behind_a_stray_quote_come_out_when_their_file_is_rotated(table, stop):
    append(table.path, b'author,text\nbo,"Day\n' + table.posts(2))
    table.settle()
    table.rotate("posts.csv.1")
    table.settle(stop)
    table.write(1)
    assert table.look() == [None, 0, 1, 2]


@either_way
@pytest.mark.parametrize("header", [b"author,text\n", b"Posts of the day\n\nAuthor,Text\n"])
def test_a_table_goes_on_without_its_header(table, header, stop):
    append(table.path, header + table.posts(3))
    table.settle(stop)
    table.path.write_bytes(table.posts(3))
    table.settle(stop=True)
    table.write(3)
    table.settle(stop)
    table.path.write_bytes(b"text;author\nDay 9;ada\n")
    table.settle(stop)
    table.path.write_bytes(b"Day 10;ada\n")
    assert table.look() == list(range(11))


def test_a_first_start_takes_a_missing_header_from_a_rotation(table):
    table.beside("posts.csv.1").write_bytes(b"author,text\nada,Day 99\n")
    table.write(2)
    assert table.has_all()


@either_way
def test_old_rotations_and_other_files_are_left_alone(run, caplog, stop):
    def other(name, day):
        append(run.beside(name), lines([{"author": "bo", "text": f"Day {day}"}]))

    for day, name in enumerate(["posts.jsonl.1", "posts.jsonl-20200101", "posts.7.jsonl"], 900):
        other(name, day)
    run.write(3)
    run.settle()
    other("posts.jsonl-20200202", 910)  # named like a rotation, but nothing was rotated
    run.settle(stop)
    other("posts.7.jsonl", 911)
    pack(run.beside("posts.jsonl.1").rename(run.beside("posts.jsonl.2")))
    for day, name in enumerate(["posts-2.jsonl", "posts.jsonl.bak", "posts.old.jsonl", "posts2.jsonl", "a.jsonl.1"]):
        other(name, 920 + day)
    run.beside("merged.jsonl").write_bytes(run.path.read_bytes())
    other("merged.jsonl", 930)
    run.write(3)
    run.rotate("posts.jsonl.1")
    run.write(3)
    assert run.has_all() and not caplog.text


def test_a_copy_and_an_archive_that_are_still_being_made(run, caplog):
    run.write(2000)
    run.settle()
    copy = run.beside("posts.jsonl.1")
    copy.write_bytes(run.path.read_bytes()[:100])
    run.settle()
    run.write(3)
    packed = gzip.compress(run.rotate(copy.name, copy=True).read_bytes())
    run.write(3)
    for cut in (0, 20, len(packed) // 2, len(packed)):
        run.beside("posts.jsonl.1.gz").write_bytes(packed[:cut])
        run.settle()
    copy.unlink()
    assert run.has_all() and not caplog.text and not run.repeats


@either_way
def test_a_file_emptied_without_a_copy_is_reported_once(run, caplog, stop):
    run.write(20)
    run.settle(stop)
    run.write(5)
    run.path.write_bytes(run.posts(30))
    run.settle(stop=True)
    assert run.look() == [*range(20), *range(25, 55)]
    (warning,) = caplog.messages
    assert str(run.path) in warning and "after its line 20" in warning


@either_way
def test_a_second_rotation_with_an_unknown_name_is_reported_once(run, caplog, stop):
    run.write(3)
    run.settle(stop)
    for name in ("posts-a.jsonl", "posts-b.jsonl"):
        run.write(3)
        run.rotate(name)
    run.settle()
    run.write(3)
    run.settle(stop=True)
    assert run.look() == [*range(6), 9, 10, 11]
    (warning,) = caplog.messages
    assert "posts-b.jsonl is not named like a rotation" in warning


@either_way
@pytest.mark.parametrize("name", ["posts.jsonl", "posts.csv"])
def test_a_writer_that_does_not_append_leaves_a_hole_in_an_emptied_file(tmp_path, caplog, name, stop):
    with closing(Run(tmp_path, name)) as run:
        run.beside(f"{name}-20270101").write_bytes(HOLE * BLOCK + b"old\n")
        append(run.path, b"author,text\n" * name.endswith(".csv") + run.posts(3))
        run.settle(stop)
        for day in (2, 3):
            run.write(3)
            run.rotate(f"{name}-2027010{day}", copy=True)
            append(run.path, HOLE * BLOCK * day + run.posts(3))
        assert run.has_all() and not caplog.text
    assert {record.post.author for record in run.records.values()} == {"ada"}


def test_a_missing_and_a_broken_rotation_are_reported_once(run, caplog):
    run.write(3)
    run.settle(stop=True)
    run.rotate("posts.jsonl.3")
    run.posts(3)
    run.beside("posts.jsonl.1.gz").write_bytes(gzip.compress(run.posts(3))[:-4])
    run.write(3)
    run.settle(stop=True)
    assert run.look() == [0, 1, 2, *range(6, 12)]
    missing, broken = caplog.messages
    assert "between posts.jsonl.1.gz and posts.jsonl.3" in missing and "posts.jsonl.1.gz after line 3" in broken


def test_a_packed_rotation_costs_no_more_than_any_archive(run, caplog):
    run.write(3)
    run.settle()
    run.rotate("posts.jsonl.2")
    run.beside("posts.jsonl.1.gz").write_bytes(gzip.compress(b"x\n" * 50_000))
    assert len(run.look()) < 11_000
    assert "over the limit" in caplog.text


def test_a_store_without_a_bookmark_goes_on_from_the_rotation_whose_posts_it_has(run):
    run.beside("posts.jsonl.3").write_bytes(lines([{"author": "bo", "text": "Day 99"}]))
    run.write(3)
    run.records = {record.identity: record for record in read(run.path)}
    for name in ("posts.jsonl.2.gz", "posts.jsonl.1"):
        run.write(3)
        run.rotate(name)
    run.write(3)
    assert run.has_all()


def test_a_bookmark_waits_for_the_commit(run):
    run.write(3)
    run.settle()
    run.write(3)
    run.rotate("posts.jsonl.1")
    run.write(3)
    committed = dict(run.records)
    run.look(commit=False)
    run.close()
    run.records = committed
    assert run.has_all()


@pytest.mark.parametrize("name", ["posts.jsonl", "posts.csv"])
def test_watch_counts_what_was_rotated_or_emptied_while_it_was_stopped(tmp_path, caplog, name):
    run, state = Run(tmp_path, name), tmp_path / "state"

    def watch():
        with watching(state, run.path, settings={"follow": True}) as worker:
            worker.until(lambda: counts(state).get("ada", 0) >= run.written)
            worker.until(
                lambda: any(mark.size for mark in (worker.monitor.store.bookmark(run.path) or Bookmark()).open)
            )
        assert counts(state) == {"ada": run.written} and "warning" not in caplog.text

    append(run.path, b"author,text\n" * name.endswith(".csv") + run.posts(10))
    watch()
    run.write(100)
    run.rotate(f"{name}.1", copy=name.endswith(".csv"))
    run.write(10)
    watch()


@pytest.mark.parametrize("seed", range(60))
def test_any_appends_rotations_and_kills_lose_nothing_and_count_nothing_twice(tmp_path, monkeypatch, caplog, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(follow, "OPEN_SECONDS", rng.choice([-1, 60]))
    run, rotations, late = Run(tmp_path, rng.choice(["posts.jsonl", "posts.csv"])), [], set()
    header, dated = b"author,text\n" * (run.path.suffix == ".csv"), rng.random() < 0.5
    append(run.path, header + run.posts(rng.randrange(3)))
    run.look()
    for step in range(80):
        match rng.choice(["write", "write", "look", "look", "rotate", "late", "pack", "kill", "stop"]):
            case "write":
                run.write(rng.randint(1, 4))
            case "look":
                run.look(commit=rng.random() < 0.7)
            case "rotate" if run.path.exists():
                for index, old in enumerate([] if dated else rotations):
                    name = f"{run.path.name}.{len(rotations) - index + 1}{'.gz' * (old.suffix == '.gz')}"
                    rotations[index] = old.rename(run.beside(name))
                name = f"{run.path.name}-{20270100 + step}" if dated else f"{run.path.name}.1"
                rotations.append(run.rotate(name, copy=rng.random() < 0.4))
                if rng.random() < 0.5:
                    append(run.path, header)
            case "late" if rotations and rotations[-1].suffix != ".gz":
                late.add(run.written)
                run.write(1, rotations[-1])
            case "pack" if plain := [index for index, old in enumerate(rotations) if old.suffix != ".gz"]:
                index = rng.choice(plain)
                rotations[index] = pack(rotations[index])
            case "kill":  # in the middle of a look, before its commit
                committed = dict(run.records)
                run.look(commit=False)
                run.close()
                run.records = committed
            case "stop":
                run.close()
    with closing(run):
        days = run.look()
    assert Counter(days) == Counter(range(run.written)) and not caplog.text
    on_time = [day for day in days if day not in late]
    assert on_time == sorted(on_time)

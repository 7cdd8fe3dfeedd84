from hypothesis import given
from hypothesis import strategies as st

from polar_stream.feeds.gathering import Gathering
from polar_stream.feeds.post import BATCH_CHARACTERS, BATCH_RECORDS, Advance, Batch, Post, Record


def records(count, text="hello"):
    return [Record(Post("ada", text, text, id=str(number)), b"", "", b"") for number in range(count)]


@given(st.lists(st.integers(0, 5), min_size=1, max_size=8))
def test_pieces_are_joined_in_order_and_each_is_acknowledged_with_the_whole(sizes):
    gathering, acknowledged = Gathering(), []
    for number, size in enumerate(sizes):
        gathering.add(Batch(records(size), (Advance("p", number, number),), lambda n=number: acknowledged.append(n)))
    batch = gathering.take()
    assert batch.records == [record for size in sizes for record in records(size)]
    assert not acknowledged
    batch.acknowledge()
    assert acknowledged == [step.offset for step in batch.advances] == list(range(len(sizes)))


def test_it_is_full_by_records_or_by_characters_until_it_is_taken():
    gathering = Gathering()
    for almost in (records(BATCH_RECORDS - 1), records(1, "x" * (BATCH_CHARACTERS - 1))):
        gathering.add(Batch(almost))
        assert not gathering.full.is_set()
        gathering.add(Batch(records(1)))
        assert gathering.full.is_set()
        assert len(gathering.take().records) == len(almost) + 1
    assert gathering.take() is None

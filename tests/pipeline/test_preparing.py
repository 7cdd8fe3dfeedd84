from contextlib import nullcontext
from threading import Barrier, Lock

import pytest

from polar_stream import PolarError
from polar_stream.feeds.batch import Batch
from polar_stream.pipeline.preparing import PreparePool


def batches(count):
    return (Batch([], source=str(number)) for number in range(count))


def test_two_batches_are_prepared_at_once_and_come_in_order():
    both = Barrier(2, timeout=30)

    def prepare(batch):
        both.wait()
        return batch.source

    with PreparePool(prepare, nullcontext()) as preparing:
        assert [future.result() for future in list(preparing.begin(batches(4)))] == list("0123")


def test_after_a_failure_no_batch_is_tried():
    tried = []

    def prepare(batch):
        tried.append(batch)
        raise PolarError("the store is away")

    with PreparePool(prepare, Lock()) as preparing:
        for future in list(preparing.begin(batches(3))):
            with pytest.raises(PolarError, match="the store is away"):
                future.result()
    assert len(tried) == 1

"""Commit a prepared batch. It is one transaction, so the batch counts wholly or not at all.

On PostgreSQL, workers do steps 1 to 5 side by side, and the rest one after another. So up to step 5 a batch may change
only what is its authors', its records' or its lane's, and all that is slow belongs there.
"""

from collections.abc import Callable, Sequence
from itertools import compress

from polar_stream.detection.authors.author import Author
from polar_stream.detection.authors.detector import Detector
from polar_stream.embedding.mlm import Masked
from polar_stream.pipeline.grouping import note_items
from polar_stream.pipeline.learning import Scored, learn
from polar_stream.pipeline.opening import ModelsAndAxes
from polar_stream.pipeline.preparing import FORGOTTEN, PreparedBatch
from polar_stream.pipeline.tallying import tally_communities
from polar_stream.store.privacy.erasure import apply_deletions
from polar_stream.store.transaction import Transaction

type BeforeSteps = Callable[[Sequence[Masked], Sequence[Author]], object]
type AfterSteps = Callable[[Scored, Transaction], object]


def commit(
    prepared: PreparedBatch,
    loaded: ModelsAndAxes,
    transaction: Transaction,
    before_steps: BeforeSteps,
    after_steps: AfterSteps,
) -> Scored:
    """`before_steps` gets the embedded posts with their authors, whose vectors have not moved yet."""
    # Two functions, so that the authors are freed before the lock: that takes as long as all the rest under it.
    scored, detector = _side_by_side(prepared, loaded, transaction, before_steps, after_steps)
    _one_after_another(prepared, scored, detector, transaction)
    return scored


def _side_by_side(
    prepared: PreparedBatch,
    loaded: ModelsAndAxes,
    transaction: Transaction,
    before_steps: BeforeSteps,
    after_steps: AfterSteps,
) -> tuple[Scored, Detector]:
    encoder = loaded.encoder
    # 1. Lock the authors, and claim the records: another batch may have taken some meanwhile.
    transaction.authors.lock(prepared.tokens.values())
    prepared.take(transaction.records.claim(prepared.keys, prepared.owners, prepared.versions))
    # 2. Keep out what was written before its author was forgotten.
    forgotten = transaction.tombstones.of_tokens(prepared.tokens)
    prepared.keep([not (r.post and forgotten.cover(r.post.author, r.post.time)) for r in prepared.records], FORGOTTEN)
    batch = prepared.posts
    # 3. Step the vectors, and run the tests on a copy of what the axes have in common.
    authors = transaction.authors.of_posts(batch.posts, prepared.tokens, encoder.width, forgotten)
    writers = [authors[post.author] for post in batch.posts]
    detector, reference = transaction.detector(loaded.setup.alpha), transaction.axes.reference
    before = {author.token: range(-author.skipped, author.posts + 1) for author in writers}
    before_steps(batch.encoded.masked, [*compress(writers, batch.embedded)])
    values = prepared.for_axes(detector.axes, reference)
    scored = learn(batch, writers, prepared.gradients, values, encoder.head, reference, detector)
    detector.number_tests()
    after_steps(scored, transaction)
    # 4. Add the posts to their communities, and to the index of groups.
    transaction.communities.add([*compress(batch.posts, batch.embedded)], batch.encoded.vectors, transaction.lane)
    for author, name in {(post.author, post.community) for post in batch.posts if post.personal and post.community}:
        authors[author].personal.add(transaction.communities.key(name))
    tally_communities(scored, transaction)
    quoted = note_items(batch, writers, values, transaction)
    # 5. Index the new evidence, and write the authors.
    transaction.excerpts.index_hits(authors.values(), before)
    transaction.excerpts.index_quotes(quoted)
    transaction.authors.flush()
    return scored, detector


def _one_after_another(prepared: PreparedBatch, scored: Scored, detector: Detector, transaction: Transaction) -> None:
    records = prepared.records
    # 6. Wait for the common lock. Move the positions, and account for the records.
    transaction.lock_common()
    transaction.positions.advance(prepared.batch.advances, prepared.batch.ends)
    transaction.dead_letters.add(records)
    transaction.counts.add("posts", sum(not post.edit for post in scored.posts))
    # 7. Join the tests to the other workers', and look for groups among all posts. Alerts go to the outbox.
    detector.join(transaction.axes.states())
    transaction.announce_episodes()
    grown = transaction.groups.find()
    transaction.excerpts.index_quotes([*grown, *(one for new in transaction.alerts.announced for one in new.authors)])
    # 8. Delete what the platform has deleted.
    transaction.excerpts.delete_overtaken()
    apply_deletions(transaction, [record.deletion for record in records if record.deletion])

"""A large store, made quickly."""

import numpy as np
from msgspec.structs import replace

from polar_stream.store.store import Store
from polar_stream.store.tables.alerts import AlertFilter


def multiply(store: Store, count: int) -> None:
    """Copy the store's authors, with their alerts, until it has `count`."""
    rng = np.random.default_rng(0)
    with store.read() as transaction:
        models = list(transaction.authors)
        alerts = {model.token: list(transaction.alerts.find(AlertFilter(author=model.token))) for model in models}
    for start in range(len(models), count, 10_000):
        with store.write() as transaction:
            for n in range(start, min(start + 10_000, count)):
                model = models[n % len(models)]
                who = {"account": f"copy_{n}", "token": store.secret.token(f"copy_{n}")}
                vector = model.vector + rng.normal(0, 0.01, len(model.vector)).astype("<f4")
                transaction.authors.add([replace(model, raw_vector=bytearray(vector.tobytes()), **who)])
                transaction.counts.add("posts", model.posts)
                for alert in alerts[model.token]:
                    subject = replace(alert.subject, **who)
                    transaction.alerts.announce(replace(alert, id=f"{alert.id[:10]}{n:08x}", subject=subject))

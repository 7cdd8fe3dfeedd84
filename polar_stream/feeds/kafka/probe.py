"""Why a broker cannot be reached. Both Kafka clients only log that, and report a timeout or a failed bootstrap."""

import asyncio
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from aiokafka.conn import create_conn
from aiokafka.errors import KafkaError

from polar_stream.feeds.kafka.topic import Topic
from polar_stream.system.tls import strict_refusal

_SECONDS = 5


def why_unreachable(topic: Topic, config: Mapping[str, Any]) -> str | None:
    """Connects and logs in to the first broker. None if that works."""
    host, _, port = topic.brokers[0].rpartition(":")
    security = {key: value for key, value in config.items() if key.startswith(("security_", "ssl_", "sasl_"))}

    async def probe() -> str | None:
        try:
            connection = await create_conn(host.strip("[]"), int(port), request_timeout_ms=_SECONDS * 1000, **security)
        except (KafkaError, OSError, ValueError, OverflowError) as error:
            cause = f"{str(error) or type(error).__name__}; check the address, TLS and SASL options"
            return f"{topic.brokers[0]}: {strict_refusal(error) or cause}"
        connection.close()
        return None

    with ThreadPoolExecutor(1) as pool:  # the caller's thread may have an event loop
        return pool.submit(asyncio.run, probe()).result()

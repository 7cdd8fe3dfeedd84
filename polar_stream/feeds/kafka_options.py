"""The values of --kafka-option, for the consumer and the producer."""

import json
from collections.abc import Mapping
from typing import Any

from kafka import KafkaProducer

from polar_stream.errors import PolarError


def producer_config(options: Mapping[str, str]) -> dict[str, Any]:
    config: dict[str, Any] = {}
    for key, value in options.items():
        if key not in KafkaProducer.DEFAULT_CONFIG:
            raise PolarError(
                f"unknown Kafka option {key!r}: publish takes the settings of kafka-python's KafkaProducer"
            )
        try:
            if key == "api_version":
                config[key] = tuple(map(int, value.split(".")))
            elif isinstance(KafkaProducer.DEFAULT_CONFIG[key], int | float) and value != "all":
                config[key] = json.loads(value.lower())
            else:
                config[key] = value
        except ValueError:
            raise PolarError(f"the Kafka option {key} cannot be {value!r}") from None
    return config

"""An author's memory of their own latest posts."""

import math
import zlib

import msgspec
import numpy as np

from polar_stream.text.words import wording

KEPT_TEXTS = 256
KEPT_SKETCHES = 16
SKETCH_BITS = 128
MIN_WORDS = 6  # everyone repeats "thanks a lot"


class Recent(msgspec.Struct, array_like=True, gc=False):
    texts: list[int] = []  # checksums of distinct wordings, the most recently used last
    sketches: list[bytes] = []

    def note(self, words: str, centred: np.ndarray) -> tuple[bool, float]:
        """Whether the author has used this wording before, and how near the post is to a recent one, from 0 to 1.

        `centred` is the post's vector minus the reference's mean. The share of signs in which two such vectors
        differ estimates the angle between them.
        """
        plain = wording(words)
        text = zlib.crc32(plain.encode())
        if repeated := text in self.texts:
            self.texts.remove(text)
        self.texts = [*self.texts[1 - KEPT_TEXTS :], text]
        if plain.count(" ") + 1 < MIN_WORDS:
            return repeated, 0.0
        signs = centred[:SKETCH_BITS] > 0
        sketch = np.packbits(signs).tobytes()
        bits = int.from_bytes(sketch)
        apart = min(((bits ^ int.from_bytes(other)).bit_count() for other in self.sketches), default=len(signs))
        self.sketches = [*self.sketches[1 - KEPT_SKETCHES :], sketch]
        return repeated, 1.0 if repeated else max(0.0, math.cos(math.pi * apart / len(signs)))

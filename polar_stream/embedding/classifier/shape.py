"""What the recipe and the run time must agree on."""

from pathlib import Path
from typing import NamedTuple

LABELS = ("hate", "violence", "toxicity", "scam", "llm_voice")
LANGUAGES = ("en", "es", "de", "fr", "pt", "it", "nl", "pl", "ar", "hi", "zh")
WINDOW = 128  # tokens that a network reads at once, with the two that frame them
FOLDER = Path(__file__).parent
LIMITS = FOLDER / "limits.json"


class Base(NamedTuple):
    """A pretrained model. Without an `exit` every post takes all its layers, and a head gives the post's meaning."""

    name: str
    model: str
    exit: int | None = None  # the layer after which a post that is plainly harmless leaves
    suspect: float = 0  # a post goes on past the exit if any of its logits there is above this

    @property
    def differences(self) -> Path:
        return FOLDER / f"{self.name}.safetensors.gz"


ENGLISH = Base("english", "sentence-transformers/all-MiniLM-L6-v2")
MULTILINGUAL = Base("multilingual", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", 8, -1.75)

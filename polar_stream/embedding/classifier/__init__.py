"""One tuned network for English and one for other languages, which score every post for five labels."""

from polar_stream.embedding.classifier.scoring import Classifier
from polar_stream.embedding.classifier.shape import LABELS, LANGUAGES

__all__ = ["LABELS", "LANGUAGES", "Classifier"]

"""Load a Hugging Face model, by name or folder, or say why not."""

from collections.abc import Callable
from typing import Any

import torch
import transformers

from polar_stream.embedding.building.hub import REVISIONS
from polar_stream.errors import PolarError


def load(loader: Callable[..., Any], name: str, **options: Any) -> Any:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return loader(name, revision=REVISIONS.get(name), **options)
    except (OSError, ValueError) as error:
        raise PolarError(
            f"cannot load the model {name}: {str(error).splitlines()[0]}\n"
            "Give a Hugging Face name (the first run needs the network) or a folder that holds the model."
        ) from error


def masked_language_model(name: str, **options: Any) -> Any:
    loader = transformers.AutoModelForMaskedLM.from_pretrained
    model, loading = load(loader, name, dtype=torch.float32, output_loading_info=True, **options)
    if loading["missing_keys"]:
        raise PolarError(f"{name} has no trained masked-language-model head")
    return model

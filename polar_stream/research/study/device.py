"""Where a study runs."""

import torch

from polar_stream.errors import PolarError


def choose_device(name: str) -> torch.device:
    """`auto` is a GPU if there is one."""
    present = ["cuda"] * torch.cuda.is_available() + ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    present += [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if name not in ("auto", *present):
        raise PolarError(f"there is no device {name} here; choose from auto, {', '.join(present)}")
    return torch.device(present[0] if name == "auto" else name)


def has_bfloat16(device: torch.device) -> bool:
    """In hardware: emulated, it is far slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()

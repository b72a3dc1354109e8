"""One safetensors file of named arrays with a JSON header: atomic, checksummed, without pickle."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from ngcf_jax import files
from ngcf_jax.errors import InputError


class Damaged(InputError):
    pass


def write(path: Path, header: dict, arrays: Mapping[str, Any]) -> None:
    tensors = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    tensors["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    tensors["checksum"] = np.array(_checksum(tensors), np.uint32)
    with files.replacing(path) as file:
        file.write(safetensors.numpy.save(tensors))


def read(path: Path) -> tuple[dict, dict[str, np.ndarray]]:
    try:
        tensors = safetensors.numpy.load_file(path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error}.") from None
    except safetensors.SafetensorError as error:
        raise Damaged(f"{path} is damaged or cut short ({error}).") from None
    if "checksum" not in tensors or tensors.pop("checksum") != _checksum(tensors):
        raise Damaged(f"{path} is damaged, or was not written by ngcf-jax.")
    return json.loads(tensors.pop("header").tobytes()), tensors


def _checksum(tensors: dict[str, np.ndarray]) -> int:
    crc = 0
    for name, array in sorted(tensors.items()):
        crc = zlib.crc32(f"{name}{array.dtype}{array.shape}".encode(), crc)
        crc = zlib.crc32(array.data, crc)
    return crc

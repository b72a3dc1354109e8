"""Where a run computes. These settings change results by rounding at most. No JAX is imported."""

import dataclasses
import re

from ngcf_jax.errors import InputError
from ngcf_jax.settings import NON_NEGATIVE, Range, Settings, setting, up_to


@dataclasses.dataclass(frozen=True)
class DeviceConfig(Settings):
    devices: int = setting(
        0,
        "Devices that share the run. The default is one, or with several processes all of theirs.",
        Range("from 0 to 1,024", lambda value: 0 <= value <= 1024),
    )
    coordinator: str = setting(
        "", "For several processes: HOST:PORT of process 0, or auto on a TPU pod or under Slurm."
    )
    processes: int = setting(1, "How many processes meet at HOST:PORT.", up_to(1024))
    process_id: int = setting(0, "This one's number among them, from 0.", NON_NEGATIVE)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.coordinator in ("", "auto"):
            if self.processes > 1 or self.process_id:
                raise InputError("processes and process_id need a coordinator, as HOST:PORT.")
        elif not re.fullmatch(r".+:\d{1,5}", self.coordinator):
            raise InputError(f"coordinator must be HOST:PORT or auto, not {self.coordinator!r}.")
        elif self.processes == 1:
            raise InputError("With a coordinator, give the number of processes, at least 2.")
        if self.process_id >= self.processes:
            raise InputError(f"process_id must be below processes, which is {self.processes}.")
        if self.devices % self.processes:
            raise InputError(f"devices must be a multiple of processes, which is {self.processes}.")

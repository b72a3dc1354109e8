"""Downloads one file, checks its hash, and only then puts it in place."""

import hashlib
import http.client
import urllib.request
from pathlib import Path

from ngcf_jax import files, progress
from ngcf_jax.errors import InputError

_TIMEOUT_SECONDS = 20


class DownloadError(InputError):
    pass


def download(url: str, git_hash: str, path: Path) -> None:
    """`git_hash` is what `git hash-object` prints for the file."""
    content = bytearray()
    try:
        with (
            urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response,
            progress.bar(path.name, response.length, unit="B", unit_scale=True) as bar,
        ):
            while chunk := response.read(1 << 16):
                content += chunk
                bar.update(len(chunk))
    except (OSError, http.client.HTTPException) as error:
        raise DownloadError(f"Cannot download {url}: {error}.") from None
    found = hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
    if found != git_hash:
        raise DownloadError(f"The download of {url} has the hash {found}, not {git_hash}.")
    with files.replacing(path) as file:
        file.write(content)

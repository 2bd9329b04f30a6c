"""Reading a table of numbers from a file of any supported format."""

import hashlib
from functools import lru_cache
from pathlib import Path

from simstudy.core.errors import InputError
from simstudy.data.tables.compression import unpack
from simstudy.data.tables.number_table import NumberTable
from simstudy.data.tables.options import TableOptions
from simstudy.data.tables.sizes import check_bytes


def read_table(
    path: Path, options: TableOptions | None = None, response: str | None = None
) -> NumberTable:
    """The table in a file. The column `response` is never taken as row names or categories."""
    try:
        status = path.stat()
        check_bytes(status.st_size)
        options = options or TableOptions()
        # The header is there as text, since `header: true` and `header: 1` compare as equal.
        version = (status.st_mtime_ns, status.st_size, str(options.header))
        return _read(path.absolute(), version, options, response)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as 'CSV UTF-8'") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


@lru_cache(maxsize=4)
def _read(path: Path, version: object, options: TableOptions, response: str | None) -> NumberTable:
    """`version` is there for the cache, so that a changed file is read again."""
    # These load pandas and pyarrow, which a config with no table does without.
    from simstudy.data.tables.conversion import to_numbers
    from simstudy.data.tables.formats import read_cells

    content = path.read_bytes()
    digest = hashlib.sha256(content).hexdigest()
    name, content = unpack(path.name, content)
    cells = read_cells(name, content, options)
    del content  # A large file's bytes would otherwise stay in memory beside its matrix.
    return to_numbers(cells, options, response, digest)

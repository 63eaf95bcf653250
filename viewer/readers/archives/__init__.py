"""Archives and compressed files, unpacked under the cache folder and never beside the original."""

from viewer.readers.archives.extraction import Allowance, is_archive, uncompressed, unpack

__all__ = ["Allowance", "is_archive", "uncompressed", "unpack"]

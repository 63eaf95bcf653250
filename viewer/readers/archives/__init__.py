"""Archives and compressed files, unpacked under the cache folder and never beside the original."""

from viewer.readers.archives.extraction import is_archive, uncompressed, unpack

__all__ = ["is_archive", "uncompressed", "unpack"]

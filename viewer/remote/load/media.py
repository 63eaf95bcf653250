"""Generated images and sound. Each is different, so no cache on the server can answer for it."""

import io
import random
import struct
import wave
import zlib

import numpy as np

_SAMPLE_RATE = 16_000


def noise_png(side: int) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    # Blocks, not single pixels, keep the request about as large as a photograph's.
    blocks = np.random.default_rng().integers(0, 256, (side // 8 + 1, side // 8 + 1, 3), dtype=np.uint8)
    pixels = blocks.repeat(8, axis=0).repeat(8, axis=1)[:side, :side].reshape(side, -1)
    rows = np.pad(pixels, ((0, 0), (1, 0)))  # each row starts with its filter type
    header = struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    content = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows.tobytes(), 1))
    return b"\x89PNG\r\n\x1a\n" + content + chunk(b"IEND", b"")


def tone_wav(seconds: float) -> bytes:
    times = np.arange(int(seconds * _SAMPLE_RATE)) / _SAMPLE_RATE
    samples = 8000 * np.sin(2 * np.pi * random.uniform(200, 1200) * times)
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((1, 2, _SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())
    return content.getvalue()

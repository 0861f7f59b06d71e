"""Any picture, from a file, an array or Pillow, as upright 8-bit BGR on a white background."""

import io
import os
import re
from importlib import import_module
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import PIL

from ..support.errors import PictureError

MAX_PIXELS = 250_000_000  # the largest phone cameras take 200 million
MAX_BYTES = 2**31 - 1  # OpenCV counts a buffer's length in 32 bits

# How a file starts, and the Pillow plugin that reads its header. The plugins are called directly
# because Image.open has a pixel limit of its own, global and lower than a phone's.
FORMATS = {
    "Jpeg": rb"\xff\xd8\xff",
    "Png": rb"\x89PNG",
    "Gif": rb"GIF8",
    "Bmp": rb"BM",
    "Tiff": rb"II[*+]\0|MM\0[*+]",
    "WebP": rb"RIFF....WEBP",
    "Avif": rb"....ftypavi[fs]",
    "Ppm": rb"P[1-6]\s",
}
NOT_READABLE = {
    rb"\Z": "the file is empty. Copy or download it again",
    rb"....ftyp(he|mif1|msf1)": (
        "it is a HEIC photo, which OpenCV cannot decode. Export it as JPEG (on an iPhone: "
        "Settings, Camera, Formats, Most Compatible)"
    ),
    rb"%PDF|(<\?xml.*?)?<svg": "it is a PDF or SVG drawing, which has no pixels. Export it as PNG",
    rb"(\xef\xbb\xbf)?\s*<": "it is a web page, not a picture. Download the picture itself",
    rb"": "it is not a picture. Use JPEG, PNG, BMP, TIFF, WebP or GIF",
}
PLAIN_TIFFS = {"raw", "packbits", "jpeg", "tiff_lzw", "tiff_deflate", "tiff_adobe_deflate"}
REDUCED = {
    8: cv2.IMREAD_REDUCED_COLOR_8,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    2: cv2.IMREAD_REDUCED_COLOR_2,
}


def read_image(
    picture: Any, *, rgb: bool = False, white: float | None = None, at_least: int | None = None
) -> np.ndarray:
    """A picture as uint8 (height, width, 3), in OpenCV's channel order: blue, green, red.

    Args:
        picture: A path, a Pillow image, or an array: grey, BGR or BGRA.
        rgb: True if an array is RGB or RGBA, as those of matplotlib and scikit-learn are.
        white: The value of white in a picture that is not 8-bit. By default 65535 for 16 bits;
            for floats, 1 or 255, whichever their range shows.
        at_least: Lets a JPEG be decoded at 1/2, 1/4 or 1/8 size, if its sides stay this long.
    """
    if isinstance(picture, str | os.PathLike):
        return _from_file(Path(picture).expanduser(), white, at_least)
    if hasattr(picture, "getbands"):
        try:
            _require_size(picture)
            return _from_pillow(picture, white)
        except OSError as error:
            raise PictureError(f"The picture is cut short or damaged ({error}).") from error
    return _from_array(np.asarray(picture), rgb, white)


def _from_file(path: Path, white: float | None, at_least: int | None) -> np.ndarray:
    if not path.is_file():
        raise FileNotFoundError(f"There is no picture file at {path.absolute()}. Check the path.")
    try:
        with path.open("rb", buffering=0) as file:
            if os.fstat(file.fileno()).st_size > MAX_BYTES:
                raise PictureError("the file is over the limit of 2 GB. Shrink the picture")
            data = file.readall()
        return _decode(data, white, at_least)
    except PictureError as error:
        raise PictureError(f"Cannot read {path}: {str(error).rstrip('.')}.") from error.__cause__


def _decode(data: bytes, white: float | None, at_least: int | None) -> np.ndarray:
    kind = next((kind for kind, start in FORMATS.items() if re.match(start, data, re.S)), None)
    if kind is None:
        head = data[:1000]
        raise PictureError(next(why for s, why in NOT_READABLE.items() if re.match(s, head, re.S)))
    damaged = f"the {kind.upper()} file is cut short or damaged. Copy or download it again"
    try:
        plugin = getattr(import_module(f"PIL.{kind}ImagePlugin"), f"{kind}ImageFile")
        header = plugin(io.BytesIO(data))
        _require_size(header)
        if header.info.get("compression") == "zstd" and int(PIL.__version__.split(".")[0]) < 12:
            raise PictureError("a TIFF with ZSTD needs Pillow 12. Upgrade it, or convert the file")
        if not _opencv_reads(kind, header):
            return _from_pillow(header, white)
        flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH
        if at_least and kind == "Jpeg":
            flags = next((f for k, f in REDUCED.items() if min(header.size) >= k * at_least), flags)
        if kind == "Ppm":  # OpenCV needs a text file's last number to be followed by something
            data += b"\n" * (header.tile[0][0] == "ppm_plain")
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except (PictureError, MemoryError):
        raise
    except Exception as error:  # decoders report damage in a dozen types
        raise PictureError(damaged) from error
    if pixels is None:
        raise PictureError(damaged)
    if kind == "Ppm" and (maximum := _unscaled_maximum(header)):
        pixels, white = pixels.astype(np.uint16, copy=False), white or maximum
    return _from_array(pixels, False, white)


def _opencv_reads(kind: str, header: Any) -> bool:
    """OpenCV drops transparency or rotation, and misreads AVIF and the less common TIFFs."""
    if kind == "Tiff" and (header.mode != "RGB" or header.info["compression"] not in PLAIN_TIFFS):
        return False
    return kind != "Avif" and not header.has_transparency_data


def _unscaled_maximum(header: Any) -> int | None:
    """A PGM or PPM file states its white. OpenCV applies that only to text files of 8 bits."""
    decoder, *_, arguments = header.tile[0]
    if decoder == "raw" or header.mode == "1" or (decoder == "ppm_plain" and arguments[1] < 256):
        return None
    return arguments[1]


def _require_size(image: Any) -> None:
    if image.width * image.height > MAX_PIXELS:
        raise PictureError(
            f"the picture is {image.width:,} × {image.height:,}, over the limit of "
            f"{MAX_PIXELS:,} pixels. Shrink it first"
        )


def _from_pillow(image: Any, white: float | None) -> np.ndarray:
    from PIL import ImageOps

    if white and image.mode[0] != "I" and ";16" in str(getattr(image, "tile", "")):
        white /= 257  # Pillow keeps only the high byte of 16-bit colour
    elif image.mode[0] not in "IF":
        white = None
    image = ImageOps.exif_transpose(image)
    if image.mode[0] in "IF":  # grey, of more than 8 bits
        values = np.asarray(image)
        grey = _to_bytes(values, white)
        grey[values == image.info.get("transparency")] = 255
        return _from_array(grey, False, None)
    pixels = np.asarray(image if image.mode in ("RGB", "RGBA") else image.convert("RGBA"))
    if image.mode == "RGB" and image.has_transparency_data:
        pixels = np.asarray(image.convert("RGBA"))
    return _from_array(pixels.astype(np.uint16) if white else pixels, True, white)


def _from_array(pixels: np.ndarray, rgb: bool, white: float | None) -> np.ndarray:
    channels = pixels.shape[2] if pixels.ndim == 3 else 1
    if (
        pixels.ndim not in (2, 3)
        or channels > 4
        or not pixels.size
        or pixels.dtype.kind not in "buif"
    ):
        raise PictureError(
            "A picture is a path, a Pillow image, or an array of numbers shaped (height, width) "
            f"or (height, width, channels); got shape {pixels.shape} and type {pixels.dtype}. "
            "cv2.imread gives None for a file it cannot find: pass the path itself."
        )
    pixels = np.ascontiguousarray(pixels if pixels.dtype == np.uint8 else _to_bytes(pixels, white))
    if channels in (2, 4):
        alpha = cv2.extractChannel(pixels, channels - 1)
        pixels = (
            cv2.cvtColor(pixels, cv2.COLOR_BGRA2BGR) if channels == 4 else pixels[..., 0].copy()
        )
        if alpha.min() < 255:  # on white, alpha scales the ink, which is 255 − colour
            cover = cv2.merge([alpha] * (channels - 1))
            pixels = cv2.bitwise_not(cv2.multiply(cv2.bitwise_not(pixels), cover, scale=1 / 255))
    if channels < 3:
        return cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR)
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if rgb else pixels


def _to_bytes(values: np.ndarray, white: float | None) -> np.ndarray:
    low, high = float(values.min()), float(values.max())
    if not np.isfinite(low + high):
        raise PictureError("The picture contains NaN or infinity. Fill those pixels in.")
    if white is None and values.dtype.str[1:] == "u2":
        white = 65535
    elif white is None:
        # A brightest value just above 1 could belong to either scale.
        if low < -1e-6 or 1 + 1e-6 < high < 8 or high >= 255.5:
            raise PictureError(
                f"The picture's values run from {low:.4g} to {high:.4g}, which is clearly "
                "neither 0–1 nor 0–255. Say which value is white, as in white=1 or white=4095."
            )
        white = 1 if high < 8 else 255
    scaled = np.multiply(values, 255 / white, dtype=np.float32)
    return np.rint(scaled.clip(0, 255, out=scaled), out=scaled).astype(np.uint8)

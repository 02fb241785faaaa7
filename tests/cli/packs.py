"""Reads the compressed parts of an HTML report without a browser."""

import base64
import re
import zlib


def unpacked(page):
    """The page, followed by the markup of its kernels. Raw metrics are plain text, and come too."""
    packs = re.findall(r"data-parts='[^']*'>([^<]*)", page)
    return page + "".join(zlib.decompress(base64.b64decode(f"{pack}==")).decode() for pack in packs)

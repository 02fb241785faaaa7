"""Reading charts back: the words of a PDF, and the marks and lines of an SVG."""

import math
import os
import re
import xml.etree.ElementTree as ET
from typing import NamedTuple

from harness import kmodel, located, sh

SVG = "{http://www.w3.org/2000/svg}"
LINK = "{http://www.w3.org/1999/xlink}href"
WHITE, INK, GRID = (255, 255, 255), (26, 26, 26), (230, 230, 230)
SHAPES = {"#gpPt6": "circle", "#gpPt4": "square", "#gpPt12": "diamond", "#gpPt8": "triangle"}
SHAPES |= {"#gpPt10": "wedge", "#gpPt14": "pentagon"}


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float
    text: str = ""

    def touches(self, other, slack=0.0):
        return (
            min(self.right, other.right) - max(self.left, other.left) > slack
            and min(self.bottom, other.bottom) - max(self.top, other.top) > slack
        )

    def holds(self, other):
        return (
            self.left <= other.left
            and other.right <= self.right
            and self.top <= other.top
            and other.bottom <= self.bottom
        )


class Mark(NamedTuple):
    shape: str
    x: float
    y: float
    radius: float
    colour: tuple


def gnuplot_environment(version):
    """Version 5 is the one on PATH."""
    if version == 5:
        return {}
    return {"PATH": f"{located('KMODEL_GNUPLOT6').parent}:{os.environ['PATH']}"}


def pdf_words(path):
    """The page and its words, by the boxes that the PDF's own fonts give them."""
    root = ET.fromstring(sh("pdftotext", "-bbox", path, "-"))
    (page,) = root.findall(".//{*}page")
    sides = "xMin", "yMin", "xMax", "yMax"
    words = [Box(*(float(word.get(side)) for side in sides), word.text) for word in page]
    return Box(0, 0, float(page.get("width")), float(page.get("height"))), words


def numbers(text):
    return [float(number) for number in re.findall(r"-?[\d.]+", text)]


class Picture:
    """An SVG chart. Values are read as a reader would, from the ticks and their labels."""

    def __init__(self, path):
        self.root = ET.parse(path).getroot()
        self.labels = [
            (group, "".join(text.itertext()))
            for group in self.root.iter(f"{SVG}g")
            for text in group.findall(f"{SVG}text")
        ]
        self.texts = [text for _, text in self.labels]
        self.prose = " ".join(self.texts)
        self.paths = [(path, numbers(path.get("d"))) for path in self.root.iter(f"{SVG}path")]
        inked = [(path, n) for path, n in self.paths if numbers(path.get("stroke", "")) == [*INK]]
        closed = [n for path, n in inked if "Z" in path.get("d") and len(n) == 10]
        frames = {Box(n[0], n[1], n[4], n[5]) for n in closed}
        self.frames = sorted(frames, key=lambda frame: (frame.top, frame.left))

    def marks(self, frame=None):
        """The markers in a frame, the white rims and hollows too."""
        frame = frame or self.frames[0]
        for use in self.root.iter(f"{SVG}use"):
            if use.get("color") and use.get(LINK) in SHAPES:
                x, y, radius = numbers(use.get("transform"))
                if frame.holds(Box(x, y, x, y)):
                    colour = tuple(numbers(use.get("color")))
                    yield Mark(SHAPES[use.get(LINK)], x, y, radius, colour)

    def kernel_marks(self, frame=None):
        return [mark for mark in self.marks(frame) if mark.colour not in (WHITE, INK)]

    def _segments(self):
        for path, _ in self.paths:
            for piece in path.get("d").split("M"):
                if len(numbers(piece)) == 4:
                    yield path, numbers(piece)

    def _ticks(self, frame, vertical):
        for _, (x, y, x2, y2) in self._segments():
            if vertical and y == y2 and x == frame.left and x2 < x:
                yield y
            elif not vertical and x == x2 and y == frame.bottom and y2 > y:
                yield x

    def uprights(self, frame):
        """Where dashed lines run up a frame."""
        for path, (x, y, x2, y2) in self._segments():
            whole = abs(y - y2) > (frame.bottom - frame.top) / 4
            if "stroke-dasharray" in path.attrib and x == x2 and whole:
                yield x

    def scale(self, frame, vertical, log):
        ticks, pairs = list(self._ticks(frame, vertical)), []
        for group, text in self.labels:
            x, y = numbers(group.get("transform"))[:2]
            size = float(group.get("font-size"))
            if vertical:
                place, beside = y - size / 3, 0 < frame.left - x < size
                beside &= frame.top - 1 < place < frame.bottom + 1
            else:
                place, beside = x, size < y - frame.bottom < 2 * size
                beside &= frame.left - 1 < place < frame.right + 1
            if beside and re.fullmatch(r"[\d.]+", text):
                tick = min(ticks, key=lambda tick: abs(tick - place))
                pairs.append((tick, math.log10(float(text)) if log else float(text)))
        (a, low), (b, high) = pairs[0], pairs[-1]

        def value(place):
            linear = low + (high - low) * (place - a) / (b - a)
            return 10**linear if log else linear

        return value

    def values(self, x, y, frame=None, log=True):
        frame = frame or self.frames[0]
        return self.scale(frame, False, log)(x), self.scale(frame, True, log)(y)

    def bars(self):
        """The value at the end of each bar, in the order drawn."""
        (frame,) = self.frames
        value = self.scale(frame, vertical=False, log=False)
        boxes = [n for path, n in self.paths if "Z" in path.get("d") and len(n) == 10]
        inside = [n for n in boxes if frame.top < n[1] < frame.bottom]
        return [value(n[4]) for n in inside]

    def lines(self, dashed):
        """The straight lines inside the first frame, as the values at their two ends."""
        frame = self.frames[0]
        roomy = Box(frame.left - 0.1, frame.top - 0.1, frame.right + 0.1, frame.bottom + 0.1)
        for path, n in self._segments():
            inside = roomy.holds(Box(*n)) and n[2] - n[0] > 5
            grid = numbers(path.get("stroke", "")) == [*GRID]
            if inside and not grid and ("stroke-dasharray" in path.attrib) == dashed:
                yield self.values(*n[:2]), self.values(*n[2:])


def picture(command, *arguments, **options):
    kmodel(command, "--plot", "chart.svg", *arguments, **options)
    return Picture("chart.svg")

"""What `kmodel roofline FILE.occ --plot OUT.ext` draws, as a matplotlib user would write it.

Usage: roofline_matplotlib.py RESULTS.json OUT.ext, with the JSON that the same command prints

It has the same page, roofs, markers and labels. It does less: the figures come ready from the file,
and no label is moved out of another's way.
"""

import json
import math
import sys

import matplotlib

matplotlib.use("agg")
import matplotlib.pyplot as plt  # noqa: E402

COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]
NAMED = 12


def points(kernels):
    """Name, intensity, TFLOP/s, time and precision of each kernel that has them."""
    for kernel in kernels:
        roofline = kernel.get("roofline") or {}
        flops = {name: count for name, count in (kernel.get("flops") or {}).items() if count}
        if flops and roofline.get("intensity"):
            rate = sum(flops.values()) / roofline["seconds"] / 1e12
            name = kernel["name"].split("(")[0]
            time = kernel["seconds"]["total"]
            yield name, roofline["intensity"], rate, time, max(flops, key=flops.get)


def draw_roofs(axes, device, precisions, hz, span):
    bandwidth = device["peak_bandwidth"]["dram"] / 1e12
    peaks = {name: device["peak_flops"][name] / 1e12 for name in precisions}
    scale = hz / device["sm_hz"] if hz and device.get("sm_hz") else 1
    for name, nominal in peaks.items():
        for peak, style in (nominal, "--"), (nominal * scale, "-"):
            axes.plot([peak / bandwidth, span[1]], [peak, peak], style, color="#1a1a1a")
            axes.text(span[1], peak, f"{name.upper()} {peak:.3g} TFLOP/s ", ha="right", va="bottom")
        axes.plot(nominal * scale / bandwidth, nominal * scale, ".", color="#1a1a1a")
    ridge = max(peaks.values()) / bandwidth
    axes.plot([span[0], ridge], [span[0] * bandwidth, ridge * bandwidth], color="#1a1a1a")
    x = math.sqrt(span[0] * ridge)
    label = f"DRAM {bandwidth * 1000:.0f} GB/s"
    angle = math.degrees(math.atan(bandwidth))
    slant = {"rotation": angle, "transform_rotates_text": True, "rotation_mode": "anchor"}
    axes.text(x, x * bandwidth, label, va="bottom", **slant)


def main(source, target):
    with open(source, encoding="utf-8") as file:
        document = json.load(file)
    drawn = sorted(points(document["kernels"]), key=lambda point: -point[3])
    _, xs, ys, times, precisions = zip(*drawn, strict=True)
    hz = max((kernel.get("roofline") or {}).get("sm_hz") or 0 for kernel in document["kernels"])

    plt.rcParams.update({"font.family": "sans-serif", "font.size": 10, "pdf.fonttype": 42})
    figure, axes = plt.subplots(figsize=(8, 5.2), dpi=144)
    figure.subplots_adjust(bottom=0.16)
    span = min(*xs, 1) / 3, max(*xs, 100) * 10
    axes.set(xscale="log", yscale="log", xlim=span)
    axes.set(xlabel="Arithmetic intensity (FLOP/byte)", ylabel="Performance (TFLOP/s)")
    axes.set_title(document["devices"][0]["name"], loc="left", weight="bold")
    axes.grid(color="#e6e6e6")
    draw_roofs(axes, document["devices"][0], set(precisions), hz, span)
    colours = [COLOURS[i % len(COLOURS)] if i < NAMED else "#b4b4b4" for i in range(len(drawn))]
    sizes = [max(30, 200 * time / times[0]) for time in times]
    axes.scatter(xs, ys, sizes, colours, edgecolors="white", zorder=3)
    for (name, x, y, *_), colour in zip(drawn[:NAMED], colours, strict=False):
        axes.annotate(name, (x, y), (8, 0), textcoords="offset points", va="center", color=colour)
    figure.legend(
        axes.lines[:2], ["datasheet", "measured clock"], loc=(0.12, 0), ncols=2, frameon=False
    )
    figure.savefig(target)


if __name__ == "__main__":
    main(*sys.argv[1:])

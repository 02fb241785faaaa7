"""Times every feature beside its peer, and prints a Markdown table. Run it through scripts/bench.

Usage: run.py [WORD...]; words keep only the groups whose name has one of them.
"""

import itertools
import json
import os
import random
import shutil
import struct
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import make_profiles

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = Path(os.environ["KMODEL_BUILD"])
KMODEL = BUILD / "bin/kmodel"
NSIGHT = Path(os.environ["KMODEL_NSIGHT"])
SAMPLES = ROOT / "examples/samples.occ"
FORMATS = ["text", "json", "csv", "markdown", "latex", "html"]

NCU_OCCUPANCY = """
import ncu_occupancy as o
launch = o.OccupancyParameters(233472, 256, 64, 0, 1)
print(o.OccupancyCalculator(9, 0).get_sm_occupancy(launch))
"""
NCU_REPORT = """
import sys, ncu_report
for launches in ncu_report.load_report(sys.argv[1]):
    for launch in launches:
        names = "gpu__time_duration.sum", "dram__bytes_read.sum", "dram__bytes_write.sum"
        print(launch.name(), [launch[name].value() for name in names if name in launch])
"""
# Told of the row of units and of the separators, pandas is three times as fast as by default.
PANDAS = """
import sys, pandas
pandas.read_csv(sys.argv[1], skiprows=[int(row) for row in sys.argv[2:]], thousands=",")
"""
JSON_LOAD = "import json, sys; json.load(open(sys.argv[1]))"


def python(script, *arguments):
    return [sys.executable, "-c", script, *arguments]


def measure(command):
    """The least wall time over about a second of runs, and the peak memory in MiB."""
    command = [str(word) for word in command]
    quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    subprocess.run(
        ["time", "-qf", "%M %x", "-o", "memory", *command],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        check=False,
    )
    kib, status = map(int, Path("memory").read_text().split())
    assert status in (0, 1), command
    times = []
    while len(times) < 2 or (sum(times) < 1 and len(times) < 200):
        start = time.perf_counter()
        os.waitpid(os.posix_spawnp(command[0], command, os.environ, file_actions=quiet), 0)
        times.append(time.perf_counter() - start)
    return min(times), kib / 1024


def seconds(value):
    units = [("s", 1, 0.1), ("ms", 1e-3, 1e-4), ("us", 1e-6, 1e-6), ("ns", 1e-9, 0)]
    unit, scale = next((unit, scale) for unit, scale, least in units if value >= least)
    return f"{value / scale:.3g} {unit}"


def row(task, ours, peer="", theirs=None, goal=""):
    cells = [task, seconds(ours[0]), f"{ours[1]:.0f}" if ours[1] else "", peer]
    if theirs:
        memory = f"{theirs[1]:.0f}" if theirs[1] else ""
        cells += [seconds(theirs[0]), memory, f"{float(f'{theirs[0] / ours[0]:.3g}'):,g}"]
    print("| " + " | ".join([*cells, *[""] * (7 - len(cells)), str(goal)]) + " |", flush=True)


def compare(task, arguments, peer="", command=None, goal=""):
    row(task, measure([KMODEL, *arguments]), peer, command and measure(command), goal)


def occupancy():
    launch = ["occupancy", "--device", "sm_90", "--block", "256", "--regs", "64"]
    compare("One occupancy answer", launch, "`ncu_occupancy`", python(NCU_OCCUPANCY), 20)
    empty = [shutil.which("true")]
    compare(
        "The same, for a product",
        [*launch[:2], "h100", *launch[3:]],
        "An empty process",
        empty,
        0.67,
    )
    compare("The same, with no device", [launch[0], *launch[3:]], "An empty process", empty, 0.67)
    sweep = ["--block", "32..1024", "--regs", "8..255", "--smem", "0..96K", "--format", "csv"]
    compare("A sweep of 96,224 launches", [*launch[:3], *sweep])
    calls = json.loads(subprocess.check_output(BUILD / "tests/occupancy_calls"))
    for task, ours, theirs in [
        ("`km_blocks_per_sm`", "our_blocks", "their_blocks"),
        ("`km_best_block_threads`", "our_best", "their_best"),
    ]:
        assert calls[ours]["sum"] == calls[theirs]["sum"]
        times = [(calls[side]["seconds"], 0) for side in (ours, theirs)]
        row(task, times[0], "`cuda_occupancy.h`", times[1], 2)


def per_call(setup, statement):
    timed = f"import timeit; print(min(timeit.repeat({statement!r}, {setup!r}, number=200)) / 200)"
    return float(subprocess.check_output(python(timed))), 0


def package():
    ours = per_call(
        "import kmodel", "kmodel.occupancy(device='h100', block=256, regs=64).blocks_per_sm"
    )
    theirs = per_call(
        "import ncu_occupancy as o; gpu = o.OccupancyCalculator(9, 0)",
        "gpu.get_sm_occupancy(o.OccupancyParameters(233472, 256, 64, 0, 1))",
    )
    row("`kmodel.occupancy` in Python", ours, "`ncu_occupancy`", theirs, 2)
    row("A roof in Python", per_call("import kmodel", "kmodel.device('t4').attainable_flops(2)"))
    sample = next(NSIGHT.glob("extras/samples/*/*.ncu-rep"))
    script = python("import sys, kmodel; kmodel.report(sys.argv[1]).tables", sample)
    row(
        "A report's tables in Python",
        measure(script),
        "`ncu_report`",
        measure(python(NCU_REPORT, sample)),
        2,
    )


def binaries():
    toolkit = Path(shutil.which("nvcc")).resolve().parents[1]
    for name, goal in (("libcusparse.so", 5), ("libcublas.so", 3), ("libcurand.so", "")):
        library = toolkit / "lib64" / name
        peer = [os.environ["KMODEL_CUOBJDUMP"], "-res-usage", library]
        compare(
            f"{name} as CSV", ["occupancy", library, "--format", "csv"], "`cuobjdump`", peer, goal
        )
    with zipfile.ZipFile("x.whl", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as wheel:
        wheel.write(library, name)
    peer = ["sh", "-c", f"unzip -oq x.whl && {peer[0]} -res-usage {name}"]
    arguments = ["occupancy", "x.whl", "--format", "csv"]
    compare(f"A wheel of {name}", arguments, "`unzip` and `cuobjdump`", peer, 2)


def varint(value):
    return bytes([value & 127 | 128]) + varint(value >> 7) if value > 127 else bytes([value])


def numbers(message):
    """The varint fields of a protobuf message that has only varints and byte strings."""
    fields, rest = {}, iter(message)

    def take(first):
        return first & 127 | take(next(rest)) << 7 if first > 127 else first

    for byte in rest:
        key, value = take(byte), take(next(rest))
        if key & 7:
            list(itertools.islice(rest, value))
        else:
            fields[key >> 3] = value
    return fields


def write_report(sample, path, launches):
    """The sample report, followed by the block of its one launch again and again."""
    content = sample.read_bytes()
    at, results, payload = 8 + struct.unpack_from("<I", content, 4)[0], 0, 0
    while not results:
        start = at + payload + 4
        at = start + struct.unpack_from("<I", content, start - 4)[0]
        fields = numbers(content[start:at])
        results, payload = fields.get(2, 0), fields.get(5, 0)
    header = b"\x10\x01\x28" + varint(payload)
    block = struct.pack("<I", len(header)) + header + content[at : at + payload]
    path.write_bytes(content + block * (launches - 1))


def reports():
    sample = NSIGHT / "extras/samples/uncoalescedGlobalAccesses/addConstDouble.ncu-rep"
    paths = {"A report of 1 launch": sample}
    if os.environ.get("KMODEL_CORPUS"):
        real = sorted(
            Path(os.environ["KMODEL_CORPUS"]).glob("ncu-rep/*.ncu-rep"), key=os.path.getsize
        )
        paths |= {"The smallest real report": real[0], "The largest real report": real[-1]}
        paths["A real report with the full set"] = next(p for p in real if "t4-2025.1" in p.name)
    for launches in (10, 100):
        paths[f"A report of {launches:,} launches"] = Path(f"{launches}.ncu-rep")
        write_report(sample, Path(f"{launches}.ncu-rep"), launches)
    for task, path in paths.items():
        ours, size = measure([KMODEL, "roofline", path]), path.stat().st_size
        task = f"{task} ({size / 1e6:.3g} MB)"
        ncu = [NSIGHT / "ncu", "--import", path, "--page", "raw"]
        goals = (250, 50) if "full set" in task else (100 if size > 1e6 else 50, 20)
        row(task, ours, "`ncu --import`", measure(ncu), goals[0])
        row(task, ours, "`ncu_report`", measure(python(NCU_REPORT, path)), goals[1])


def source():
    sample = NSIGHT / "extras/samples/instructionMix/sobelDouble.ncu-rep"
    for launches in (1, 100):
        path = Path(f"{launches}.ncu-rep")
        write_report(sample, path, launches)
        page = ["--page", "source", "--print-source", "cuda,sass", "--csv"]
        peer = [NSIGHT / "ncu", "--import", path, *page]
        task = f"`source` on {launches} launch{'es' * (launches > 1)}"
        compare(task, ["source", path, "--format", "csv"], "`ncu --page source`", peer, 50)
    library = Path(shutil.which("nvcc")).resolve().parents[1] / "lib64/libcurand.so"
    compare("`source` on libcurand.so", ["source", library, "--format", "csv"])
    subprocess.run(["nvcc", "-ptx", "-arch=sm_80", ROOT / "examples/kernels.cu"], check=True)
    plain = "ptxas -arch=sm_80 -o /dev/null kernels.ptx -e _Z6matmulILi8EEvPKfS1_Pf"
    capped = f"{plain} -override-directive-values -maxrregcount=$cap"
    loop = f"{plain}; for cap in 80 64 48 40 32; do {capped}; done"
    arguments = ["occupancy", "kernels.ptx", "--kernel", "matmul", "--recompile"]
    compare("`--recompile` at five caps", arguments, "A loop over `ptxas`", ["sh", "-c", loop])


def profiles():
    for size in (1e7, 1e9):
        make_profiles.write_trace(
            Path("trace.json"), int(size / make_profiles.TRACE_BYTES_PER_LAUNCH)
        )
        peer = python(JSON_LOAD, "trace.json")
        compare(
            f"A trace of {size / 1e6:,.0f} MB",
            ["report", "trace.json"],
            "`json.load`",
            peer,
            5 if size > 1e8 else 2,
        )
    for launches in (10_000, 100_000):
        make_profiles.write_export(Path("profile"), launches)
        compare(f"{launches:,} launches of SQLite export", ["report", "profile"])


def write_nsys_trace(path, launches):
    titles = "Start (ns),Duration (ns),CorrId,GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,Reg/Trd,Device,Name\n"
    rows = (
        f'{10**5 * i},{20000 + i % 50},{i},1024,1,1,256,1,1,40,Tesla T4 (0),"{name}"\n'
        for i, name in enumerate(map(make_profiles.kernel_name, range(launches)))
    )
    path.write_text(titles + "".join(rows))


def texts():
    path = Path("profile")
    for launches in (10_000, 100_000):
        for kind, write, units in [
            ("long CSV", make_profiles.write_long_csv, []),
            ("wide CSV", make_profiles.write_wide_csv, ["1"]),
            ("`nsys stats` CSV", write_nsys_trace, []),
        ]:
            write(path, launches)
            task, peer = f"{launches:,} launches of {kind}", python(PANDAS, path, *units)
            compare(task, ["report", path], "`pandas.read_csv`", peer, 2)
        path.write_text((ROOT / "examples/ncu-details.txt").read_text() * launches)
        compare(f"{launches:,} launches of ncu's text", ["report", path])


def write_run(path, kernels, launches):
    """Kernels as a live run saves them: every duration, and the model's metrics of one launch."""
    content = json.loads(SAMPLES.read_text())
    chance = random.Random(kernels)
    entries = []
    for number in range(kernels):
        entry = dict(chance.choice(content["kernels"]))
        counted = entry["counted"][0]
        entry |= {"name": f"void ns::kernel_{number}<float, 128>(float*, int)", "mangled": None}
        entry |= {"source": 0, "launches": launches, "typical": counted}
        mean = counted["seconds"] * 1e9
        entry["durations_ns"] = [round(chance.gauss(mean, mean / 50)) for _ in range(launches)]
        entries.append(entry)
    path.write_text(json.dumps({**content, "sources": content["sources"][:1], "kernels": entries}))
    subprocess.run(
        [KMODEL, "roofline", path, "--save", path], stdout=subprocess.DEVNULL, check=True
    )


def documents():
    path = Path("run.occ")
    for launches in (1_000_000, 10_000_000):
        write_run(path, 20, launches // 20)
        task = f"A `.occ` of {launches:,} launches ({path.stat().st_size / 1e6:.0f} MB)"
        compare(task, ["report", path], goal="0.3 s" if launches > 1_000_000 else "")
    for kernels in (10_000, 100_000):
        write_run(path, kernels, 10)
        for command in (
            ["roofline"],
            ["report"],
            ["validate"],
            ["predict", "--device", "h100"],
            ["diff", path],
        ):
            forms = FORMATS if kernels == 10_000 else FORMATS[:1]
            times = {form: measure([KMODEL, *command, path, "--format", form]) for form in forms}
            slowest = max(times, key=times.get)
            how = f"slowest of {len(forms)} formats: {slowest}" if len(forms) > 1 else slowest
            goal = "1 s" if kernels == 10_000 else "1.5 s" * (command == ["report"])
            row(f"`{command[0]}` on {kernels:,} kernels ({how})", times[slowest], goal=goal)


def pages():
    for count in (6, 5_000):
        write_run(Path("run.occ"), count, 10)
        command = [KMODEL, "report", "run.occ", "--format", "html"]
        size = Path("page.html").write_bytes(subprocess.check_output(command))
        row(f"Writing the HTML page of {count:,} kernels ({size / 1e6:.2g} MB)", measure(command))
        loaded = subprocess.check_output([sys.executable, HERE / "page_load.py", "page.html"])
        row("Loading it in Chromium", (float(loaded), 0), goal="2 s")


def charts():
    write_run(Path("many.occ"), 200, 10)
    for count, path in ((6, SAMPLES), (200, "many.occ")):
        results = subprocess.check_output([KMODEL, "roofline", path, "--format", "json"])
        Path("results.json").write_bytes(results)
        for chart in ("chart.svg", "chart.pdf", "chart.png"):
            peer = [sys.executable, HERE / "roofline_matplotlib.py", "results.json", chart]
            task = f"A roofline of {count} kernels as {chart[-3:].upper()}"
            compare(task, ["roofline", path, "--plot", chart], "matplotlib", peer, 10)
    transposes = sorted((ROOT / "examples/transpose").glob("*.csv"))
    task = "An instruction roofline of 2 kernels as SVG"
    compare(task, ["roofline", "--instructions", *transposes, "--plot", "chart.svg"])
    for count in (2_000, 20_000):
        write_run(Path("many.occ"), count, 10)
        arguments = ["diff", "many.occ", "many.occ", "--plot", "chart.svg"]
        compare(f"`diff --plot` of {count:,} kernels", arguments, goal="linear")


def live():
    """Over the stand-in GPU, so these are kmodel's own costs and none of the driver's."""
    standin = BUILD / "tests/standin"
    if not standin.exists():
        return
    usual = dict(os.environ)
    os.environ.update(LD_LIBRARY_PATH=str(standin), XDG_CACHE_HOME=str(Path.cwd()))
    program = ["--measure", standin / "program"]
    compare("The self-check, over the stand-in", ["report", "--check", "--dry-run", *program])
    compare("A remembered verdict", ["report", "--dry-run", *program], goal="50 ms")
    launches = ["report", "--save", "run.occ", *program, "launch:small:1000000:64:1:4"]
    compare("Measuring a million launches, over the stand-in", launches)
    os.environ.clear()
    os.environ.update(usual)


def main():
    os.environ["PYTHONPATH"] = f"{NSIGHT}/extras/python:{BUILD}/python"
    print("| Task | kmodel | MiB | Peer | Its time | MiB | Times as fast | Goal |")
    print("|:--|--:|--:|:--|--:|--:|--:|--:|")
    for group in (
        occupancy,
        package,
        binaries,
        reports,
        source,
        profiles,
        texts,
        documents,
        pages,
        charts,
        live,
    ):
        if len(sys.argv) == 1 or any(word in group.__name__ for word in sys.argv[1:]):
            with tempfile.TemporaryDirectory() as folder:
                os.chdir(folder)
                group()
                os.chdir(ROOT)


if __name__ == "__main__":
    main()

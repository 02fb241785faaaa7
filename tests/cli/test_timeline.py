"""The timeline, against counts of each microsecond."""

import gzip
import json
import random
import re

import pytest
from harness import corpus, document, kmodel
from test_nsys import KERNEL, PROCESS, export
from traces import Trace

# In the order in which they claim a moment.
ACTIVITIES = {
    "kernels": "k",
    "communication": "ncclDevKernel_AllReduce_Sum",
    "pageable_copies": "Memcpy HtoD (Pageable -> Device)",
    "host_copies": "Memcpy DtoH (Device -> Pinned)",
    "device_copies": "Memset (Device)",
}


def findings(found):
    return {finding["code"]: finding for finding in found["findings"]}


@pytest.mark.parametrize("seed", range(8))
def test_overlap_is_counted_once(seed):
    chance = random.Random(seed)
    trace, moments = Trace(), {activity: set() for activity in ACTIVITIES}
    for activity in ["kernels", *chance.choices(list(ACTIVITIES), k=30)]:
        start, length = chance.randrange(10, 9000), chance.randrange(1, 400)
        trace.launch(ACTIVITIES[activity], 1_700_000_000_000_000 + start, length, bytes=8)
        moments[activity] |= set(range(start, start + length))
    chance.shuffle(trace.events)
    (found,) = trace.report()["timeline"]
    busy = set()
    for activity, its in moments.items():
        assert found["total_seconds"][activity] == pytest.approx(len(its) / 1e6)
        assert found["exposed_seconds"][activity] == pytest.approx(len(its - busy) / 1e6)
        busy |= its
    span = max(busy) + 1 - min(busy)
    shown = [found[f"{key}_seconds"] for key in ["span", "busy", "idle"]]
    assert shown == pytest.approx([span / 1e6, len(busy) / 1e6, (span - len(busy)) / 1e6])
    marks = "".join("#" if min(busy) + i in busy else "." for i in range(span))
    gaps = sorted((len(gap) for gap in re.findall(r"\.{200,}", marks)), reverse=True)[:5]
    assert [gap["seconds"] for gap in found["gaps"]] == pytest.approx([n / 1e6 for n in gaps])


def test_each_gpu_has_its_own():
    trace = Trace().launch("k", 100, 50).launch("k", 120, 500, device=1).launch("k", 200, 50)
    found = {
        row["name"]: (row["span_seconds"], row["idle_seconds"])
        for row in trace.report()["timeline"]
    }
    assert found == {"GPU 0": (150e-6, 50e-6), "GPU 1": (500e-6, 0)}


def test_a_gap_is_named_by_the_outermost_thing_that_launched_nothing():
    trace = Trace().add("user_annotation", "train", 0, 10**6)
    loader = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"
    trace.add("cpu_op", "watchdog", 2000, 8000, thread=5)
    for step in range(0, 30000, 10000):
        trace.add("user_annotation", f"ProfilerStep#{step}", step, 10000)
        trace.add("user_annotation", loader, step + 100, 6000)
        trace.add("cpu_op", "aten::stack", step + 200, 5800)
        trace.launch("k", step + 7000, 3000)
    trace.launch("k", 31000, 10)
    found = trace.report()
    gaps = [(gap["seconds"], gap["host"]) for gap in found["timeline"][0]["gaps"]]
    assert gaps == [(7e-3, loader), (7e-3, loader), (1e-3, "train")]
    assert found["timeline"][0]["idle_causes"][0] == {"host": loader, "host_seconds": 12e-3}
    assert found["findings"][0]["code"] == "idle_gpu"
    assert found["findings"][0]["saving_seconds"] == pytest.approx(15e-3)
    assert "num_workers" in found["findings"][0]["advice"]


def test_an_export_has_one_for_each_gpu_and_counts_its_graphs(tmp_path):
    other = KERNEL | {"globalPid": 78 << 24, "start": 3000, "end": 5000}
    graph = {"start": 905000, "end": 1001000, "globalPid": PROCESS, "deviceId": 0}
    calls = [
        {"start": start, "end": end, "globalTid": PROCESS + 1, "nameId": name, "correlationId": i}
        for i, (start, end, name) in enumerate([(0, 9, 3), (9000, 800000, 2), (900000, 900009, 3)])
    ]
    names = ["k", "cudaMalloc_v3020", "cudaLaunchKernel_v7000"]
    path = export(
        tmp_path / "export",
        [KERNEL, other],
        StringIds=[{"id": i + 1, "value": name} for i, name in enumerate(names)],
        CUPTI_ACTIVITY_KIND_GRAPH_TRACE=[graph],
        CUPTI_ACTIVITY_KIND_RUNTIME=calls,
    )
    (found,) = document("report", path)["timeline"]
    assert (found["span_seconds"], found["busy_seconds"]) == pytest.approx((1e-3, 1e-4))
    assert found["gaps"][0]["host"] == "cudaMalloc"


def test_numbered_ranges_are_one_cause():
    trace = Trace().launch("k", 0, 100)
    for step in range(1, 21):
        trace.add("user_annotation", f"load {step}", step * 10000, 6000)
        trace.launch("k", step * 10000 + 7000, 3000)
    found = trace.report()
    cause = found["timeline"][0]["idle_causes"][0]
    assert cause == {"host": "load <number>", "host_seconds": pytest.approx(20 * 6e-3)}
    assert "the host is in load <number>" in found["findings"][0]["evidence"]


def test_short_gaps_are_launch_bound():
    trace = Trace()
    for start in range(100, 5100, 50):
        trace.launch("k", start, 5)
    found = findings(trace.report())
    assert found["launch_bound"]["saving_seconds"] == pytest.approx(99 * 45e-6)
    assert "idle_gpu" not in found


@pytest.mark.parametrize(
    ("activity", "code"),
    [
        ("pageable_copies", "pageable_copies"),
        ("host_copies", "exposed_copies"),
        ("communication", "exposed_collectives"),
    ],
)
def test_only_what_no_kernel_hides_could_be_saved(activity, code):
    trace = Trace().launch("k", 100, 1000).launch(ACTIVITIES[activity], 200, 500, bytes=8)
    assert code not in findings(trace.report())
    trace.launch(ACTIVITIES[activity], 1000, 500, bytes=8)
    assert findings(trace.report())[code]["saving_seconds"] == pytest.approx(400e-6)


def test_the_slow_rank_is_the_one_that_waits_least(tmp_path):
    for rank, work in enumerate([1000, 1000, 1800, 1000]):
        trace = Trace(distributedInfo={"rank": rank}).launch("k", 100, work)
        trace.launch(ACTIVITIES["communication"], 100 + work, 1850 - work)
        trace.save(tmp_path / f"{rank}.json")
    found = findings(document("report", *sorted(tmp_path.iterdir())))
    assert found["slow_rank"]["evidence"].startswith("rank 2 ")
    assert found["slow_rank"]["saving_seconds"] == pytest.approx(3 * 800e-6)
    assert "exposed_collectives" not in found


def test_the_page_draws_it_and_keeps_names_as_text():
    trace = Trace().launch("k", 100, 1000).launch("k", 3100, 1000)
    trace.add("user_annotation", '"><img src=x>', 1100, 1900)
    page = kmodel("report", "-", "--format", "html", input=trace.text()).stdout
    assert "<img" not in page
    assert "d='M0 100H0V0H120V100H360V0H480V100z'" in page


def test_real_traces_open_with_their_largest_cause():
    path = corpus("kineto/v100-resnet50-2021.json.gz")
    events = json.loads(gzip.decompress(path.read_bytes()))["traceEvents"]
    on_gpu = [e for e in events if e.get("cat") in {"Kernel", "Memcpy", "Memset"}]
    busy = {moment for e in on_gpu for moment in range(e["ts"], e["ts"] + e["dur"])}
    found = document("report", path)
    assert found["timeline"][0]["busy_seconds"] == pytest.approx(len(busy) / 1e6)
    assert found["findings"][0]["code"] == "idle_gpu"
    assert "DataLoader" in found["findings"][0]["evidence"]
    assert "pageable_copies" in findings(document("report", corpus("kineto/a100-hta-2023.json.gz")))

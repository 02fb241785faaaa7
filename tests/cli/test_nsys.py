"""SQLite exports of Nsight Systems, against sums made in SQL."""

import gzip
import sqlite3
from collections import Counter
from contextlib import closing

import pytest
from harness import corpus, document, kmodel

REAL = "nsys/t4-power-iteration.sqlite"
PROCESS = 77 << 24
KERNEL = {"start": 1000, "end": 3500, "globalPid": PROCESS, "deviceId": 0, "correlationId": 1}
KERNEL |= {"demangledName": 1, "registersPerThread": 32}
KERNEL |= {"staticSharedMemory": 0, "dynamicSharedMemory": 65536}
KERNEL |= {"gridX": 64, "gridY": 1, "gridZ": 1, "blockX": 128, "blockY": 1, "blockZ": 1}
GPUS = [
    {"id": 0, "name": "Tesla T4", "computeMajor": 7, "computeMinor": 5},
    {"id": 1, "name": "NVIDIA H100 80GB HBM3", "computeMajor": 9, "computeMinor": 0},
]


def export(path, kernels=(KERNEL,), **tables):
    strings = [{"id": 1, "value": "k(int)"}, {"id": 2, "value": "registered"}]
    tables = {
        "StringIds": strings,
        "TARGET_INFO_GPU": GPUS,
        "CUPTI_ACTIVITY_KIND_KERNEL": kernels,
        **tables,
    }
    with closing(sqlite3.connect(path)) as database, database:
        for name, rows in tables.items():
            if rows:
                database.execute(f"CREATE TABLE {name} ({', '.join(rows[0])})")
                places = ", ".join(f":{column}" for column in rows[0])
                database.executemany(f"INSERT INTO {name} VALUES ({places})", rows)
    return path


def query(sql):
    with closing(sqlite3.connect(f"file:{corpus(REAL)}?immutable=1", uri=True)) as database:
        return database.execute(sql).fetchall()


def test_real_export():
    ranges = query("""
        SELECT start, end, coalesce(text, value) FROM NVTX_EVENTS LEFT JOIN StringIds ON id = textId
        WHERE eventType IN (59, 60) ORDER BY eventType DESC, start, end DESC""")
    launches, seconds = Counter(), Counter()
    for called, duration, *shape in query("""
        SELECT call.start, k.end - k.start, value, gridX, gridY, gridZ, blockX, blockY, blockZ,
               registersPerThread, staticSharedMemory, dynamicSharedMemory, sharedMemoryExecuted
        FROM CUPTI_ACTIVITY_KIND_KERNEL k JOIN StringIds ON id = mangledName
        JOIN CUPTI_ACTIVITY_KIND_RUNTIME call USING (correlationId)"""):
        path = "/".join(name for start, end, name in ranges if start <= called < (end or 1e99))
        launches[(path, *shape)] += 1
        seconds[(path, *shape)] += duration / 1e9

    found = document("roofline", corpus(REAL))
    for kernel in found["kernels"]:
        launch = kernel["launch"]
        key = (kernel["range"] or "", kernel["mangled"], *launch["grid"], *launch["block"])
        key += tuple(
            launch[k] for k in ["registers", "static_shared", "dynamic_shared", "shared_config"]
        )
        assert kernel["launches"] == launches.pop(key)
        assert kernel["seconds"]["total"] == pytest.approx(seconds[key])
        assert kernel["occupancy"]["blocks_per_sm"] > 0
    assert not launches
    (copies,) = query("""SELECT count(*), sum(bytes), sum(end - start) / 1e9
                         FROM CUPTI_ACTIVITY_KIND_MEMCPY WHERE copyKind = 2""")
    assert tuple(found["transfers"]["device_to_host"].values()) == pytest.approx(copies)
    assert [device["id"] for device in found["devices"]] == ["t4"]


def test_real_export_with_no_kernels():
    result = kmodel("roofline", corpus("nsys/rtx5070ti-no-kernel-table.sqlite"), status=2)
    assert "no kernel launches" in result.stderr


def test_piped_and_compressed(tmp_path):
    (tmp_path / "packed").write_bytes(gzip.compress(export(tmp_path / "plain").read_bytes()))
    for name in ["plain", "packed"]:
        with open(tmp_path / name, "rb") as file:
            (kernel,) = document("roofline", "-", stdin=file)["kernels"]
        assert (kernel["name"], kernel["seconds"]["total"]) == ("k(int)", 2.5e-6)


def test_each_process_numbers_its_gpus(tmp_path):
    clustered = {**KERNEL, "clusterX": 2, "clusterY": 1, "clusterZ": 1}
    numbering = [{"pid": 77, "cudaId": 0, "gpuId": 1}]
    found = document(
        "roofline", export(tmp_path / "x", [clustered], TARGET_INFO_CUDA_DEVICE=numbering)
    )
    (kernel,) = found["kernels"]
    assert found["devices"][kernel["device"]]["name"] == GPUS[1]["name"]
    assert kernel["occupancy"]["blocks_per_sm"] == (228 << 10) // (65536 + 1024)
    assert kernel["launch"]["cluster"] == [2, 1, 1]


def test_ranges_of_the_process_come_before_those_of_the_thread(tmp_path):
    columns = ["start", "end", "eventType", "globalTid", "text", "textId"]
    events = [
        (10, 90, 59, PROCESS + 5, "pushed", None),
        (20, None, 59, PROCESS + 5, None, 2),
        (30, 80, 60, PROCESS + 6, "started", None),
        (10, 90, 59, PROCESS + 6, "other thread", None),
        (10, 90, 60, 2 * PROCESS + 5, "other process", None),
        (40, None, 34, PROCESS + 5, "mark", None),
    ]
    path = export(
        tmp_path / "x",
        NVTX_EVENTS=[dict(zip(columns, event, strict=True)) for event in events],
        CUPTI_ACTIVITY_KIND_RUNTIME=[{"start": 50, "globalTid": PROCESS + 5, "correlationId": 1}],
    )
    assert document("roofline", path)["kernels"][0]["range"] == "started/pushed/registered"


def test_whole_graphs_get_a_note(tmp_path):
    path = export(tmp_path / "x", CUPTI_ACTIVITY_KIND_GRAPH_TRACE=[{"start": 1}])
    assert "--cuda-graph-trace node" in kmodel("roofline", path).stderr


def test_other_databases_are_named(tmp_path):
    nvprof = export(tmp_path / "a", StringTable=[{"value": "k"}])
    assert "nvprof" in kmodel("roofline", nvprof, status=2).stderr
    assert (
        "not an export" in kmodel("roofline", export(tmp_path / "b", StringIds=[]), status=2).stderr
    )


def test_a_view_is_never_run(tmp_path):
    path = export(tmp_path / "x", [])
    with closing(sqlite3.connect(path)) as database:
        database.execute("""CREATE VIEW CUPTI_ACTIVITY_KIND_KERNEL AS WITH RECURSIVE
                            endless(start) AS (SELECT 1 UNION ALL SELECT 1 FROM endless)
                            SELECT start FROM endless""")
    assert "no kernel launches" in kmodel("roofline", path, status=2).stderr


def test_a_cut_export_is_refused(tmp_path):
    path = export(tmp_path / "x", [KERNEL] * 2000)
    path.write_bytes(path.read_bytes()[:30000])
    assert "export it again" in kmodel("roofline", path, status=2).stderr


def test_the_gpu_table_of_2021(tmp_path):
    gpu = {"deviceId": 0, "name": "Tesla V100-PCIE-32GB", "numMultiprocessors": 80}
    gpu |= {"computeCapabilityMajor": 7, "computeCapabilityMinor": 0}
    gpu |= {"coreClockRate": 1380000, "globalMemorySize": 32510, "globalMemoryBandwidth": 0}
    launch = KERNEL | {"registersPerThread": 64, "blockX": 256, "dynamicSharedMemory": 0}
    path = export(tmp_path / "old", [launch], TARGET_INFO_GPU=[], TARGET_INFO_CUDA_GPU=[gpu])
    found = document("occupancy", path)
    assert found["devices"][0]["name"] == gpu["name"]
    assert found["kernels"][0]["occupancy"]["blocks_per_sm"] == 65536 // (64 * 256)

import resource
from pathlib import Path

import pytest
from harness import BUILD, ROOT, corpus, corpus_names, document, kmodel, tsv
from runs import kernel, run

PEAKS = {
    "fp64": "fp64",
    "fp32": "fp32",
    "fp16": "fp16",
    "tc_fp64": "tensor_fp64",
    "tc_tf32": "tensor_tf32",
    "tc_fp16_acc32": "tensor_fp16",
    "tc_fp16_acc16": "tensor_fp16_acc16",
    "tc_fp8_acc32": "tensor_fp8",
    "tc_fp8_acc16": "tensor_fp8_acc16",
    "tc_int8": "tensor_int8",
    "tc_fp4": "tensor_fp4",
}

# Published figures that have one or two digits, or that assume another clock than the rest.
LOOSE = {
    ("l40s", "fp64"): 0.03,
    ("h800-sxm5-80gb", "fp64"): 0.05,
    ("h800-sxm5-80gb", "tc_fp64"): 0.05,
    ("h20-96gb", "fp64"): 0.4,
    ("h20-96gb", "fp32"): 0.11,
    ("b300", "fp32"): 0.03,
    ("b300", "tc_int8"): 0.09,
    ("gb10", "tc_fp4"): 0.05,
    ("rtx-pro-6000-blackwell-server", "fp32"): 0.03,
}


SLICE = "h100-sxm5-80gb-1g.10gb"


def catalogue():
    return {device["id"]: device for device in document("devices")["devices"]}


def show(name, **options):
    return document("devices", "show", name, **options)["devices"][0]


def test_every_file_is_listed_and_names_its_sources():
    devices = catalogue()
    assert set(devices) == {path.stem for path in ROOT.glob("devices/*/*.ini")}
    for name, device in devices.items():
        assert device["source"], name
        assert show(next(ROOT.glob(f"devices/*/{name}.ini"))) == device


def test_every_product_gives_its_datasheet_peaks():
    devices = catalogue()
    for row in tsv(corpus("../gpus/devices.tsv")):
        device = devices[row["id"]]
        assert device["name"] == row["driver_name"]
        assert device["peak_bandwidth"]["dram"] == pytest.approx(float(row["dram_gbs"]) * 1e9)
        for column, precision in PEAKS.items():
            if row[column]:
                published = pytest.approx(
                    float(row[column]) * 1e12, rel=LOOSE.get((row["id"], column), 0.02)
                )
                assert device["peak_flops"][precision] == published, (row["id"], column)


def test_every_architecture_has_its_limits():
    devices = catalogue()
    keys = {
        "warps_per_sm": "warps_per_sm",
        "blocks_per_sm": "blocks_per_sm",
        "barriers_per_sm": "barriers_per_sm",
        "registers_per_sm": "registers_per_sm",
        "registers_per_block": "registers_per_block",
        "shared_per_sm": "shared_bytes_per_sm",
        "shared_per_block_opt_in": "shared_bytes_per_block",
        "shared_reserved_per_block": "shared_reserved_bytes",
    }
    for row in tsv(corpus("../gpus/architectures.tsv")):
        device = devices["sm_" + row["cc"].replace(".", "")]
        for column, key in keys.items():
            assert device.get(key, 0) == int(row[column] or 0), (row["cc"], key)


@pytest.mark.parametrize("name", corpus_names("ncu-rep/*-*"))
def test_real_gpus_agree_with_their_files(name):
    checks = document("validate", corpus(name))["checks"]
    peaks = [check for check in checks if check["check"].endswith("peak")]
    # The profiler counts a memory channel that the RTX 2080 Ti lacks.
    assert all(check["verdict"] == "agrees" or "2080ti" in name for check in peaks), peaks
    gpu = document("roofline", corpus(name))["devices"][0]
    product = show(gpu["id"])
    assert product["name"].endswith(gpu["name"])
    for key in ("sm_count", "bus_bits", "l2_bytes", "compute_capability"):
        assert gpu[key] == product[key]


@pytest.mark.parametrize(
    "name, found",
    [
        ("RTX 4090", "rtx-4090"),
        ("NVIDIA GeForce RTX 4090", "rtx-4090"),
        ("Tesla T4", "t4"),
        ("A10", "a10"),
        ("h100 pcie", "h100-pcie-80gb"),
        ("a100", "a100-sxm4-80gb"),
        ("h100", "h100-sxm5-80gb"),
        ("v100", "v100-sxm2-32gb"),
        ("8.6", "sm_86"),
        ("sm_90a", "sm_90"),
        ("sm_101", "sm_101"),
        ("4090", "rtx-4090"),
        ("A6000", "rtx-a6000"),
        ("V100S", "v100s-pcie-32gb"),
        ("4060ti", "rtx-4060-ti"),
        ("4060 Ti 16 GB", "rtx-4060-ti-16gb"),
        ("RTX 5090 Laptop", "rtx-5090-laptop"),
        ("4090 mobile", "rtx-4090-laptop"),
        ("A100-80GB-PCIe", "a100-pcie-80gb"),
        ("a100 sxm", "a100-sxm4-80gb"),
        ("rtx 6000 pro", "rtx-pro-6000-blackwell"),
        ("h2096gb", "h20-96gb"),
        ("a100-1g.5gb", "a100-sxm4-40gb-1g.5gb"),
        ("NVIDIA H100 PCIe MIG 1g.10gb+me", "h100-pcie-80gb-1g.10gb"),
    ],
)
def test_names_as_people_type_them(name, found):
    assert show(name)["id"] == found


@pytest.mark.parametrize(
    "name, words",
    [
        ("RTX 4000", ["quadro-rtx-4000", "rtx-4000-ada", "rtx-pro-4000-blackwell"]),
        ("4090 48GB", ["no device", "rtx-4090"]),
        ("RTX 4090 Ti", ["no device"]),
        ("a30-1g.5gb", ["1g.6gb", "4g.24gb"]),
        ("t4-1g.5gb", ["no MIG profile"]),
    ],
)
def test_a_name_that_fits_no_product_or_several_is_refused(name, words):
    message = kmodel("devices", "show", name, status=2).stderr
    assert all(word in message for word in words), message


def test_every_name_and_alias_finds_a_product_that_has_it():
    for device in catalogue().values():
        for alias in filter(None, (device.get("aliases") or "").split(",")):
            assert show(alias)["id"] == device["id"]
        if device.get("name") not in (None, "Orin"):
            assert show(device["name"])["name"] == device["name"]


def test_bandwidth_is_that_of_the_bus_and_its_clock():
    for name, device in catalogue().items():
        if device.get("dram_hz") and device.get("dram_bandwidth"):
            by_bus = device["bus_bits"] / 4 * device["dram_hz"]
            assert device["dram_bandwidth"] == pytest.approx(by_bus, rel=0.02), name


@pytest.mark.parametrize(
    "profile, sms, eighths", [("1g.5gb", 14, 1), ("3g.20gb", 42, 4), ("7g.40gb", 98, 8)]
)
def test_a_mig_slice_has_its_own_sms_and_memory(profile, sms, eighths):
    device = show(f"a100-{profile}")
    assert device["peak_flops"]["tensor_fp16"] == sms * 2048 * 1410e6
    assert device["peak_bandwidth"]["dram"] == 1555e9 * eighths / 8
    assert device["l2_bytes"] == 5 * 2**20 * eighths
    assert show(device["id"]) == device


def gpu(name, capability, sms, bus, dram_mhz, gib, **more):
    return {
        "name": name,
        "compute_capability": capability,
        "sm_count": sms,
        "bus_bits": bus,
        "dram_hz": dram_mhz * 1e6,
        "memory_bytes": gib * 2**30,
        "sm_hz": 1.3e9,
        **more,
    }


@pytest.mark.parametrize(
    "said, found, gbs",
    [
        (gpu("A100-SXM-80GB", "8.0", 108, 5120, 1593, 79), "a100-sxm4-80gb", 2039),
        (gpu("NVIDIA GH200 120GB", "9.0", 132, 6144, 2619, 95), "gh200-96gb", 4000),
        (gpu("NVIDIA H100 NVL", "9.0", 132, 6144, 2619, 93), "h100-nvl-94gb", 3938),
        (gpu("NVIDIA GB10", "12.1", 48, 256, 8533, 120, integrated=True), "gb10", 273),
        (gpu("Orin", "8.7", 16, 128, 1300, 61, integrated=True), "jetson-agx-orin-64gb", 204.8),
        (gpu("Orin", "8.7", 8, 128, 612, 15, integrated=True), None, None),
        (gpu("NVIDIA GeForce RTX 3060", "8.6", 28, 128, 7501, 8), "rtx-3060-8gb", 240),
        (gpu("NVIDIA GeForce GTX 1650", "7.5", 14, 128, 6001, 4), "gtx-1650-gddr6", 192),
        (gpu("NVIDIA GeForce GTX 1650", "7.5", 14, 128, 5001, 4), None, 160),
        (gpu("GeForce RTX 2070", "7.5", 36, 256, 7001, 8), "rtx-2070", 448),
        (gpu("GeForce RTX 2070", "7.5", 36, 256, 5501, 8), "rtx-2070-laptop", 352),
        (
            gpu("NVIDIA GeForce RTX 3060 Laptop GPU", "8.6", 30, 192, 7001, 6),
            "rtx-3060-laptop",
            336,
        ),
        (gpu("NVIDIA H100 80GB HBM3 MIG 1g.10gb", "9.0", 16, 640, 2619, 10), SLICE, 419),
        (gpu("NVIDIA H100 80GB HBM3 MIG 1g.10gb", "9.0", 16, 5120, 2619, 10), SLICE, 419),
        (gpu("NVIDIA H100", "9.0", 132, 6144, 1593, 94), None, 2447),
    ],
)
def test_a_gpu_matches_only_its_own_product(said, found, gbs):
    device = document("roofline", run(kernel(), device=said))["devices"][0]
    assert device["id"] == found
    assert device["peak_bandwidth"]["dram"] == (gbs and pytest.approx(gbs * 1e9, rel=0.001))
    assert device["peak_flops"]["fp32"] == device["fp32_flops_per_cycle"] * said["sm_count"] * 1.3e9
    assert found or "tensor_fp16" not in device["peak_flops"]


def test_a_name_of_several_products_gives_only_what_they_share():
    said = {"name": "NVIDIA GeForce RTX 3060"}  # 240 or 360 GB/s
    device = document("roofline", run(kernel(), device=said))["devices"][0]
    assert (device["id"], device["sm_count"]) == (None, 28)
    assert device["peak_bandwidth"]["dram"] is None


OWN = """\
; An A100 with slower memory
[device]
base = a100
name = "Lab #2"
clock_mhz = 1200 ; held down

[memory]
clock_mhz = 1000

[ceiling stream]
name = STREAM triad
of = DRAM
value = 1100.5
"""


@pytest.mark.parametrize(
    "content",
    [
        OWN.encode(),
        OWN.replace("\n", "\r\n").encode("utf-8-sig"),
        OWN.replace("\n", "\r").encode(),
        OWN.encode("utf-16"),
        OWN.replace("[device]", " [Device]  ; C:\\").replace("base", "BASE").encode(),
        OWN.replace("slower memory", "x" * 5000 + "\\").rstrip().encode(),
    ],
    ids=["plain", "windows", "mac", "powershell", "typed", "long-comment"],
)
def test_a_users_file_starts_from_a_built_in_one(content):
    Path("lab.ini").write_bytes(content)
    device = show("lab.ini")
    assert (device["id"], device["name"]) == ("lab", "Lab #2")
    assert device["peak_flops"]["fp32"] == 108 * 128 * 1200e6
    assert device["peak_bandwidth"]["dram"] == 5120 / 4 * 1000e6
    assert [(c["name"], c["of"], c["value"]) for c in device["ceilings"]] == [
        ("STREAM triad", "dram", 1100.5e9)
    ]


def test_a_file_in_the_users_folder_goes_by_its_name(tmp_path):
    folder = tmp_path / "kmodel/devices"
    folder.mkdir(parents=True)
    (folder / "lab.ini").write_text(OWN)
    env = {"XDG_CONFIG_HOME": str(tmp_path)}
    assert show("lab", env=env)["sm_hz"] == 1200e6
    assert "Lab #2" in kmodel("devices", env=env).stdout


def test_what_show_prints_loads_as_the_same_device():
    Path("lab.ini").write_text(OWN)
    Path("copy.ini").write_text(kmodel("devices", "show", "lab.ini").stdout)
    assert show("copy.ini") == {**show("lab.ini"), "id": "copy"}


@pytest.mark.parametrize(
    "line, words",
    [
        ("sm_count = 1,5", ["sm_count", '"1,5"', "whole number"]),
        ("sm_cuont = 15", ["sm_cuont", "sm_count"]),
        ("bus_bits = 256", ["bus_bits", "[memory]"]),
        ("clock_mhz = 1.410", ["clock_mhz", "out of range"]),
        ("clock_mhz = 1410 MHz", ["clock_mhz", "not a number"]),
        ("base = t4", ["line 2 already"]),
        ("name = GPU#0", ["quotes"]),
        ('name = "GPU', ["not closed"]),
        ("sm_count: 15", ["not a setting"]),
        ("sm_count =", ["no value"]),
    ],
)
def test_a_faulty_line_is_named_with_its_cure(line, words):
    Path("lab.ini").write_text(f"[device]\nbase = a100\n{line}\n")
    message = kmodel("roofline", "--device", "lab.ini", status=2).stderr
    assert message.count("\n") == 1
    for word in ["lab.ini", "line 3", *words]:
        assert word in message


def test_an_unreadable_file_of_the_users_stops_only_those_who_ask_for_it(tmp_path):
    folder = tmp_path / "kmodel/devices"
    folder.mkdir(parents=True)
    (folder / "lost.ini").symlink_to("nowhere")
    env = {"XDG_CONFIG_HOME": str(tmp_path)}
    assert show("t4", env=env)["id"] == "t4"
    assert "lost.ini" in kmodel("devices", "show", "lost", env=env, status=2).stderr


def test_a_value_that_the_input_overrules_is_named():
    Path("slow.ini").write_text("[device]\nbase = t4\nclock_mhz = 585\n")
    assert (
        "clock_mhz wins over its 585"
        in kmodel("roofline", run(kernel()), "--device", "slow.ini").stderr
    )


def limited(kind, size):
    return lambda: resource.setrlimit(kind, (size, size))


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_devices_load_where_nothing_may_be_written(ending):
    Path("lab.ini").write_text(OWN, newline=ending)
    for name in ("h100-sxm5-80gb", "lab.ini"):
        launch = ["--device", name, "--block", 256, "--regs", 64]
        answer = document("occupancy", *launch, preexec_fn=limited(resource.RLIMIT_FSIZE, 0))
        assert answer["kernels"][0]["occupancy"]["theoretical"] == 0.5


def test_a_file_that_needs_tidying_leaves_nothing_behind_or_says_why_it_cannot(tmp_path):
    Path("lab.ini").write_text(OWN, encoding="utf-16")
    Path("scratch").mkdir()
    assert show("lab.ini", env={"TMPDIR": "scratch"})["name"] == "Lab #2"
    assert not list(Path("scratch").iterdir())
    for hindrance in (
        {"env": {"TMPDIR": "none"}},
        {"preexec_fn": limited(resource.RLIMIT_FSIZE, 0)},
    ):
        assert "plain UTF-8" in kmodel("devices", "show", "lab.ini", status=3, **hindrance).stderr


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_keeps_every_character_or_is_refused(encoding):
    name = "Lab \u00e9\u4e2d\U0001f680"
    content = ("\ufeff" + OWN.replace("Lab #2", name)).encode(encoding)
    Path("lab.ini").write_bytes(content)
    assert show("lab.ini")["name"] == name
    half = "\ud83d".encode(encoding, "surrogatepass")
    for broken in (content[:-1], content + half, content.replace(half, b"")):
        Path("lab.ini").write_bytes(broken)
        assert "UTF-16" in kmodel("devices", "show", "lab.ini", status=2).stderr


def test_a_device_file_may_be_a_pipe():
    assert show("/dev/stdin", input=OWN)["sm_hz"] == 1200e6


def test_precisions_and_times_as_people_type_them():
    point = "g:flops=156GFLOPs,bytes=1Mbyte,time=1msec,precision=bf16"
    roofline = document("roofline", "--device", "a100", "--point", point)["kernels"][0]["roofline"]
    assert roofline["fraction_of_roof"] == pytest.approx(156e12 / (108 * 2048 * 1410e6))


@pytest.mark.skipif(
    "SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text(),
    reason="ASan needs terabytes of addresses",
)
def test_running_out_of_memory_gets_a_message():
    launch = '{"ph":"X","cat":"kernel","name":"k%d","ts":0,"dur":1,"args":{"device":0}}'
    events = ",".join(launch % i for i in range(200_000))
    Path("trace.json").write_text(f'{{"traceEvents":[{events}]}}')
    little = limited(resource.RLIMIT_AS, 32 << 20)
    assert "out of memory" in kmodel("report", "trace.json", status=3, preexec_fn=little).stderr


def test_a_laptop_part_has_peaks_once_its_clock_is_given():
    assert "base = rtx-5090-laptop" in kmodel("roofline", "--device", "RTX 5090 Laptop").stdout
    Path("mine.ini").write_text("[device]\nbase = rtx-5090-laptop\nclock_mhz = 1500\n")
    assert show("mine.ini")["peak_flops"]["fp32"] == 82 * 256 * 1500e6

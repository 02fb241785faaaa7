"""Operators' work from their shapes, against counts made here and TraceLens's published totals."""

import gzip
import json
import random
import re
from collections import Counter

import pytest
from harness import ROOT, corpus, corpus_names, document, kmodel, rows, tsv
from packs import unpacked
from traces import A100, TYPES, Trace
from traces import Tensor as T

F32 = {"kind": "f32"}
GEMM = ["ampere_bf16_s16816gemm_bf16_128x128"]
Q, KV = T(2, 512, 16, 64), T(2, 1024, 4, 64)  # batch, sequence, head, size
SCORES, QKVO = 2 * 16 * 512 * 1024, 2 * (2 * 2 * 512 * 16 * 64 + 2 * 2 * 1024 * 4 * 64)
X, W, Y = T(8, 32, 56, 56), T(64, 32, 3, 3), T(8, 64, 28, 28)
CONVOLVED = 2 * 8 * 64 * 28 * 28 * 32 * 9
XS, WS, YS = 2 * 8 * 32 * 56 * 56, 2 * 64 * 32 * 9, 2 * 8 * 64 * 28 * 28
FLASH = ("aten::_flash_attention_forward", Q, Q, Q, None, None, 512, 512, 0.0)
BACK = ("aten::convolution_backward", Y, X, W, [0], [2, 2], [1, 1], [1, 1], False, [0, 0], 1)

# The operator and its arguments, its FLOPs (None where they are nominal), and its bytes.
WORK = {
    "mm": (("aten::mm", T(10, 20), T(20, 30)), 12000, 2 * (200 + 600 + 300)),
    "mm with out": (("aten::mm", T(10, 20), T(20, 30), T(10, 30)), 12000, 2200),
    "addmm": (("aten::addmm", T(30), T(10, 20), T(20, 30), 1, 1), 12000, 2260),
    "bmm of one matrix": (
        ("aten::bmm", T(4, 10, 20), T(4, 20, 30, strides=[0, 30, 1])),
        48000,
        2 * (800 + 600 + 1200),
    ),
    "mv": (("aten::mv", T(10, 20), T(20)), 400, 2 * (200 + 20 + 10)),
    "int8": (("aten::_int_mm", T(32, 64, kind="i8"), T(64, 8, kind="i8")), 32768, 2560 + 1024),
    "fp8": (
        ("aten::_scaled_mm", T(32, 64, kind="f8"), T(64, 16, kind="f8"), T(**F32), T(**F32)),
        65536,
        2048 + 1024 + 8 + 2 * 512,
    ),
    "experts": (("aten::_grouped_mm", T(96, 20), T(8, 20, 30)), 115200, 2 * (1920 + 4800 + 2880)),
    "grouped queries": (
        ("aten::_flash_attention_forward", Q, KV, KV, None, None, 512, 1024, 0.0, False),
        4 * SCORES * 64,
        QKVO,
    ),
    "causal": ((*FLASH, True), 4 * 2 * 16 * 512 * 512 // 2 * 64, 8 * 2 * 512 * 16 * 64),
    "a window": (
        (*FLASH, True, False, 0.125, 127, 0),
        4 * 2 * 16 * (128 * 128 // 2 + 384 * 128) * 64,
        8 * 2 * 512 * 16 * 64,
    ),
    "attention backward": (
        ("aten::_flash_attention_backward", Q, Q, KV, KV, Q, *[None] * 3, 512, 1024, 0.0, False),
        10 * SCORES * 64,
        2 * QKVO,
    ),
    "heads first": (
        (
            "aten::_scaled_dot_product_cudnn_attention",
            *[T(2, 16, 512, 64), T(2, 4, 1024, 64), T(2, 4, 1024, 64), None, True, 0.0, False],
        ),
        4 * SCORES * 64,
        QKVO,
    ),
    "convolution": (
        ("aten::cudnn_convolution", X, W, [1, 1], [2, 2], [1, 1], 1),
        CONVOLVED,
        XS + WS + YS,
    ),
    "a stride that skips": (
        ("aten::cudnn_convolution", X, T(64, 32, 1, 1), [0, 0], [2, 2], [1, 1], 1),
        CONVOLVED // 9,
        XS // 4 + WS // 9 + YS,
    ),
    "depthwise": (
        ("aten::_conv_depthwise2d", X, T(32, 1, 3, 3), [3, 3], None, [1, 1], [1, 1], [1, 1]),
        XS * 9,
        2 * XS + 2 * 32 * 9,
    ),
    "transposed": (
        ("aten::cudnn_convolution_transpose", Y, W, [1, 1], [1, 1], [2, 2], [1, 1], 1),
        CONVOLVED,
        XS + WS + YS,
    ),
    "both gradients": ((*BACK, [True, True, False]), 2 * CONVOLVED, YS + 2 * (XS + WS)),
    "one gradient": ((*BACK, [False, True, False]), CONVOLVED, YS + XS + WS),
    "broadcast": (("aten::add", T(64, 1), T(1, 128), 1), 8192, 2 * (64 + 128 + 8192)),
    "promoted": (("aten::mul", T(100), T(100, **F32)), 100, 200 + 400 + 400),
    "by a number": (("aten::mul", T(100), T(kind="f64")), 100, 408),
    "in place": (("aten::add_", T(100), T(100, **F32), 1), 100, 200 + 400 + 200),
    "comparison": (("aten::gt", T(100, **F32), 0), 0, 500),
    "cast": (("aten::copy_", T(100), T(100, **F32), False), 0, 600),
    "reduction": (("aten::sum", T(10, 20, 30), [-1, 0], False), 6000, 2 * (6000 + 20)),
    "softmax": (("aten::_softmax", T(10, 20), -1, False), None, 800),
    "layer norm": (("aten::native_layer_norm", T(10, 20), [20], T(20), T(20), 1e-5), None, 880),
    "pooling": (
        ("aten::max_pool2d_with_indices", X, [3, 3], [2, 2], [1, 1], [1, 1], False),
        None,
        XS + 8 * 32 * 28 * 28 * (2 + 8),
    ),
    "embedding": (("aten::index_select", T(50000, 64), 0, T(10, kind="i64")), 0, 80 + 2 * 1280),
    "compiled": (("triton_poi_fused_add_0", T(8, 100), T(100), T(800), 800), None, 3400),
    "compiled embedding": (
        ("triton_poi_fused_embedding_0", T(10, kind="i64"), T(50000, 64), T(10, 64), 640),
        None,
        80 + 2 * 1280,
    ),
}


def operators(trace, *options):
    return trace.report(*options)["operators"]


def codes(found, key="caveats"):
    return [record["code"] for record in found[key]]


@pytest.mark.parametrize("case", WORK)
def test_work(case):
    call, flops, moved = WORK[case]
    (row,) = operators(Trace().call(*call))
    assert (row["name"], row["bytes"]) == (call[0], moved)
    assert flops is None or row["flops"] == flops


def test_a_list_takes_its_type_from_its_kernel():
    adam = "multi_tensor_apply_kernel<FusedOptimizerTensorListMetadata<4>, AdamFunctor<float, 4> >"
    trace = Trace().call("aten::_fused_adamw_", *[[T(10, 20), T(20)]] * 4, kernels=[adam])
    trace.call("aten::cat", [T(3, 8), T(5, 8)], 0, kernels=["Cat<OpaqueType<2u>, unsigned int>"])
    trace.call("aten::cat", [T(7)], 0)
    assert Counter(row["bytes"] for row in operators(trace)) == Counter([7 * 880, 256, None])


def test_a_list_too_long_to_be_recorded_is_bounded_by_its_blocks():
    kernel = "multi_tensor_apply_kernel<TensorListMetadata<2>, BinaryOpListAlphaFunctor<float, 2> >"
    trace = Trace().call(
        "aten::_foreach_add_", [T(1)], [T(1)], kernels=[kernel] * 2, grid=[320, 1, 1]
    )
    trace.events[0]["args"]["Input Dims"] = [[], []]
    (row,) = operators(trace)
    assert row["bytes"] == 3 * 4 * 640 * 65536
    assert "at_most" in json.dumps(row["standing"]["bytes"])


@pytest.mark.parametrize(
    ("kind", "kernel", "precision", "peak"),
    [
        ("bf16", "k", "tensor_bf16", 312e12),
        ("f32", "ampere_sgemm_128x64_nn", "fp32", 19.5e12),
        ("f32", "cutlass_80_tensorop_s1688gemm_128x128", "tensor_tf32", 156e12),
        ("f32", "k", "tensor_tf32", 156e12),
    ],
)
def test_the_roof_is_that_of_the_unit_that_ran(kind, kernel, precision, peak):
    matrix = T(4096, 4096, kind=kind)
    found = Trace().call("aten::mm", matrix, matrix, kernels=[kernel], each=10000).report()
    (row,) = found["operators"]
    assert row["precision"] == precision
    assert row["fraction_of_roof"] == pytest.approx(2 * 4096**3 / peak / 0.01, rel=0.01)
    assert ("unit_assumed" in codes(found)) == ((kind, kernel) == ("f32", "k"))
    assert found["timeline"][0]["model_flop_utilisation"] == pytest.approx(row["fraction_of_roof"])


def test_a_saving_is_what_a_good_pace_would_give():
    moved = 4 * 10**8
    slow, fast = (Trace().call("aten::neg", T(10**8), each=each) for each in [1000, 260])
    least = moved / 1555e9
    assert 1e-3 - least / 0.8 < operators(slow)[0]["saving_seconds"] < 1e-3 - least
    assert operators(fast)[0]["saving_seconds"] == 0


def test_a_call_has_the_time_of_all_that_it_launched():
    trace = Trace().add("cpu_op", "aten::linear", 0, 10**6)
    for _ in range(3):
        trace.call("aten::mm", T(8, 8), T(8, 8), kernels=["Memset (Device)", "split", "reduce"])
    trace.call("aten::mm", T(16, 8), T(8, 8), kernels=["split"])
    trace.add("kernel", "earlier", 0, 50, correlation=999)
    found = {(r["name"], r["shapes"]): (r["calls"], r["total_seconds"]) for r in operators(trace)}
    assert found == {
        ("aten::mm", "bf16[8,8] [8,8]"): (3, pytest.approx(900e-6)),
        ("aten::mm", "bf16[16,8] [8,8]"): (1, pytest.approx(100e-6)),
        (None, None): (1, pytest.approx(50e-6)),
    }


def test_what_is_not_an_operators_whole_work_is_not_given_to_it():
    trace = Trace().call("aten::neg", T(8))
    trace.call("CompiledFunction", T(8), call="cudaGraphLaunch")
    trace.call("aten::mm", T(8, 8), T(8, 8), kernels=["first", "never ran"])
    trace.events.pop()
    assert {row["name"]: row["calls"] for row in operators(trace)} == {"aten::neg": 1, None: 2}


def test_what_lies_under_no_roof_stays_unknown():
    trace = Trace().call("mine::paged", T(10**9), T(8))
    trace.call("record_param_comms", T(100), kernels=["ncclDevKernel_AllReduce"])
    trace.call("aten::copy_", T(9), T(9), kernels=["Memcpy HtoD (Pinned -> Device)"], bytes=18)
    found = trace.report()
    assert {row["kind"] for row in found["operators"]} == {None, "communication", "transfer"}
    for row in found["operators"]:
        assert row["flops"] is row["bytes"] is row["fraction_of_roof"] is None
    assert "unknown_operator" in codes(found)


def test_an_old_convolution_takes_its_output_from_its_backward_operator():
    old = {"without": ["Concrete Inputs", "Input Strides"]}
    trace = Trace().call("aten::cudnn_convolution", X, W, [1], [2], [1], 1, **old)
    assert operators(trace)[0]["flops"] is None
    dims = {"Input Dims": [X.dims, Y.dims, W.dims]}
    trace.add("cpu_op", "aten::cudnn_convolution_backward", trace.now - 6, 50, **dims)
    trace.call("aten::cudnn_convolution_backward_weight", [0], Y, X, **old)
    assert [(r["flops"], r["bytes"]) for r in operators(trace)] == [(CONVOLVED, XS + WS + YS)] * 2


def small_model():
    trace = Trace().call("aten::mm", T(4096, 4096), T(4096, 4096), kernels=GEMM, each=600)
    return trace.call("aten::relu", T(4096, 4096), kernels=["clamp_kernel"], each=60)


@pytest.mark.parametrize("command", ["report", "roofline"])
def test_people_see_operators_and_programs_keep_their_tables(command):
    text = small_model().text()
    assert "mm bf16[4096,4096]" in kmodel(command, "-", input=text).stdout
    assert "clamp_kernel" in kmodel(command, "-", "--group", "shape", input=text).stdout
    assert {row["kernel"] for row in rows(command, "-", input=text)} == {*GEMM, "clamp_kernel"}
    grouped = rows(command, "-", "--group", "operator", input=text)
    assert {row["name"] for row in grouped} == {"aten::mm", "aten::relu"}


@pytest.mark.parametrize("pattern", ["aten::relu", "clamp_kernel"])
def test_an_operator_is_picked_by_its_name_or_its_kernels(pattern):
    found = small_model().report("--kernel", pattern)
    assert [row["name"] for row in found["operators"]] == ["aten::relu"]
    assert [kernel["name"] for kernel in found["kernels"]] == ["clamp_kernel"]
    assert found["timeline"] == small_model().report()["timeline"]


def test_a_trace_without_shapes_says_how_to_record_them():
    trace = Trace().call("aten::mm")
    assert "record_shapes=True" in kmodel("roofline", "-", input=trace.text()).stdout
    lone = Trace().launch("k", 10, 10).text()
    assert "no operators" in kmodel("report", "-", "--group=operator", input=lone, status=2).stderr


def test_diff_follows_an_operator_whose_kernel_changed(tmp_path):
    for name, each in [("before", 100), ("after", 150)]:
        trace = Trace()
        for _ in range(20):
            trace.call("aten::mm", T(64, 64), T(64, 64), kernels=[name], each=each)
            trace.call("aten::neg", T(64), kernels=["neg"])
        trace.save(tmp_path / name)
    files = tmp_path / "before", tmp_path / "after"
    shown = kmodel("diff", *files, "--group", "operator", status=1).stdout
    assert re.search(r"mm bf16\[64,64\].*\+50", shown)


def test_a_saved_trace_gives_the_same_report(tmp_path):
    trace = small_model().add("user_annotation", "load", 1700, 900).launch("late", 3000, 10)
    path = trace.save(tmp_path / "trace.json")
    first = document("report", path, "--save", tmp_path / "run.occ")
    again = document("report", tmp_path / "run.occ")
    assert first["operators"] and first["timeline"][0]["gaps"]
    for key in ["operators", "timeline", "findings"]:
        assert again[key] == first[key]
    pages = (kmodel("report", file, "--format", "html") for file in [path, tmp_path / "run.occ"])
    assert (
        len({re.search("<section id=timeline.*?</section", p.stdout, re.S)[0] for p in pages}) == 1
    )


def test_no_other_key_of_a_trace_reaches_any_output(tmp_path):
    trace = small_model()
    trace.members |= {"env": {"name": "hunter2", "traceEvents": "hunter2"}, "name": "hunter2"}
    for form in ["text", "json", "html"]:
        options = ["--format", form, "--settings", "--save", tmp_path / "run.occ"]
        assert "hunter2" not in unpacked(kmodel("report", "-", *options, input=trace.text()).stdout)
    assert b"hunter2" not in (tmp_path / "run.occ").read_bytes()


def test_attention_by_hand_is_one_finding():
    scores, values = T(96, 2048, 2048), T(96, 2048, 64)
    trace = Trace().call("aten::bmm", values, T(96, 64, 2048), kernels=GEMM, each=900)
    trace.call("aten::mul", scores, T(kind="f64"), each=1200)
    trace.call("aten::_softmax", T(8, 12, 2048, 2048), -1, False, each=1500)
    trace.call("aten::bmm", scores, values, kernels=GEMM, each=900)
    found = trace.report()["findings"]
    assert (found[0]["code"], found[0]["figures"]) == ("unfused_attention", {"seconds": 4.5e-3})
    assert len(found) == 1


@pytest.mark.parametrize(
    ("kernel", "gpu", "advice"),
    [
        ("ampere_sgemm_128x64_nn", A100, "TF32"),
        ("my_sgemm", A100, None),
        ("maxwell_sgemm_128x64_nn", {"name": "Tesla P100-PCIE-16GB", "computeMajor": 6}, None),
    ],
)
def test_products_that_miss_the_tensor_cores(kernel, gpu, advice):
    found = Trace({"id": 0} | gpu).call("aten::mm", kernels=[kernel]).report()["findings"]
    told = [finding["advice"] for finding in found if finding["code"] == "no_tensor_cores"]
    assert advice in told[0] if advice else not told


# Real traces


def test_totals_are_those_that_tracelens_published():
    innermost = {
        "aten::_scaled_dot_product_flash_attention": "aten::_flash_attention_forward",
        "aten::convolution": "aten::cudnn_convolution",
    }
    for expected in tsv(corpus("operators/expected.tsv")):
        name = innermost.get(expected["operator"], expected["operator"])
        found = document("report", corpus("operators") / expected["file"])["operators"]
        ours = [row for row in found if row["name"] == name]
        assert sum(row["calls"] for row in ours) == int(expected["calls"])
        for key in ["flops", "bytes"]:
            total = sum(row["calls"] * row[key] for row in ours)
            assert total == pytest.approx(float(expected[key]), rel=0.01), (expected, key)


@pytest.mark.parametrize("name", corpus_names("operators/h100-*") + corpus_names("kineto/v100-*"))
def test_real_models_are_placed(name):
    found = document("report", corpus(name))["operators"]
    events = json.loads(gzip.decompress(corpus(name).read_bytes()))["traceEvents"]
    on_gpu = {"kernel", "gpu_memcpy", "gpu_memset", "memcpy", "memset"}
    seconds = sum(e["dur"] for e in events if e.get("cat", "").lower() in on_gpu) / 1e6
    assert sum(row["total_seconds"] for row in found) == pytest.approx(seconds, rel=0.005)
    linked = sum(row["total_seconds"] for row in found if row["name"])
    assert sum(row["total_seconds"] for row in found if row["fraction_of_roof"]) > 0.9 * linked


# Declared operators

RULES = """
[operator myLib::Experts]
flops = 2 * arg0.elements * arg1.last_dim * arg2.value
bytes = 2 * arg0.bytes + min(arg1.dim0, arg2.value) / arg1.dim0 * arg1.bytes  ; the experts in use
[operator aten::neg]
bytes = 1/2 * arg0.elements - -arg0.element_bytes + iif(arg0.dim0 > 8 and not arg9.bytes, 1e9, 0)
flops = arg0.dim5
precision = fp64
"""


def test_users_declare_their_own(tmp_path):
    trace = Trace().call("myLib::Experts", T(100, 64), T(8, 64, 32), 2).call("aten::neg", T(8))
    folder = tmp_path / "kmodel" / "rules"
    folder.mkdir(parents=True)
    (folder / "mine.ini").write_text(RULES)
    named = operators(trace, "--rules", folder / "mine.ini")
    found = {row["name"]: (row["flops"], row["bytes"], row["precision"]) for row in named}
    assert found == {
        "myLib::Experts": (2 * 6400 * 32 * 2, 2 * 12800 + 8192, "tensor_bf16"),
        "aten::neg": (None, 6, None),
    }
    assert all("declared" in json.dumps(row["standing"]["bytes"]) for row in named)
    own = {"XDG_CONFIG_HOME": str(tmp_path)}
    assert document("report", "-", input=trace.text(), env=own)["operators"] == named


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("bytes = arg0.size", '"arg0.size" names nothing'),
        ("bytes = arg0.dim1.bytes", "names nothing"),
        ("bytes = 2 arg0.bytes", "not a whole formula"),
        ("bytes = 1), (2", "cannot be read from"),
        ("bytes = 2 ^ 3", 'from "^ 3" on'),
        ("bytes = randomblob(9)", "no function randomblob"),
        ("byte = 1", "only the keys"),
        ("precision = quad", "not a precision"),
    ],
)
def test_a_bad_rule_is_refused_at_its_line(line, cause, tmp_path):
    (tmp_path / "r.ini").write_text(f"[operator a::b]\n{line}\n")
    options = "--rules", tmp_path / "r.ini"
    told = kmodel("report", "-", *options, input=small_model().text(), status=2).stderr
    assert "r.ini: line 2" in told
    assert cause in told


@pytest.mark.parametrize("seed", range(3))
def test_nonsense_arguments_give_no_nonsense(seed):
    chance = random.Random(seed)
    table = (ROOT / "model/operators/table.c").read_text().partition("rows[]")[2]
    names = re.findall(r"[\w:]{2,}", " ".join(re.findall(r'"([^"]*)"', table)))
    sizes = [0, 1, 2, 3, 64, -1, 10**17]

    def argument():
        dims = chance.choices(sizes, [1, 5, 5, 5, 5, 1, 1], k=chance.choice([0, 1, 2, 3, 4, 4, 14]))
        tensor = T(*dims, kind=chance.choice(list(TYPES)), strides=chance.choice([None, dims, [0]]))
        return chance.choice([tensor] * 4 + [[tensor, tensor], dims, None, True, -3, "a;[", 0.5])

    trace = Trace()
    for name in [*names, *["triton_poi_x", "triton_red_embedding"] * 10] * 3:
        name = name if "::" in name or name.startswith("triton") else f"aten::{name}"
        trace.call(name, *[argument() for _ in range(chance.randrange(18))])
    for row in operators(trace):
        assert all(
            row[key] is None or row[key] >= 0 for key in ["flops", "bytes", "saving_seconds"]
        )

"""A kind of file that kmodel knows but does not read is named, with the way to one that it does."""

import bz2
import lzma
import subprocess

import pytest
from harness import corpus, kmodel, located


def check(path, kind, cure):
    message = kmodel("roofline", path, status=2).stderr
    assert kind in message
    assert cure in message
    assert message.count("\n") == 1


def test_a_real_file_of_nvprof():
    check(corpus("nvprof/v100s-timing-summary.csv"), "nvprof", "nsys profile")


def test_the_session_page_of_ncu(tmp_path):
    report = corpus("ncu-rep/rtx3070-2022.3-default-tiny.ncu-rep")
    command = [located("KMODEL_NSIGHT") / "ncu", "--import", report, "--csv", "--page", "session"]
    (tmp_path / "output").write_bytes(subprocess.check_output(command))
    check(tmp_path / "output", "session page", "ncu --csv")


MADE = {
    "summary": (b"$ nvcc a.cu\n==7== Profiling result:\nType Time(%)\n", "nvprof", "nsys profile"),
    "events": (b'"Kernel","Invocations","Event Name"\n"a__b",1,"x.sum"\n', "nvprof", "ncu -o"),
    "build": (b"nvcc -O3 -c a.cu\n", "build log", "-Xptxas -v"),
    "sheet": (b"PK\3\4[Content_Types].xml", "spreadsheet", "CSV"),
    "xz": (lzma.compress(b"x"), "xz", "inside"),
    "bzip2": (bz2.compress(b"x"), "bzip2", "inside"),
    "pointer": (b"version https://git-lfs.github.com/spec/v1\n", "LFS", "git lfs pull"),
    "k.cu": (b"__global__ void k(struct s *p) { p->x.sum = 1; }\n", "CUDA source", "-Xptxas -v"),
    "edited": (b"kernel,dram__bytes.sum\nk,5\n", "columns and titles", "ncu --csv"),
    "denied": (b"==PROF== Connected\n==ERROR== ERR_NVGPUCTRPERM\n", "denied", "administrator"),
    "log": ("==PROF== Connected\n".encode("utf-16"), "no results", "ncu -o"),
}


@pytest.mark.parametrize("name", MADE)
def test_made_files(name, tmp_path):
    content, kind, cure = MADE[name]
    (tmp_path / name).write_bytes(content)
    check(tmp_path / name, kind, cure)

"""Wheels, zip files and tar files, which are read as the folders that they hold."""

import io
import json
import shutil
import struct
import tarfile
import zipfile
from pathlib import Path

import pytest
from compilers import KERNELS, build
from harness import kmodel, rows

KINDS = ["zip", "tar", "gztar", "bztar", "xztar"]


@pytest.fixture
def package():
    Path("package/lib/größe").mkdir(parents=True)
    shutil.copy(build("-c -arch=sm_80")[0], "package/lib/größe/ops.so")
    shutil.copy(build("-cubin -arch=sm_90")[0], "package/k.cubin")
    Path("package/k.json").write_text(json.dumps({"num_warps": 2, "shared": 9000}))
    Path("package/k.ptx").write_text(".version 8.0\n.target sm_90\n")
    Path("package/empty.py").touch()
    return "package"


def table(path, **options):
    found = rows("occupancy", path, **options)
    return sorted(
        [*{**row, "source": row["source"].split("/", 1)[1], "kernel_index": 0}.items()]
        for row in found
    )


@pytest.mark.parametrize("kind", KINDS)
def test_an_archive_reads_as_its_folder(kind, package):
    expected = table(package)
    assert len(expected) == 2 * KERNELS
    path = Path(shutil.make_archive("packed", kind, package)).rename("x.whl")
    assert table(path) == expected
    with open(path, "rb") as file:
        assert table("-", stdin=file) == expected


@pytest.mark.parametrize("kind", KINDS)
def test_a_cut_archive_is_refused(kind, package):
    content = Path(shutil.make_archive("packed", kind, package)).read_bytes()
    Path("cut").write_bytes(content[: len(content) // 2])
    assert "again" in kmodel("occupancy", "cut", status=2).stderr


def test_a_wrong_checksum_is_refused(package):
    with zipfile.ZipFile("x.whl", "w") as wheel:
        wheel.write("package/k.cubin")
    Path("x.whl").write_bytes(Path("x.whl").read_bytes().replace(b"plain", b"plane"))
    assert "cannot be unpacked" in kmodel("occupancy", "x.whl", status=2).stderr


def test_an_encrypted_wheel_is_refused():
    member = zipfile.ZipInfo("k.so")
    member.extra = struct.pack("<HHH2sBH", 0x9901, 7, 2, b"AE", 3, 0)  # WinZip's AES-256
    with zipfile.ZipFile("x.whl", "w") as wheel:
        wheel.writestr(member, bytes(100))
    content = bytearray(Path("x.whl").read_bytes())
    for flags_at in (6, content.index(b"PK\1\2") + 8):
        struct.pack_into("<HH", content, flags_at, 1, 99)
    Path("x.whl").write_bytes(content)
    assert "Passphrase" in kmodel("occupancy", "x.whl", status=2).stderr


def test_nothing_is_written_whatever_the_names(package):
    with tarfile.open("x.tar", "w") as tar:
        tar.add("package/k.cubin", "../escaped.cubin")
    assert len(rows("occupancy", "x.tar")) == KERNELS
    assert not Path("../escaped.cubin").exists()


def test_an_archive_past_the_limit_is_refused_before_it_is_unpacked():
    member = tarfile.TarInfo("huge")
    member.size = 65 << 30
    Path("x.tar").write_bytes(member.tobuf())
    assert "64 GiB" in kmodel("occupancy", "x.tar", status=2).stderr


def test_inputs_with_no_kernels_are_an_error_only_alone(package):
    Path("scripts").mkdir()
    with tarfile.open("logs.tgz", "w:gz") as tar:
        member = tarfile.TarInfo("build.log")
        member.size = 12
        tar.addfile(member, io.BytesIO(b"ptxas info :"))
    empty = ["scripts", "logs.tgz", shutil.which("true")]
    assert "is an archive with no CUDA" in kmodel("occupancy", "logs.tgz", status=2).stderr
    assert "no CUDA kernels" in kmodel("occupancy", *empty, status=2).stderr
    result = kmodel("occupancy", *empty, package, "--block", 128, "--min-occupancy", 1)
    assert result.stderr.count("holds no CUDA kernels") == 3

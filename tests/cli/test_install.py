"""Every way to install runs the main job, outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BUILD, ROOT, SAMPLES, located, sh

CACHE = (BUILD / "CMakeCache.txt").read_text()
pytestmark = pytest.mark.skipif(
    "KMODEL_SANITIZE:BOOL=ON" in CACHE, reason="a sanitized build is never installed"
)


def build(source, folder, *options):
    log = sh("cmake", "-S", source, "-B", folder, *options)
    sh("cmake", "--build", folder, "--parallel", str(os.cpu_count()))
    return log


def assert_does_the_main_job(prefix):
    samples = prefix / "share/doc/kmodel/examples/samples.occ"
    table = sh(prefix / "bin/kmodel", "roofline", samples, "--plot", "roof.svg")
    assert "Sobel<double>" in table and "Sobel" in Path("roof.svg").read_text()


def assert_needs_only_the_c_library(prefix, library):
    for program in [prefix / "bin/kmodel", library, *prefix.glob("lib/*/*kmodel-*")]:
        for name, path in re.findall(r"(\S+) => (\S+)", sh("ldd", program)):
            assert re.match(r"lib(c|m|dl|rt|pthread)\.so", name) or path.startswith(str(prefix))


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed in one place, and then moved."""
    folder = tmp_path_factory.mktemp("installed")
    sh("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_an_installation_can_be_moved(prefix):
    assert_does_the_main_job(prefix)


def test_the_tarball_needs_only_the_c_library(tmp_path):
    sh("cpack", "-G", "TGZ", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    sh("tar", "xf", next(tmp_path.glob("*.tar.gz")))
    prefix = next(path for path in tmp_path.glob("kmodel-*") if path.is_dir())
    assert_does_the_main_job(prefix)
    assert_needs_only_the_c_library(prefix, prefix / "lib/libkmodel.so")


def test_the_deb_holds_a_working_kmodel(tmp_path):
    sh("cpack", "-G", "DEB", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    package = next(tmp_path.glob("*.deb"))
    assert "gnuplot" in sh("dpkg-deb", "--field", package, "Recommends")
    sh("dpkg-deb", "--extract", package, "root")
    assert_does_the_main_job(tmp_path / "root/usr")


def test_a_clone_builds_with_clang_and_no_toolkit(tmp_path):
    sh("git", "clone", "--quiet", ROOT.as_uri(), "clone")
    build("clone", "out", "-DCMAKE_C_COMPILER=clang", "-DKMODEL_CUDA=OFF", "-DKMODEL_WERROR=ON")
    sh("cmake", "--install", "out", "--prefix", "prefix")
    shutil.rmtree("clone")
    shutil.rmtree("out")
    assert_does_the_main_job(tmp_path / "prefix")


def test_the_wheel_gives_the_package_and_the_command_and_needs_only_the_c_library(tmp_path):
    sh(sys.executable, "-m", "venv", "venv")
    sh("venv/bin/pip", "wheel", "--quiet", "--config-settings=cmake.define.KMODEL_WERROR=ON", ROOT)
    sh("venv/bin/pip", "install", "--quiet", next(tmp_path.glob("kmodel-*-abi3-*.whl")))
    asked = "import kmodel; print(kmodel.occupancy(device='t4', block=256, regs=128).blocks_per_sm)"
    assert sh("venv/bin/python", "-c", asked) == "2\n"
    assert "Sobel" in sh("venv/bin/kmodel", "report", SAMPLES)
    package = next(tmp_path.glob("venv/lib/*/site-packages/kmodel"))
    assert (package / "py.typed").exists()
    assert (package / "lib/kmodel/kmodel-cuda").exists() == (
        BUILD / "lib/kmodel/kmodel-cuda"
    ).exists()
    assert_needs_only_the_c_library(package, package / "_native.abi3.so")


def test_the_collector_builds_with_cuda_12(tmp_path):
    toolkit = located("KMODEL_CUDA12")
    options = [f"-DCUDAToolkit_ROOT={toolkit}"]
    log = build(ROOT, "out", "-DKMODEL_CUDA=ON", "-DKMODEL_WERROR=ON", *options)
    assert "12.6" in log
    assert (tmp_path / "out/lib/kmodel/libkmodel-inject.so").exists()
    assert (tmp_path / "out/lib/kmodel/kmodel-cuda").exists()


def test_the_library_exports_only_its_header_and_never_aborts(prefix):
    library = prefix / "lib/libkmodel.so"
    exported = {line.split()[-1] for line in sh("nm", "-D", "--defined-only", library).splitlines()}
    header = (prefix / "include/kmodel.h").read_text()
    assert exported == set(re.findall(r"KM_API [^(#]*\b(km_\w+)\(", header))
    needs = sh("nm", library) + sh("ldd", library)
    assert not re.search(r"gsl|unistring|\babort\b", needs)


def assert_prunes(output):
    """Of the example's tilings, one needs too many registers and one too much shared memory."""
    lines = output.splitlines()
    assert sum("cannot launch" in line for line in lines) == 2
    assert any(re.search(r"128x128.*256 threads.* 25% +keep", line) for line in lines)


def test_cmake_finds_the_library_for_the_autotuner_example(prefix):
    build(prefix / "share/doc/kmodel/examples/autotune", "out", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert_prunes(sh("out/prune", "a100"))


def test_pkg_config_finds_the_library_for_cpp_threads(prefix):
    env = {**os.environ, "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}
    flags = sh("pkg-config", "--cflags", "--libs", "kmodel", env=env).split()
    source = ROOT / "tests/fixtures/threads.cpp"
    sh("c++", "-Wall", "-Wextra", "-Werror", source, *flags, f"-Wl,-rpath,{prefix}/lib", "-pthread")
    assert sh("./a.out").split() == ["4"] * 8


def test_the_man_page_has_every_option_of_help(prefix):
    page = prefix / "share/man/man1/kmodel.1"
    result = subprocess.run(
        ["groff", "-ww", "-man", "-Tascii", "-P-cbou", page], capture_output=True
    )
    assert result.stderr == b""
    for command in ("occupancy", "roofline", "report", "validate", "diff", "devices", "doctor"):
        options = re.findall(r"^  (--[\w-]+)", sh(prefix / "bin/kmodel", command, "--help"), re.M)
        assert options and all(option.encode() in result.stdout for option in options)


@pytest.mark.parametrize(
    "words, offered",
    [
        (["occ"], "occupancy"),
        (["occupancy", "--min"], "--min-occupancy"),
        (["roofline", "--device", "rtx-4090-l"], "rtx-4090-laptop"),
        (["devices", "show", "l40s"], "l40s"),
        (["report", "--format", "mark"], "markdown"),
    ],
)
def test_bash_completes_commands_options_and_devices(prefix, words, offered):
    script = """. "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _kmodel "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}" """
    completion = prefix / "share/bash-completion/completions/kmodel"
    assert sh("bash", "-c", script, "bash", completion, prefix / "bin/kmodel", *words).split() == [
        offered
    ]

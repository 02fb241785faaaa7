import pytest
from standin import machine


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    """Every test starts in an empty folder of its own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path.with_name(f"cache-{tmp_path.name}")))


@pytest.fixture(autouse=True)
def steady_leak_checks(monkeypatch):
    """GCC 12's checker can misjudge a loaded library's thread-local block, and crash at exit."""
    monkeypatch.setenv("LSAN_OPTIONS", "intercept_tls_get_addr=0")


@pytest.fixture
def toolkit():
    """For a test that reads the stand-in's files before it runs anything over them."""
    machine()

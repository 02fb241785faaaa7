"""The HTML report, in a real browser."""

import base64
import json
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from figures import Picture
from harness import SAMPLES, corpus, corpus_names, document, kmodel, located, missing, sh

try:
    from selenium import webdriver
    from selenium.webdriver import ActionChains, Keys
    from selenium.webdriver.support.ui import WebDriverWait
except ImportError:
    webdriver = None

POINTS = [
    "--device=t4",
    "--point=copy:flops=1M,bytes=8M,time=40us",
    "--point=gemm:flops=4G,bytes=20M,time=2ms",
    "--point=stencil:flops=300M,bytes=100M,time=900us",
]


@pytest.fixture(scope="module")
def browser():
    if not (webdriver and shutil.which("chromedriver")):
        missing("chromium-driver and python3-selenium")
    options = webdriver.ChromeOptions()
    for flag in "headless", "no-sandbox", "disable-dev-shm-usage", "window-size=1300,1000":
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(options=options, service=service) as driver:
        yield driver


class Page:
    def __init__(self, browser, *arguments, **options):
        self.browser = browser
        self.html = kmodel("report", "--format=html", *arguments, **options).stdout
        with tempfile.NamedTemporaryFile("w", suffix=".html", dir=".", delete=False) as file:
            file.write(self.html)
        browser.get(Path(file.name).resolve().as_uri())
        self.settle()

    def settle(self):
        """Waits until the events of a change of address have run, and the kernel is unpacked."""
        self.browser.execute_async_script("""const check = () => setTimeout(() =>
            panel.ariaBusy === 'true' ? check() : arguments[0]());
            requestAnimationFrame(check)""")

    def each_opened(self, selector, hashes):
        """For each address, the text of what the selector finds in the open kernel."""
        script = """return (async (selector, hashes) => {
            const texts = [];
            for (const hash of hashes) {
                await openKernel(hash);
                texts.push([...panel.querySelectorAll(selector)].map(e => e.textContent).join('|'));
            }
            return texts;
        })(...arguments)"""
        return self.browser.execute_script(script, selector, hashes)

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.browser.execute_script(script, selector)

    def names(self):
        return self.texts("#list tbody a")

    def opened(self):
        self.settle()
        return self.one("#kernel h2").text

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def sort(self, title):
        self.all("#list th button")[self.texts("#list th button").index(title)].click()


@pytest.fixture
def page(browser):
    yield lambda *arguments, **options: Page(browser, *arguments, **options)
    assert browser.get_log("browser") == []


def sample(name):
    return next((located("KMODEL_NSIGHT") / "extras/samples").glob(f"*/{name}.ncu-rep"))


def test_it_needs_nothing_but_itself(page):
    report = page(*POINTS)
    assert not report.browser.execute_script("return performance.getEntriesByType('resource')")
    assert not re.search(r"""(src|href)=["']?[^#"']""", report.html)
    assert "url(" not in report.one("head style").get_attribute("textContent")


def test_sorting_is_by_value_and_not_by_text(page):
    report = page(*POINTS)
    report.sort("Total")
    assert report.names() == ["gemm", "stencil", "copy"]  # 2 ms, 900 us, 40 us
    report.sort("Total")
    assert report.names() == ["copy", "stencil", "gemm"]
    assert report.one("[aria-sort=ascending]").text == "Total"
    report.sort("Kernel")
    assert report.names() == ["copy", "gemm", "stencil"]


def test_a_marker_names_its_kernel_and_opens_it(page):
    report = page(*POINTS)
    kmodel("roofline", *POINTS, "--plot=chart.svg")
    chart = Picture("chart.svg")
    width, height = map(float, chart.root.get("viewBox").split()[2:])
    tips = {}
    for mark in chart.kernel_marks():
        picture = report.one("#chart > svg")
        report.browser.execute_script("scrollTo(0, 0)")
        scale = picture.size["width"] / width
        offset = (mark.x - width / 2) * scale, (mark.y - height / 2) * scale
        ActionChains(report.browser, 0).move_to_element_with_offset(picture, *offset).perform()
        name, tips[name] = report.one("#tip").text.split("\n")
        ActionChains(report.browser, 0).click().perform()
        assert report.opened() == name
    assert tips == {
        "gemm": "2.00 TFLOP/s at 200 FLOP/B of DRAM",
        "stencil": "333 GFLOP/s at 3.00 FLOP/B of DRAM",
        "copy": "25.0 GFLOP/s at 0.125 FLOP/B of DRAM",
    }


def test_it_works_by_keyboard(page):
    report = page(*POINTS)
    report.press("/", "STEN")
    assert report.names() == ["stencil"]
    report.press(Keys.TAB * (len(report.all("#list th")) + 1), Keys.ENTER)
    assert report.opened() == "stencil"
    assert report.browser.switch_to.active_element == report.one("#kernel h2")
    report.press(Keys.ESCAPE)
    assert report.browser.switch_to.active_element == report.one("#list tbody a")

    report.one("nav a:last-child").send_keys(Keys.TAB)
    assert report.one("#tip").text.startswith("gemm")
    report.press(Keys.ENTER)
    assert report.opened() == "gemm"
    report.browser.back()
    assert report.opened() == "stencil"


def test_a_kernel_shows_its_counters(page):
    path = sample("transposeCoalesced")
    report = page(path)
    (kernel,) = document("roofline", path)["kernels"]
    assert "bank conflicts" in report.one("#findings").text
    assert "bank conflicts" in report.one(".advice").text
    # It copies an 8192 x 8192 matrix of floats.
    assert report.texts(".flow b")[:5] == [f"{8192**2 * 4 / 1e6:.0f} MB"] * 5
    assert "hit rate 0%" in report.one(".memory").text
    assert "agrees" in report.one("#kernel .checks").text
    assert "Nsight Compute report" in report.one("#settings").text

    dots = report.all(".curves circle")
    heights = [1 - float(dot.get_attribute("cy")) / 120 for dot in dots]
    assert heights == pytest.approx([kernel["occupancy"]["theoretical"]] * 3)
    assert float(dots[0].get_attribute("cx")) / 300 == pytest.approx(32 * 8 / 1024)

    assert not report.one(".cards small").is_displayed()
    assert "Load and store pipe" in report.one(".cards").text
    assert "MIO throttle" in report.texts(".listing td")
    report.one("#explain").click()
    assert report.one(".cards small").is_displayed()
    report.one(".raw summary").click()
    WebDriverWait(report.browser, 30).until(lambda _: report.all(".raw tr"))
    report.one(".raw input").send_keys("launch__grid_size")
    assert report.texts(".raw tr:not([hidden]) td") == ["launch__grid_size", str(256 * 256)]


def test_a_trace_gets_its_times_in_place_of_an_empty_roofline(page):
    report = page(corpus("kineto/a100-hta-2023.json.gz"))
    assert report.one("#picture h2").text == "Time per kernel"
    assert "Total time (ms)" in report.texts("#chart text")


def test_counters_without_times_get_no_empty_chart(page):
    report = page(corpus("operators/a100-range-profiler-counters.json.gz"))
    assert not report.all("#chart") and "no times" in report.one("#picture").text
    assert "FLOPs per call" in report.texts(".facts dt")


def test_a_contradiction_is_in_the_overview(page):
    report = page("--device=t4", "--point=impossible:flops=1T,bytes=1M,time=1ms")
    assert "impossible" in report.one("#validation .checks").text
    assert report.all("#validation .tally .contradiction")


@pytest.mark.parametrize("name", corpus_names("ncu-rep/*-rep*"))
def test_every_kernel_of_a_report_opens(page, name):
    report = page(corpus(name))
    hashes = report.browser.execute_script("return rows.map(linkOf)")
    expected = {kernel["name"] for kernel in document("roofline", corpus(name))["kernels"]}
    assert set(report.each_opened(".name", hashes)) == expected
    assert "__" not in "".join(report.each_opened(".cards", hashes[:3]))
    assert not re.search(r"\b(nan|inf|null|undefined)\b", report.one("main").text)


def test_the_findings_are_those_of_the_text_in_their_order(page):
    for path in SAMPLES, corpus("kineto/v100-resnet50-2021.json.gz"):
        findings = document("report", path)["findings"]
        savings = [finding["saving_seconds"] for finding in findings]
        assert len(savings) > 1 and savings == sorted(savings, reverse=True)
        for item, finding in zip(page(path).texts("#findings li"), findings, strict=True):
            assert item.startswith(finding["title"])
            assert finding["evidence"][1:] in item and finding["advice"] in item


def test_a_finding_opens_its_launch_shape_whatever_the_rows_are(page):
    report = page(corpus("ncu-rep/gtx1650-2021.3-full-41kernels.ncu-rep"), "--group=name")
    assert report.names().count("reduction_kernel") == 1
    shapes = {"reduction_kernel <<<1, 128>>>", "reduction_kernel <<<16, 128>>>"}
    links = {link.text: link.get_attribute("hash") for link in report.all("#findings a")}
    assert report.each_opened("h2", [links[shape] for shape in shapes]) == list(shapes)


def test_an_operator_leads_to_its_kernel(page):
    report = page(SAMPLES.with_name("trace.json"))
    assert {"Tensor BF16", "DRAM"} <= set(report.texts("#list td"))
    report.one("#list a[title^='aten::mm']").click()
    assert report.opened().startswith("mm ")
    assert f"#{2 * 8192 * 4096 * 1001 / 1e9:.1f} GFLOP" in report.texts(".facts dd")
    assert "# from the shapes of tensors" in report.one("#kernel").text
    name = report.texts("#kernel .name")[1]
    report.one("#kernel a").click()
    assert "gemm" in report.opened()
    assert report.texts("#kernel .name") == [name]


def test_the_diagram_falls_back_on_derived_figures_and_marks_them(page):
    path = corpus("ncu-rep/a10-2023.2-basic-105kernels.ncu-rep")
    report = page(path)
    (flow,) = report.texts(".flow b")
    assert flow.startswith("~")
    assert report.texts(".link small") == ["not counted"] * 2
    assert any(text.startswith(">=") for text in report.texts(".facts dd"))
    assert ">= at least; ~ derived from other counters" in report.texts("#kernel .note")
    assert "No FLOPs were counted" in report.one("#kernel").text


def test_what_goes_to_standard_error_is_on_the_page(page):
    assert not page(*POINTS).all("#warnings p")
    whole = corpus("ncu-rep/gtx1650-2021.3-full-41kernels.ncu-rep").read_bytes()
    Path("cut.ncu-rep").write_bytes(whole[: len(whole) // 2])
    assert "cut or damaged" in page("cut.ncu-rep").one("#warnings").text
    report = page(SAMPLES, "--rules", SAMPLES.with_name("rules.ini"), status=1)
    assert "Sobel<double> <<<64x64, 16x16>>> fails the rule" in report.one("#warnings").text


def test_it_fits_a_phone(page, browser):
    screen = {"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    try:
        for path in sample("transposeCoalesced"), SAMPLES.with_name("trace.json"):
            page(path, "--details")
            assert browser.execute_script("return document.documentElement.scrollWidth") <= 390
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_names_stay_text(page):
    attack = "document.title='ran'"
    names = [
        f"</script><script>{attack}</script>",
        f'"><img src=x onerror={attack}>',
        f"' onmouseover={attack} '",
        "<!--<script>",
        "{{script}} %s%z &amp; &#x41; ]]>",
    ]
    points = [f"--point={name}:flops={i + 1}G,bytes=1G,time=9ms" for i, name in enumerate(names)]
    kmodel("roofline", "--device=t4", *points, "--save=<img src=x>.occ")
    report = page("<img src=x>.occ")
    for link in report.all("#list tbody a"):
        link.click()
        report.opened()
        assert report.one("#kernel .name").text == link.get_attribute("title")
        names.remove(link.get_attribute("title"))
    assert not names and not report.all("img")
    assert report.browser.title != "ran"
    assert len(report.all("script:not([type])")) == 1


def many(count):
    """A file of that many kernels, from one that kmodel saved."""
    saved = document("roofline", "--device=t4", "--point=k:flops=1G,bytes=1G,time=9ms", "--raw")
    one = json.dumps(saved["kernels"][0])
    saved["kernels"] = [{**json.loads(one), "name": f"kernel_{i:04}"} for i in range(count)]
    Path("many.occ").write_text(json.dumps(saved))
    return "many.occ"


def test_five_thousand_kernels_keep_the_document_small(page):
    report = page(many(5000))
    assert len(report.names()) == 25
    assert len(report.all("#hits a")) == 5000
    report.one("#more").click()
    assert len(report.names()) == 275
    report.one("#filter").send_keys("kernel_499")
    assert report.names() == [f"kernel_499{i}" for i in range(10)]
    report.all("#list tbody tr td:nth-child(2)")[-1].click()
    assert report.opened() == "kernel_4999"
    hashes = ["#k1", "#k501", "#k2500", "#k5000"]
    assert report.each_opened("h3", hashes) == [report.each_opened("h3", ["#k1"])[0]] * 4
    assert "Memory, per launch" in report.texts("#kernel h3")
    assert "1.00 FLOP/B" in report.one("#kernel .facts").text
    assert len(report.html) < 5000 * 1000


def test_print_has_every_row_and_no_controls(page):
    report = page(many(60))
    Path("page.pdf").write_bytes(base64.b64decode(report.browser.print_page()))
    text = sh("pdftotext", "page.pdf", "-")
    assert all(f"kernel_{i:04}" in text for i in range(60))
    assert "FP32 8.14 TFLOP/s" in text
    assert "Show more" not in text
    assert len(report.names()) == 25


def test_without_gnuplot_the_rest_still_works(page):
    report = page(*POINTS, env={"PATH": "/nonexistent"})
    assert "apt install gnuplot-nox" in report.one("#overview").text
    report.all("#list tbody a")[1].click()
    assert report.opened() == report.names()[1]

"""Prints the least seconds that headless Chromium takes to show a page and its first kernel."""

import shutil
import sys
from pathlib import Path

from selenium import webdriver

SHOWN = """const check = () => panel.ariaBusy === 'true' ? setTimeout(check)
    : requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now() / 1000)));
check()"""

options = webdriver.ChromeOptions()
for flag in "headless", "no-sandbox", "disable-dev-shm-usage", "window-size=1300,1000":
    options.add_argument(f"--{flag}")
options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost")
service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
times = []
with webdriver.Chrome(options=options, service=service) as browser:
    for _ in range(3):
        browser.get("about:blank")
        browser.get(Path(sys.argv[1]).resolve().as_uri())
        times.append(browser.execute_async_script(SHOWN))
print(min(times))

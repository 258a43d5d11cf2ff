import pytest

from quadc.cli import main
from tests.fly.pages import UNDRAWN, wait_until
from tests.support import chromium


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    assert main(["fly", "--out", str(folder)]) == 0
    return folder / "index.html"


@pytest.fixture(scope="module")
def browser():
    with chromium("--enable-unsafe-swiftshader", "--disable-gpu-compositing") as browser:
        yield browser


@pytest.fixture
def opened(browser, site):
    """Any error in the console, or any request, fails the test."""
    contexts, problems = [], []

    def open_page(script=UNDRAWN, path=site, until="window.race", beside=None, **options):
        """With `beside`, it is another tab of that page's browser."""
        options = {"viewport": {"width": 480, "height": 400}} | options
        contexts.append(beside.context if beside else browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on(
            "console", lambda message: message.type == "error" and problems.append(message.text)
        )
        page.on("pageerror", problems.append)
        page.on(
            "request", lambda request: request.url != path.as_uri() and problems.append(request.url)
        )
        page.add_init_script(script)
        page.goto(path.as_uri())
        wait_until(page, until)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []

from urllib.parse import urlencode

import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright

from support.browser import drawn, launch, watched_page
from support.commands import Commands, serving
from support.pipeline import Pipeline
from support.redis_server import RedisServer
from wordstorm.model.settings import settings_from
from wordstorm.query.explain import explain

# The cluster tests need a network namespace, so `make test-all` runs them apart.
collect_ignore = ["cluster"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def redis(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis"), "--appendonly", "yes") as server:
        yield server


@pytest.fixture
def start(redis, tmp_path):
    """Start a pipeline with some settings, on the test's folder."""
    started = []

    def start(server=redis, **options):
        started.append(Pipeline(server, tmp_path / f"texts{len(started) or ''}", **options))
        return started[-1]

    yield start
    for pipeline in started:
        pipeline.close()
        if pipeline.client is redis.client:
            keys = list(redis.client.scan_iter(f"wordstorm:{{{pipeline.name}*", count=10_000))
            redis.client.unlink("none", *keys)


@pytest.fixture
def pipeline(start):
    return start()


@pytest.fixture
def wordstorm(tmp_path):
    """The command, with a home and so a private Redis of its own."""
    commands = Commands(tmp_path / "home")
    yield commands
    commands.environment.pop("WORDSTORM_REDIS", None)
    if (commands.home / "redis").exists():
        commands("stop")


@pytest.fixture
def asking(wordstorm, redis):
    """Point the command at a pipeline's index."""

    def asking(pipeline):
        wordstorm.environment |= {"WORDSTORM_REDIS": redis.url, "WORDSTORM_INDEX": pipeline.name}
        return wordstorm

    return asking


@pytest.fixture(scope="session")
def server(redis, tmp_path_factory):
    """The address of a page for all the indexes in `redis`."""
    commands = Commands(tmp_path_factory.mktemp("server"), WORDSTORM_REDIS=redis.url)
    with serving(commands, "serve") as served:
        yield served.address


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as started:
        yield started


@pytest.fixture(
    scope="session", params=["chromium", pytest.param("firefox", marks=pytest.mark.slow)]
)
def browser(playwright, request):
    with launch(playwright, request.param) as launched:
        yield launched


@pytest.fixture
def page(browser):
    with watched_page(browser) as opened:
        yield opened


@pytest.fixture
def read(tmp_path):
    """Explain a file with this name and content."""

    def read(name, content, **settings):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return explain(tmp_path / name, settings_from(settings))

    return read


@pytest.fixture
def words(read):
    def words(*file, **settings):
        return " ".join(word for it in read(*file, **settings).documents for word in it.words)

    return words


@pytest.fixture
def visit(page, server):
    """Open a view of a pipeline's index, and wait until it is drawn."""

    def visit(pipeline, view="", **parameters):
        query = urlencode(parameters | {"index": pipeline.name}, doseq=True)
        page.goto(f"{server}/{view}?{query}")
        return drawn(page)

    return visit

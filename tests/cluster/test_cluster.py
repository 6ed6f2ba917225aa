"""Deploying to a real cluster. Run these with scripts/isolated."""

import json
import os
import re
import shutil
import site
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
import trustme
from playwright.sync_api import expect

from support import oracle
from support.browser import BROWSERS, launch, watched_page
from support.chaos import INDEX, PASSWORD, ClusterVictim, run_chaos
from support.cluster import NIMBUS
from support.commands import EXAMPLES, ROOT, serving
from support.documents import DOCUMENTS, WORDS
from wordstorm.runtime.private_redis import free_port
from wordstorm.runtime.project import write_jar

HELLO = EXAMPLES / "hello"


@pytest.fixture(scope="module")
def victim(tmp_path_factory):
    """A cluster whose two slots are taken by a running topology. The tests go in order."""
    with ClusterVictim(tmp_path_factory.mktemp("cluster")) as victim:
        yield victim


def test_counts_stay_exact_through_faults_on_two_supervisors(victim):
    workers = victim.processes("daemon.worker.Worker")
    assert len({worker.cwd().split("/workers/")[0] for worker in workers}) == 2
    faults = ["kill a count bolt", "kill Redis", "freeze a count bolt", "submit again"]
    report = run_chaos(victim, faults, seed=1)
    assert (len(report.recoveries), report.wrong) == (4, None)
    assert victim.wordstorm.json("status")["replays"] > 0


def test_documents_are_parsed_on_the_workers(victim):
    for path in ("libreoffice/hyphens.pdf", "pandoc/report.docx", "libreoffice/reviews.xlsx"):
        name = path.rpartition("/")[2]
        shutil.copy(DOCUMENTS / path, victim.folder / name)
        victim.wordstorm("wait", "--timeout", 120)
        found = victim.wordstorm.json("export", "totals", "--in", name)
        assert {it["word"]: it["count"] for it in found} == Counter(WORDS[path].split())
        (victim.folder / name).unlink()
    victim.wordstorm("wait", "--timeout", 120)


def test_the_page_follows_the_clusters_index_from_behind_a_tls_proxy(victim, playwright, tmp_path):
    certificate, port = tmp_path / "proxy.pem", free_port()
    trustme.CA().issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(certificate)
    listening = f"OPENSSL-LISTEN:{port},bind=127.0.0.1,fork,cert={certificate},verify=0"
    with serving(victim.wordstorm, "serve", "--token", "open+sesame") as served:
        proxy = subprocess.Popen(["socat", listening, served.address.replace("http://", "TCP:")])
        try:
            for number, name in enumerate(BROWSERS, 1):
                with launch(playwright, name) as browser, watched_page(browser) as page:
                    page.goto(f"https://127.0.0.1:{port}/word?word=zzproxied{name}")
                    page.get_by_label("Token").fill("open+sesame")
                    page.keyboard.press("Enter")
                    expect(page.locator(".figure")).to_have_text("0")
                    (victim.folder / "proxied.txt").write_text(f"{number} zzproxied{name} " * 3)
                    page.locator(".figure").get_by_role("link", name="3").click()
                    page.locator(".lines li").nth(1).click()
                    expect(page.locator(".steps")).to_contain_text("2 of 3")
                    expect(page.get_by_role("status")).to_have_text("Live")
        finally:
            proxy.terminate()
            (victim.folder / "proxied.txt").unlink(missing_ok=True)
    victim.wordstorm("wait", "--timeout", 120)


def test_the_password_reaches_no_log_and_no_file_of_storms(victim):
    assert "wordstorm.redis" in victim.cluster.logs()
    stored = [it for it in victim.cluster.home.glob("local-*/**/*") if it.is_file()]
    assert PASSWORD not in victim.cluster.logs()
    assert not any(PASSWORD.encode() in path.read_bytes() for path in stored)


def refusal(victim, *arguments):
    call = ["submit", *arguments, "--nimbus", NIMBUS, "--splitters", 1, "--counters", 1]
    return victim.wordstorm(*call, status=1).stderr.splitlines()[-1]


def test_submit_says_when_there_is_no_free_slot_and_kill_frees_them(victim):
    assert "no free slot" in refusal(victim, HELLO, "-i", "hello", "--timeout", 10)
    victim.wordstorm("kill", "--nimbus", NIMBUS)
    assert victim.cluster.client.ours() == []
    assert "is not running" in victim.wordstorm.refusal("kill", "--nimbus", NIMBUS)
    assert "Nimbus at" in victim.wordstorm.refusal("kill", "--nimbus", f"127.0.0.1:{free_port()}")


def test_submit_says_when_workers_cannot_see_the_folder(victim):
    assert "cannot see the folder" in refusal(victim, victim.home / "nowhere", "-i", "nowhere")


def test_submit_says_when_redis_refuses_the_workers(victim):
    victim.client.execute_command("ACL", "SETUSER", "mine", "on", ">only-here", "~*", "+@all")
    url = f"redis://mine:only-here@127.0.0.1:{victim.redis.port}"
    assert "on the workers, Redis at" in refusal(victim, HELLO, "-i", "hello", "--redis", url)


def test_submit_says_which_package_the_workers_lack(victim, tmp_path):
    for path in Path(site.getsitepackages()[0]).iterdir():
        if not path.name.startswith("numpy"):
            (tmp_path / path.name).symlink_to(path)
    victim.cluster.give_workers([tmp_path])
    try:
        assert "lack the Python package 'numpy'" in refusal(victim, HELLO, "-i", "hello")
    finally:
        victim.cluster.give_workers(site.getsitepackages())


def test_the_stock_route_from_a_project_that_init_wrote(victim, tmp_path):
    project = tmp_path / "project"
    victim.wordstorm("init", project)
    config = json.loads((project / "config.json").read_text())
    redis = f"redis://127.0.0.1:{victim.redis.port}/0"
    folder = shutil.copytree(HELLO, tmp_path / "Bücher")  # the workers are in the C locale
    config["envs"]["prod"]["options"] |= {"wordstorm.folder": str(folder), "wordstorm.redis": redis}
    (project / "config.json").write_text(json.dumps(config))

    def sparse(*arguments):
        command = [Path(sys.executable).with_name("sparse"), *arguments]
        return subprocess.check_output(
            command, cwd=project, env=os.environ | {"LEIN_ROOT": "1"}, text=True
        )

    write_jar(tmp_path / "topology.jar", with_package=True)
    with pytest.raises(subprocess.CalledProcessError):
        sparse(
            "submit", "-j", tmp_path / "topology.jar", "-o", f"wordstorm.redis={victim.redis.url}"
        )
    assert PASSWORD not in victim.cluster.logs()
    sparse("submit", "-j", tmp_path / "topology.jar")
    victim.wordstorm("wait", "-i", "Bücher", "--timeout", 180)
    assert oracle.stored_postings(victim.client, "Bücher") == oracle.postings_of(
        oracle.texts_in(HELLO)
    )
    assert re.search(r"\| word", sparse("list"))  # its table wraps the name
    sparse("kill", "--wait", "0")


def test_workers_can_run_from_a_virtualenv_that_is_not_on_their_path(victim, tmp_path):
    (runner := tmp_path / "wordcount/bin/streamparse_run").parent.mkdir(parents=True)
    shutil.move(victim.cluster.home / "bin/streamparse_run", runner)
    named = re.findall(r'`("\w*virtualenv\w*": .*?)`', (ROOT / "docs/cluster.md").read_text())
    environment = json.loads("{" + ",".join(named).replace("/opt", str(tmp_path)) + "}")
    config = {"envs": {"prod": environment | {"nimbus": NIMBUS}}}
    (victim.wordstorm.cwd / "config.json").write_text(json.dumps(config))
    try:
        victim.wordstorm("submit", HELLO, "-i", "own", "--env", "prod", "--splitters", 1)
        victim.wordstorm("wait", "-i", "own", "--timeout", 180)
        assert victim.wordstorm.json("count", "hello", "-i", "own")[0]["count"] == 7
        victim.wordstorm("kill", "-i", "own", "--env", "prod")
    finally:
        victim.cluster.give_workers(site.getsitepackages())


def test_submit_takes_its_settings_from_config_json(victim):
    options = {"wordstorm.folder": str(HELLO), "wordstorm.settings": {"words": "neither"}}
    config = {"envs": {"prod": {"nimbus": NIMBUS, "options": options}}}
    (victim.wordstorm.cwd / "config.json").write_text(json.dumps(config))
    assert "'neither' is not known" in victim.wordstorm.refusal("submit", "--env", "prod", status=2)


def test_the_fault_run_fails_without_the_replay_guard(victim):
    victim.take_out_the_guard()
    victim.submit()
    assert run_chaos(victim, ["freeze a count bolt"], seed=2).wrong
    assert victim.wordstorm.json("verify", "--repair", "-i", INDEX)["ok"]

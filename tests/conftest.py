import json
import os
import subprocess
import threading
from dataclasses import dataclass
from subprocess import PIPE

import pytest
from hypothesis import HealthCheck, settings

from convertkit.cli import main
from tests.support import outside

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _failing_if_skipped_under_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _failing_if_skipped_under_ci((yield))


def _failing_if_skipped_under_ci(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"CI allows no skips: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real files written by other tools."""
    if not (outside.SHARED / "data").is_dir():
        pytest.skip("needs the real files in ../shared/data")
    return outside.SHARED / "data"


@pytest.fixture(scope="session")
def judge(shared_data):
    """The independent renderer, as a module."""
    return outside.shared_tool("judge")


@pytest.fixture(scope="session")
def node_modules():
    if not outside.splat_transform_command():
        pytest.skip("needs Node and the peers: run `npm install` in tests/peers")
    return outside.NODE_MODULES


@pytest.fixture(scope="session")
def splat_transform(node_modules):
    """Runs splat-transform with the given arguments and absolute paths, and fails if it fails."""
    command, hosts = ["node", node_modules.with_name("splat-transform-host.mjs")], []

    def stop():
        with hosts.pop() as host:
            host.kill()

    def run(*arguments):
        if not hosts:
            hosts.append(subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True))
        flags = outside.splat_transform_command()[1:]
        print(json.dumps([*flags, *map(str, arguments)]), file=hosts[0].stdin, flush=True)
        watchdog = threading.Timer(300, hosts[0].kill)
        watchdog.start()
        try:
            answer = hosts[0].stdout.readline()
        finally:
            watchdog.cancel()
        status, printed = json.loads(answer) if answer else (1, "it crashed or hung")
        if status:
            stop()  # What a failure left behind must not reach the next test.
        assert status == 0, printed

    yield run
    if hosts:
        stop()


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Runs the command in this process."""

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return run

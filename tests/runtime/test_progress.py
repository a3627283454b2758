import sys

import pytest

from convertkit.runtime.progress import explain_delay, watched_by


@pytest.mark.parametrize("terminal", [True, False])
def test_a_script_logs_a_delay_once_and_only_at_a_terminal(terminal, monkeypatch, caplog):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setattr("multiprocessing.parent_process", lambda: None)
    explain_delay(f"a wait ({terminal})")
    explain_delay(f"a wait ({terminal})")
    assert caplog.messages == ["convertkit: a wait (True)"] * terminal


def test_a_watcher_is_told_in_place_of_the_log(monkeypatch, caplog):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    calls = []
    with watched_by(lambda *call: calls.append(call)):
        explain_delay("a watched wait")
    assert (calls, caplog.messages) == ([("a watched wait", 0, 0)], [])

import threading
import time

import pytest

from convertkit.runtime import map_blocks, thread_count, thread_map
from convertkit.runtime.parallel import using_threads


def test_thread_map_is_ordered_and_bounded():
    started = []
    with using_threads(3):
        results = thread_map(lambda i: started.append(i) or (i, thread_count()), range(100))
        assert next(results) == (0, 1)
        assert len(started) <= 7
        assert list(results) == [(i, 1) for i in range(1, 100)]


def test_nested_loops_use_the_cores_that_the_outer_one_leaves_idle():
    all_four = threading.Barrier(4, timeout=20)

    def outer(_):
        return sorted(thread_map(lambda i: (all_four.wait(), i)[1], range(2)))

    with using_threads(4):
        assert list(thread_map(outer, range(2))) == [[0, 1], [0, 1]]


def test_nested_loops_never_work_on_more_threads_than_were_asked_for():
    working, most = set(), []

    def leaf(number):
        working.add(threading.get_ident())
        most.append(len(working))
        time.sleep(0.0002)
        working.discard(threading.get_ident())
        return number

    def nested(depth):
        inner = (lambda _: nested(depth - 1)) if depth else leaf
        return sum(thread_map(inner, range(2 if depth == 2 else 9)))

    with using_threads(3):
        assert nested(2) == 2 * 9 * sum(range(9))
    assert max(most) <= 3


def test_the_first_error_in_order_is_raised_and_no_worker_is_left():
    before, started = threading.active_count(), []

    def work(number):
        started.append(number)
        time.sleep(0.02 if number == 2 else 0)
        if number >= 2:
            raise ValueError(number)

    with using_threads(4), pytest.raises(ValueError, match=r"^2$"):
        list(thread_map(work, range(1000)))
    assert threading.active_count() <= before
    assert len(started) < 20


def test_a_loop_that_is_left_early_stops_its_workers():
    before = threading.active_count()
    with using_threads(3):
        results = thread_map(abs, range(1000))
        next(results)
        results.close()
    assert threading.active_count() <= before


@pytest.mark.parametrize("label", [None, "working"])
def test_blocks_come_back_in_order_whichever_fails_or_is_slow(label):
    def work(rows):
        time.sleep(0.002 * (rows.start % 17 == 3))
        if rows.start == failing:
            raise ValueError(failing)
        return rows.start

    with using_threads(3):
        for failing in (0, 3, 58, 59):
            with pytest.raises(ValueError, match=f"^{failing}$"):
                map_blocks(work, 60, label, size=1)
        failing = None
        assert map_blocks(work, 60, label, size=1) == list(range(60))

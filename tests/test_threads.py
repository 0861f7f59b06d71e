"""Threads leave nothing behind, wherever Ctrl-C strikes, and keep to the caller's limits."""

import itertools
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import noisy_classes
from numpy.testing import assert_allclose
from threadpoolctl import ThreadpoolController, threadpool_limits

import linlearn as ll
from linlearn.core import blocks, threads


@pytest.fixture
def blas():
    ll.LinearRegression().fit([[0], [1]], [0, 1])  # loads SciPy's BLAS too
    with threadpool_limits(2):
        yield ThreadpoolController().select(user_api="blas")


def total():
    return blocks.sum_over(range(6), lambda k: (k,), heavy=True)[0]


def test_an_interrupt_at_any_line_leaves_blas_and_the_next_call_whole(blas):
    before, files = blas.info(), (threads.__file__, blocks.__file__)
    for target in itertools.count():
        lines = itertools.count()

        def strike(frame, event, argument, lines=lines, target=target):
            if frame.f_code.co_filename in files and event == "line" and next(lines) == target:
                raise KeyboardInterrupt
            return strike

        sys.settrace(strike)
        try:
            total()
            break
        except KeyboardInterrupt:
            pass
        finally:
            sys.settrace(None)
        assert (blas.info(), total()) == (before, 15)
    assert target > 30


def test_fits_in_several_threads_leave_blas_as_it_was():
    """Outside any `threadpool_limits`, which would keep other threads from setting a limit."""
    X, y = noisy_classes(30_000, 40, 3)
    ll.LinearRegression().fit(X, y)  # loads SciPy's BLAS too
    blas = ThreadpoolController().select(user_api="blas")
    before, expected = blas.info(), np.linalg.lstsq(np.c_[np.ones(len(X)), X], y)[0]
    with ThreadPoolExecutor(4) as pool:
        for model in pool.map(lambda _: ll.LinearRegression().fit(X, y), range(40)):
            assert_allclose(model.scorer_.weights[0], expected)
    assert blas.info() == before


def test_tasks_share_the_cores_and_a_helpers_error_reaches_the_caller():
    both, caller = threading.Barrier(2, timeout=30), threading.get_ident()

    def work(task):
        both.wait()
        if threading.get_ident() != caller:
            raise ValueError("from the helper")

    with pytest.raises(ValueError, match="from the helper"):
        threads.in_threads([0, 1], work, [].append, cores=2)


def test_with_no_blas_in_sight_every_core_is_used(monkeypatch):
    monkeypatch.setattr(threads, "_blas_libraries", list)
    monkeypatch.setattr(os, "cpu_count", lambda: 8)
    monkeypatch.delenv("VECLIB_MAXIMUM_THREADS", raising=False)
    assert threads.core_count() == 8
    monkeypatch.setenv("VECLIB_MAXIMUM_THREADS", "3")
    assert threads.core_count() == 3


@pytest.mark.slow
def test_a_limit_around_the_first_fit_holds():
    code = (
        "import _thread, numpy as np, threadpoolctl, linlearn as ll\n"
        "started, start = [], _thread.start_new_thread\n"
        "_thread.start_new_thread = lambda *task: started.append(start(*task))\n"
        "X = np.random.rand(50_000, 40)\n"
        "for limit in 1, 2:\n"
        "    with threadpoolctl.threadpool_limits(limit): ll.LinearRegression().fit(X, X[:, 0])\n"
        "    print(bool(started))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [
        "False",
        "True",
    ]


@pytest.mark.slow
def test_after_a_fit_another_thread_can_still_set_a_limit():
    code = (
        "import threading, threadpoolctl, linlearn as ll\n"
        "ll.LinearRegression().fit([[0], [1], [2]], [0, 1, 3])\n"
        "def limited():\n"
        "    with threadpoolctl.threadpool_limits(1):\n"
        "        print(max(each['num_threads'] for each in threadpoolctl.threadpool_info()))\n"
        "(thread := threading.Thread(target=limited)).start(); thread.join()"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1\n"

import os

from tinkertrace.workers import start_workers, wait_for


def test_a_block_inside_another_uses_its_processes_and_leaves_them_running():
    with start_workers(1) as outer:
        with start_workers(1) as inner:
            process = inner.submit(os.getpid).result()
        assert outer.submit(os.getpid).result() == process != os.getpid()
    with start_workers(1) as later:
        assert later.submit(os.getpid).result() != process


def test_a_chore_is_done_once_and_only_if_there_is_work_to_wait_for():
    done = []
    with start_workers(1) as pool:
        pool.meanwhile(lambda: done.append("chore"))
        wait_for([])
        assert not done
        for _ in range(2):
            wait_for([pool.submit(abs, -1)])
    assert done == ["chore"]


def test_inside_a_block_without_workers_none_is_started():
    with start_workers(0), start_workers(None) as inner:
        assert inner.submit(os.getpid).result() == os.getpid()

import gc
from contextlib import ExitStack

from threadpoolctl import threadpool_info

from polar_stream import Monitor, Settings
from polar_stream.demo.feed import demo_posts
from polar_stream.system.runtime import rare_collections


def process_settings():
    return gc.get_threshold(), [library["num_threads"] for library in threadpool_info()]


def test_a_program_gets_its_settings_back_after_watching():
    with Monitor(Settings(profile="fast")) as monitor:
        before, during = process_settings(), []
        monitor.watch(demo_posts()[:50], on_batch=lambda _: during.append(process_settings()))
        assert during[0] != before == process_settings()


def test_users_may_leave_in_any_order():
    before = gc.get_threshold()
    with ExitStack() as second:
        with rare_collections:
            second.enter_context(rare_collections)
        assert gc.get_threshold() != before
    assert gc.get_threshold() == before

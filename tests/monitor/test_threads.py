import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from telluria.models.errors import InputError
from telluria.monitor.jobs.threads import VARIABLE, one_thread
from telluria.monitor.library.arguments import public


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_overlapping_calls_use_one_thread_and_restore_the_users_setting(monkeypatch):
    monkeypatch.delenv(VARIABLE, raising=False)
    assert public(blas_threads)() == {1}
    with threadpool_limits(2):
        first, second = one_thread(), one_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert blas_threads() == {1}
        second.__exit__(None, None, None)
        assert blas_threads() == {2}
        monkeypatch.setenv(VARIABLE, "2")
        assert public(blas_threads)() == {2}


@pytest.mark.parametrize("arguments", [{"seed": -1}, {"seed": 1.5}, {"magnitude": float("nan")}])
def test_a_public_function_refuses_a_bad_number_by_name_or_by_position(arguments):
    function = public(lambda magnitude=5.0, seed=0: None)
    with pytest.raises(InputError, match=next(iter(arguments))):
        function(**arguments)
    with pytest.raises(InputError, match=next(iter(arguments))):
        function(*({"magnitude": 5.0} | arguments).values())


def test_a_seed_may_be_none_where_that_is_its_default():
    assert public(lambda *files, seed=None: len(files))("a.csv", "b.csv", seed=None) == 2

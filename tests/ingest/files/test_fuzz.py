import numpy as np
import pytest
from numba.extending import is_jitted

from telluria.ingest.recordings import grf, seed_records
from validation.fuzz_readers import catalog_samples, fuzz, waveform_samples


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("kind", [*waveform_samples(), *catalog_samples()])
def test_a_damaged_file_is_read_or_refused(tmp_path, kind):
    outcomes = fuzz(kind, 100, tmp_path)
    assert outcomes["read"] and outcomes["refused"]


def test_the_compiled_readers_check_their_bounds():
    """Without the checks, the fuzzing above could not see a stray read."""
    modules = grf, seed_records
    kernels = [kernel for module in modules for kernel in vars(module).values() if is_jitted(kernel)]
    own = [kernel for kernel in kernels if kernel.__module__ in {module.__name__ for module in modules}]
    assert len(own) > 10 and all(kernel.targetoptions["boundscheck"] for kernel in own)
    with pytest.raises(IndexError):
        grf._number(np.zeros(3, np.uint8), 0, 4)

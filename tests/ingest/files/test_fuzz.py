import pytest

from validation.fuzz_readers import catalog_samples, fuzz, waveform_samples


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("kind", [*waveform_samples(), *catalog_samples()])
def test_a_damaged_file_is_read_or_refused(tmp_path, kind):
    outcomes = fuzz(kind, 100, tmp_path)
    assert outcomes["read"] and outcomes["refused"]

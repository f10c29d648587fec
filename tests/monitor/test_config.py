import re
from pathlib import Path

import pytest
from pydantic import SecretStr

from telluria.models.errors import InputError
from telluria.monitor.config.file import load_config, parse_config
from telluria.monitor.config.regions import preset
from telluria.monitor.config.section import reveal
from telluria.monitor.config.template import config_template

REGION = '[region]\npreset = "taiwan"\n'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "region: Field required"),
        ('[region]\npreset = "mars"', "no region is called 'mars'"),
        ("[region]\nbox = [30, 20, 0, 1]", "S < N"),
        ("[region]\nbox = [-80, 80, -180, 180]", "the limit is"),
        (REGION + "[monitor]\ngrace = 60", "monitor.grace: '60' is not a duration"),
        (REGION + "[monitor]\ngrase = '1s'", "monitor.grase: there is no such setting"),
        (REGION + "[stations.A]\nazimuths = [10, 190]", "5 degrees apart"),
        (REGION + "[stations.A]\nlatitude = 10", "both latitude and longitude"),
        (REGION + "oops\n", "line 3"),
    ],
)
def test_a_mistake_is_named(text, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        parse_config(text, Path())


def test_a_config_saved_on_windows_reads_the_same(tmp_path):
    text = config_template(preset("taiwan"), with_box=False)
    (tmp_path / "telluria.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_config(tmp_path) == parse_config(text, tmp_path.resolve())


def test_times_may_be_text_or_toml_dates():
    config = parse_config(
        REGION + '[stations.A]\nmaintenance = [[1970-01-02, "1970-01-03T08:00+08:00"]]', Path()
    )
    assert config.stations["A"].maintenance == ((86_400_000_000, 172_800_000_000),)


def test_secrets_come_from_the_environment(monkeypatch):
    monkeypatch.setenv("TELLURIA_TEST", "pa$$word")
    assert reveal(SecretStr("user:${TELLURIA_TEST}")) == "user:pa$$word"
    with pytest.raises(InputError, match="TELLURIA_UNSET"):
        reveal(SecretStr("${TELLURIA_UNSET}"))

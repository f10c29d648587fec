"""`telluria init`."""

from telluria.models.errors import InputError
from telluria.monitor.cli.options import BoxText, Directory, RegionName, new_app

app = new_app()


@app.command()
def init(directory: Directory, region: RegionName = None, box: BoxText = None) -> None:
    """Write DIR/telluria.toml, with every setting explained."""
    from telluria.ingest.notes import note
    from telluria.monitor.config.file import parse_config
    from telluria.monitor.config.folder import CONFIG_FILE
    from telluria.monitor.config.template import config_template
    from telluria.monitor.library.arguments import as_region

    text = config_template(as_region(region, box), with_box=box is not None)
    parse_config(text, directory)
    path = directory / CONFIG_FILE
    if path.exists():
        raise InputError(f"{path} exists already, and is left as it is")
    directory.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    note(f"Wrote {path}. Fill in your stations, then try `telluria check` and `telluria run`.")

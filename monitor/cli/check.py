"""`telluria check`."""

from collections.abc import Callable, Iterable

from telluria.models.errors import InputError
from telluria.monitor.cli.options import Directory, Json, new_app

app = new_app()


@app.command()
def check(directory: Directory, as_json: Json = False) -> None:
    """Try the config, every source, sink and recipient, and say what fails. Nothing is stored."""
    from concurrent.futures import ThreadPoolExecutor
    from dataclasses import asdict

    from telluria.monitor.app import CHECKS
    from telluria.monitor.checks import Check
    from telluria.monitor.config.file import Config, load_config
    from telluria.monitor.config.folder import CONFIG_FILE
    from telluria.monitor.reports.output import print_json

    config = load_config(directory)

    def tried(check: Callable[[Config], Iterable[Check]]) -> list[Check]:
        found: list[Check] = []
        try:
            found.extend(check(config))
        except InputError as error:
            found.append(Check("Config", False, str(error)))
        return found

    checks = [Check("Config", True, f"{directory / CONFIG_FILE} is valid")]
    with ThreadPoolExecutor() as pool:
        checks += [check for found in pool.map(tried, CHECKS) for check in found]
    failed = [check.subject for check in checks if not check.ok]
    if as_json:
        print_json({"ok": not failed, "checks": [asdict(check) for check in checks]})
    else:
        width = max(len(check.subject) for check in checks)
        for check in checks:
            print(f"{'ok' if check.ok else 'FAILS':<7}{check.subject:<{width + 2}}{check.text}")
    if failed:
        raise InputError(f"{len(failed)} of {len(checks)} checks failed: {', '.join(failed)}")

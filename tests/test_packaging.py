"""The other tests run from the clone, where a folder that a wheel would lack is still found."""

from configparser import ConfigParser

from tests.commands import ROOT


def test_every_package_is_listed_for_the_wheel():
    settings = ConfigParser()
    settings.read(ROOT / "setup.cfg")
    linked = {f"mrclassify.{name}" for name in ("jobs", "mappers", "reducers")}
    found = {".".join(module.parent.relative_to(ROOT).parts) for module in (ROOT / "mrclassify").rglob("*.py")}

    assert set(settings["options"]["packages"].split()) == found | linked

import tomllib
from fnmatch import fnmatch
from pathlib import Path

from knockbench.errors import install_command

ROOT = Path(__file__).parents[1]
SETUP = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]


def test_the_list_of_packages_matches_the_folders():
    found = {
        ".".join([name, *module.parent.relative_to(ROOT / folder).parts])
        for name, folder in SETUP["package-dir"].items()
        for module in (ROOT / folder).rglob("*.py")
    }
    assert found == set(SETUP["packages"])


def test_every_other_file_of_the_package_is_installed_with_it():
    patterns = [f"*/{pattern.removeprefix('**/')}" for pattern in SETUP["package-data"]["*"]]
    for folder in SETUP["package-dir"].values():
        for path in (ROOT / folder).rglob("[!.]*"):
            if path.is_file() and path.suffix != ".py" and "__pycache__" not in path.parts:
                assert any(fnmatch(path.as_posix(), pattern) for pattern in patterns), path


def test_the_command_for_an_extra_names_its_packages():
    assert install_command("deep") == "pip install 'jax>=0.5' 'optax>=0.2.4'"

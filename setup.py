"""Build the package from settings.ini, where its metadata and requirements are stated once."""

from configparser import ConfigParser
from pathlib import Path

from setuptools import find_packages, setup

config = ConfigParser(default_section="no defaults")
config.read(Path(__file__).with_name("settings.ini"), encoding="utf-8")
settings = config["DEFAULT"]

setup(
    version=settings["version"],
    description=settings["description"],
    python_requires=settings["python_requires"],
    install_requires=settings["requirements"].split(),
    extras_require={name: value.split() for name, value in config["extras"].items()},
    packages=find_packages(include=["tokcounts*"], exclude=["tokcounts._testing*"]),
    package_data={"": ["py.typed", "*.csv", "*.css", "*.js", "*.mplstyle", "templates/*"]},
)

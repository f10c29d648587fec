"""The program's version, which every issued record names."""

from importlib.metadata import version

VERSION = version("telluria")

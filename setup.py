"""With programs in stan/compiled, a wheel is for one platform. The metadata is in setup.cfg."""

from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel


class BinaryDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


class AnyPythonWheel(bdist_wheel):
    """The programs do not link to Python, so one wheel serves every version."""

    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


if Path("stan/compiled").is_dir():
    setup(distclass=BinaryDistribution, cmdclass={"bdist_wheel": AnyPythonWheel})
else:
    setup()

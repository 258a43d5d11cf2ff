"""Libraries that come only with an extra."""

import importlib
import shlex
import shutil
import sys
from importlib.machinery import PathFinder
from types import ModuleType

from quadc.support.errors import InputError


def how_to_install(package: str, extra: str) -> str:
    """The rest of a sentence about a missing package, ending in the command that installs it."""
    return f"needs {package}, from the {extra} extra. Install it with: {_install_command(package)}"


def _install_command(package: str) -> str:
    """It names the package, since on an index the name quadc could be anyone's, and this Python,
    since the `pip` on the path may be another's."""
    python = shlex.quote(sys.executable)
    if PathFinder.find_spec("pip"):  # importlib.util's would set off a hook of setuptools
        return f"{python} -m pip install {package}"
    if shutil.which("uv"):
        return f"uv pip install --python {python} {package}"
    return f"{python} -m ensurepip && {python} -m pip install {package}"


def import_extra(module: str, extra: str, purpose: str, published_as: str = "") -> ModuleType:
    """The module, or an error that gives the command which installs it."""
    package = module.partition(".")[0]
    try:
        return importlib.import_module(module)
    except ImportError as error:
        if (error.name or "").partition(".")[0] == package:
            advice = how_to_install(published_as or package, extra)
            raise InputError(f"{purpose} {advice}") from error
        raise InputError(f"{purpose} needs {package}, which failed to load: {error}") from error

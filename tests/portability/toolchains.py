"""Compilers for other targets, and the means of running what they make."""

import platform
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from quadc.firmware.building import qemu_command
from quadc.firmware.targets import TARGETS
from tests.support import ROOT, require_system_packages, run

FUSED = re.compile(r"\t(v?fn?m(add|sub)|fml[as]|vfn?m[as])")
RUN_MODULE = """async (hex) => {
  const bytes = hex.match(/../g).map((pair) => parseInt(pair, 16));
  let text = "";
  const host = { send: (letter) => (text += String.fromCharCode(letter)) };
  (await WebAssembly.instantiate(new Uint8Array(bytes), { host })).instance.exports.fly();
  return text;
}"""


@dataclass(frozen=True)
class Hosted:
    """A target with an operating system. `fusing` enables its fused multiply-add."""

    compiler: tuple[str, ...]
    machine: str = platform.machine()
    packages: tuple[str, ...] = ()
    fusing: tuple[str, ...] = ("-march=native",)
    linking: tuple[str, ...] = ()
    emulator: tuple[str, ...] = ()
    objdump: str = "objdump"

    def output(self, folder, *arguments):
        """Build a program from these sources and flags, and return what it prints."""
        run(*self.compiler, *arguments, *self.linking, "-lm", "-o", "program", cwd=folder)
        return run(*self.emulator, folder / "program", timeout=300)


@dataclass(frozen=True)
class CortexM:
    name: str
    packages = ("arm", "qemu")
    fusing = ()

    def output(self, folder, *arguments):
        target, firmware = TARGETS[self.name], ROOT / "firmware"
        board = firmware / "boards" / target.board
        run(
            *("arm-none-eabi-gcc", *target.cpu_flags, *arguments, "-I", firmware),
            *(*firmware.glob("runtime/*.c"), board.with_suffix(".c"), "-Wl,--gc-sections", "-lm"),
            *(
                "-nostartfiles",
                "--specs=nano.specs",
                "-L",
                firmware,
                "-T",
                board.with_suffix(".ld"),
            ),
            *("-o", "image.elf"),
            cwd=folder,
        )
        return run(*qemu_command(target, folder / "image.elf"), "-no-reboot", input="", timeout=300)


@dataclass(frozen=True)
class WebAssembly:
    """`page` is a browser's, and `cache` is a folder for Zig."""

    page: Any
    cache: Path

    def output(self, folder, *arguments):
        caches = [f"ZIG_{kind}_CACHE_DIR={self.cache}" for kind in ("LOCAL", "GLOBAL")]
        run(
            *("env", *caches, sys.executable, "-m", "ziglang", "cc", *arguments),
            *("--target=wasm32-freestanding", "-mbulk-memory", "-fno-math-errno", "-nostdlib"),
            *("-Wl,--no-entry", "-s", "-o", "fly.wasm"),
            cwd=folder,
        )
        return self.page.evaluate(RUN_MODULE, (folder / "fly.wasm").read_bytes().hex())


def aarch64(*compiler, packages=()):
    emulated = {"linking": ("-static",), "emulator": ("qemu-aarch64",)}
    tools = {"objdump": "aarch64-linux-gnu-objdump", "fusing": (), **emulated}
    return Hosted(compiler, "aarch64", ("aarch64", *packages), **tools)


TOOLCHAINS = {
    "gcc": Hosted(("gcc",), packages=("gcc",)),
    "clang": Hosted(("clang",), packages=("clang",)),
    "aarch64-gcc": aarch64("aarch64-linux-gnu-gcc"),
    "aarch64-clang": aarch64("clang", "--target=aarch64-linux-gnu", packages=("clang",)),
    "cortex-m4": CortexM("cortex-m4"),
    "cortex-m7": CortexM("cortex-m7"),
}


def toolchain_named(name):
    require_system_packages(*TOOLCHAINS[name].packages)
    return TOOLCHAINS[name]


def with_fusing(source):
    """C without the pragmas that forbid a fused multiply-add."""
    allowed = source.replace("fp-contract=off", "fp-contract=fast")
    allowed = allowed.replace("fp contract(off)", "fp contract(fast)")
    assert allowed != source
    return allowed


def require_fusing(toolchain):
    if toolchain.fusing:
        macros = run(*toolchain.compiler, *toolchain.fusing, "-dM", "-E", "-x", "c", "-", input="")
        if "__FMA__" not in macros and "__ARM_FEATURE_FMA" not in macros:
            pytest.skip("this processor cannot fuse")


def mostly_slow(cases, quick):
    """Parameters for every case, of which `make test` runs only the quick ones."""
    cases = list(cases)
    assert set(quick) <= set(cases)
    return [pytest.param(*case, marks=() if case in quick else pytest.mark.slow) for case in cases]

"""Installs a pack's requirements in an environment of its own, which also sees the packages of this one."""

import site
import subprocess
import sys
import venv
from pathlib import Path


def _arguments(pack: Path) -> list[str]:
    listed = ["--requirement", "requirements.txt"] if (pack / "requirements.txt").exists() else []
    if not (pack / "pyproject.toml").exists():
        return listed
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        # pytest needs it there.
        import tomli as tomllib

    project = tomllib.loads((pack / "pyproject.toml").read_text(encoding="utf-8-sig")).get("project", {})
    return [*listed, *project.get("dependencies", [])]


def install(pack: Path, environment: Path) -> int:
    """With no requirements, no environment is made."""
    if not (arguments := _arguments(pack)):
        return 0
    venv.create(environment, symlinks=True)
    ours = [*site.getsitepackages(), *([site.getusersitepackages()] if site.ENABLE_USER_SITE else [])]
    (packages,) = environment.glob("lib/*/site-packages")
    (packages / "rig.pth").write_text(
        "".join(f"import site; site.addsitedir({folder!a})\n" for folder in ours)
    )
    pip = [str(environment / "bin/python"), "-m", "pip", "install"]
    return subprocess.call(
        [*pip, "--quiet", "--no-input", "--disable-pip-version-check", *arguments], cwd=pack
    )


if __name__ == "__main__":
    sys.exit(install(*map(Path, sys.argv[1:])))

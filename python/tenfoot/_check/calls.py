"""Names of the API that do not exist, and calls that do not fit."""

from __future__ import annotations

import ast
from types import ModuleType

import tenfoot

from .findings import Report, suggestion
from .module import OUR_NAMES, Module

_NOT_YET = {
    "FIRST_FRAME_TIME",
    "UVQ",
    "UVQResult",
    "play_audio_file",
    "prometheus",
    "save_video_high_quality",
    "stop_job",
}


def check_names(module: Module, report: Report) -> None:
    for node in module.nodes:
        paths: list[tuple[str, ...] | None] = []
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
            paths = [module.our_path(node)]
        elif isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            dotted = [(prefix + alias.name).split(".") for alias in node.names if alias.name != "*"]
            paths = [tuple(parts[1:]) for parts in dotted if parts[0] in OUR_NAMES]
        for path in filter(None, paths):
            if problem := _problem(path):
                report.error("api", module.path, getattr(node, "lineno", None), problem)


def _problem(path: tuple[str, ...]) -> str | None:
    if path[0] in _NOT_YET:
        return f"{path[0]} is a part of stb-tester's paid edition that Tenfoot does not have"
    found: object = tenfoot
    for depth, name in enumerate(path):
        if not hasattr(found, name):
            known = getattr(found, "__all__", dir(found)) if isinstance(found, ModuleType) else dir(found)
            return f"there is no {'.'.join(('stbt', *path[: depth + 1]))}{suggestion(name, known)}"
        found = getattr(found, name)
        if found is None:
            break
    return None


def check_calls(module: Module, report: Report) -> None:
    for call, name, signature in module.calls:
        keywords = [keyword.arg for keyword in call.keywords]
        unpacked = None in keywords or any(isinstance(argument, ast.Starred) for argument in call.args)
        try:
            bind = signature.bind_partial if unpacked else signature.bind
            bind(*([] if unpacked else call.args), **dict.fromkeys(filter(None, keywords)))
        except TypeError as error:
            unknown = next((key for key in keywords if key and key not in signature.parameters), None)
            problem = (
                f"there is no argument {unknown!r}{suggestion(unknown, signature.parameters)}"
                if unknown
                else error
            )
            report.error("api", module.path, call.lineno, f"{name}: {problem}")

    for _, node, languages in module.arguments("lang"):
        report.languages(module.path, node.lineno, str(languages))
    for name, node, value in module.arguments("confirm_threshold"):
        if isinstance(value, float) and value < 0.5:
            message = f"{name}: confirm_threshold={value} is loose; before version 30 it meant {1 - value:g}"
            report.warning("api", module.path, node.lineno, message)

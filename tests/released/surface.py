# SPDX-License-Identifier: LGPL-2.1-or-later
"""Lists what programs can rely on in a build, one fact a line, so that an addition only adds lines.

surface.py BUILD_FOLDER ELEMENTS_PROGRAM
"""

import ast
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

GIR = "{http://www.gtk.org/introspection/core/1.0}"


def output_of(*command: object) -> str:
    return subprocess.run(
        [str(word) for word in command], stdout=subprocess.PIPE, text=True, check=True, timeout=300
    ).stdout


class Build:
    """A finished build tree. Meson says where its files are, so they may move."""

    def __init__(self, folder: Path) -> None:
        info = folder / "meson-info"
        plan = json.loads((info / "intro-install_plan.json").read_text())
        self.installed = {
            entry["destination"]: Path(path)
            for group in plan.values()
            for path, entry in group.items()
        }
        directories = json.loads((info / "meson-info.json").read_text())["directories"]
        self.source = Path(directories["source"])
        self.command = self.installed["{bindir}/cudapipe"]
        (self.library,) = self.find(r"/libcudapipe-1\.0\.so")

    def find(self, pattern: str) -> list[Path]:
        return [path for name, path in self.installed.items() if re.search(pattern, name)]


def list_library(build: Build) -> Iterator[str]:
    for soname in re.findall(r"SONAME\s+(\S+)", output_of("objdump", "-p", build.library)):
        yield f"library is {soname}"
    for name in re.findall(
        r" (cudapipe_\w+)", output_of("nm", "-D", "--defined-only", build.library)
    ):
        yield f"library exports {name}"
    for name in re.findall(
        rb"\0((?:CUDAPIPE|GST_CUDA)_[A-Z_]+[A-Z])(?=\0)", build.library.read_bytes()
    ):
        yield f"library reads {name.decode()}"


def list_plugin(build: Build, elements: str) -> Iterator[str]:
    effects = []
    for line in output_of(build.command, "effects").splitlines():
        if match := re.match(r"(\w+): ", line):
            effects.append(match[1])
        elif line.startswith("  result "):
            yield f"effect {effects[-1]} has the {line.strip()}"
    yield from output_of(elements, "list", *effects).splitlines()


def _list_declarations(text: str) -> Iterator[str]:
    text = re.sub(r"/\*.*?\*/|//[^\n]*|\\\n|G_(BEGIN|END)_DECLS", " ", text, flags=re.S)
    whole_lines = r"^(?:#.*|(?:CUDAPIPE_API\s+)?G_(?:DECLARE|DEFINE)_\w+ \([^)]*\))"
    yield from (line for line in re.findall(whole_lines, text, re.M) if "#pragma" not in line)
    text = re.sub(whole_lines, "", text, flags=re.M)
    for declaration in re.findall(r"(?:[^;{]|\{[^}]*\})+;", text):
        if enum := re.search(r"enum\s*\{(.*)\}\s*(\w+)", declaration, re.S):
            for place, member in enumerate(enum[1].rstrip(", \n").split(",")):
                yield f"{enum[2]}[{place}] is {member}"
        else:
            # A parameter's name is no part of the interface.
            yield re.sub(r"(?:(?<=\w) |(?<=\w )(\*+))\w+(?=[,)])", r"\1", declaration)


def list_headers(build: Build) -> Iterator[str]:
    """The C declarations. The stored kernels hold the device header to its own."""
    for destination, path in build.installed.items():
        if not destination.startswith("{includedir}"):
            continue
        for header in sorted(path.rglob("*.*h")) if path.is_dir() else [path]:
            place = Path(destination.removeprefix("{includedir}/"), header.relative_to(path))
            yield f"header {place} is installed"
            if header.suffix == ".h" and "emulator" not in header.name:
                for declaration in _list_declarations(header.read_text()):
                    if not declaration.startswith("#include") or header.name == "cudapipe.h":
                        yield "header has " + " ".join(declaration.split()).replace("( ", "(")


def list_typelib(build: Build) -> Iterator[str]:
    """What bindings see of each function, which its annotations decide."""
    for path in build.find(r"\.gir$"):
        for owner in ElementTree.parse(path).iter():
            for function in owner:
                if function.tag not in (GIR + "function", GIR + "method", GIR + "constructor"):
                    continue
                if function.get("introspectable") == "0":
                    continue
                keys = ("direction", "transfer-ownership", "nullable", "scope")
                values = [
                    " ".join(filter(None, [kind.get("name"), *map(value.get, keys)]))
                    for value in function.iter()
                    if value.tag in (GIR + "return-value", GIR + "parameter")
                    for kind in value.findall(GIR + "type")
                ]
                yield f"typelib {owner.get('name')}.{function.get('name')}: {', '.join(values)}"


def _list_function(name: str, function: ast.FunctionDef) -> Iterator[str]:
    if any("property" in ast.unparse(decorator) for decorator in function.decorator_list):
        yield f"{name} is an attribute"
        return
    arguments = function.args
    positional = arguments.posonlyargs + arguments.args
    defaults = [None] * (len(positional) - len(arguments.defaults)) + arguments.defaults
    required = []
    for argument, default in zip(
        positional + arguments.kwonlyargs, defaults + arguments.kw_defaults, strict=True
    ):
        if argument.arg == "self":
            continue
        if argument in positional:
            yield f"{name} takes {argument.arg} in place {positional.index(argument)}"
        if default:
            yield f"{name} takes {argument.arg}={ast.unparse(default)}"
        else:
            required.append(argument.arg)
    yield f"{name} requires ({', '.join(required)})"


def _is_public(name: str) -> bool:
    return not name.startswith("_") or name.endswith("__")


def _list_class(name: str, body: ast.ClassDef, definitions: dict[str, ast.stmt]) -> Iterator[str]:
    for base in map(ast.unparse, body.bases):
        yield f"{name} is a {base}"
        if isinstance(inherited := definitions.get(base), ast.ClassDef):
            yield from _list_class(name, inherited, definitions)
    for member in body.body:
        if isinstance(member, ast.FunctionDef) and _is_public(member.name):
            yield from _list_function(f"{name}.{member.name}", member)
    fields = [member.target for member in body.body if isinstance(member, ast.AnnAssign)]
    for place, field in enumerate(fields):
        yield f"{name}.{ast.unparse(field)} is field {place}"
    for node in ast.walk(body):
        match node:
            case ast.Attribute(ast.Name("self"), attribute, ast.Store()) if _is_public(attribute):
                yield f"{name}.{attribute} is an attribute"


def list_python(build: Build) -> Iterator[str]:
    """Read from the source, so that it needs no PyGObject for this build's GStreamer."""
    package = build.source / "python/cudapipe"
    definitions: dict[str, ast.stmt] = {
        node.name: node
        for module in package.glob("*.py")
        for node in ast.parse(module.read_text()).body
        if isinstance(node, ast.ClassDef | ast.FunctionDef)
    }
    for node in ast.parse((package / "__init__.py").read_text()).body:
        for alias in node.names if isinstance(node, ast.ImportFrom) else []:
            name, definition = f"python {alias.asname or alias.name}", definitions.get(alias.name)
            if isinstance(definition, ast.ClassDef):
                yield from _list_class(name, definition, definitions)
            elif isinstance(definition, ast.FunctionDef):
                yield from _list_function(name, definition)


def list_command(build: Build) -> Iterator[str]:
    usage = output_of(build.command, "--help")
    for verb, rest in re.findall(r"^  (\w+)(.*?)(?:  |$)", usage, re.M):
        yield f"command {verb} exists"
        for flag in re.findall(r"(?<!\w)--?[a-z][\w-]*", rest):
            yield f"command {verb} takes {flag}"


def list_all(build: Build, elements: str) -> list[str]:
    facts = {*list_plugin(build, elements)}
    for lister in (list_library, list_headers, list_typelib, list_python, list_command):
        facts.update(lister(build))
    return sorted(facts)


if __name__ == "__main__":
    print(*list_all(Build(Path(sys.argv[1])), sys.argv[2]), sep="\n")

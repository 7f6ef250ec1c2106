"""YAML read with every value as text, so that a password `0123` or a camera `on` stays what was typed."""

import os
import re
from typing import Any

import yaml

from sbistream.errors import InputError

MAX_DEPTH = 20
MAX_VALUES = 1_000_000
"""Counted after aliases are expanded, since a few lines of them can stand for billions."""

_VARIABLE = re.compile(r"\$(\$?)\{([A-Za-z_][A-Za-z0-9_]*)\}")


def parse(text: bytes, where: str) -> Any:
    """Mappings, lists, strings and None. An error gives the line, but not its text: that may be secret."""
    try:
        depth = 0
        for event in yaml.parse(text, yaml.CSafeLoader):  # the composer recurses in C, without a limit
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise InputError(f"{where}: is nested more than {MAX_DEPTH} deep")
        root = yaml.compose(text, yaml.CSafeLoader)
        return root and _Builder().build(root, 0)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        hint = "indent with spaces, and quote values that hold special characters"
        raise InputError(f"{where}: {line}{error.problem} ({hint})") from None
    except (yaml.YAMLError, UnicodeError):
        raise InputError(f"{where}: is not UTF-8 text") from None


def expand(value: Any, where: str) -> Any:
    """`value` with each `${NAME}` replaced from the environment. `$${NAME}` stands for the text itself."""

    def substitute(match: re.Match[str]) -> str:
        if match[1]:
            return match[0][1:]
        if match[2] not in os.environ:
            raise InputError(f"{where}: the environment variable {match[2]} is not set")
        return os.environ[match[2]]

    if isinstance(value, dict):
        return {key: expand(item, f"{where}.{key.partition(':')[0]}") for key, item in value.items()}
    if isinstance(value, list):
        return [expand(item, where) for item in value]
    return _VARIABLE.sub(substitute, value) if isinstance(value, str) else value


class _Builder:
    def __init__(self) -> None:
        self._values = 0

    def build(self, node: yaml.Node, depth: int) -> Any:
        self._values += 1
        if depth > MAX_DEPTH or self._values > MAX_VALUES:
            raise _problem(node, f"holds more than {MAX_VALUES:,} values, or an alias to itself")
        if not node.tag.startswith("tag:yaml.org,2002:"):
            raise _problem(node, "a value starts with !")
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, depth + 1) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, depth + 1)
        return None if node.tag.endswith(":null") else node.value

    def _mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        for key, value in node.value:
            built = self.build(value, depth)
            if not isinstance(key, yaml.ScalarNode):
                raise _problem(key, "a key is not plain text")
            if key.value in own:
                raise _problem(key, f"the key {key.value.partition(':')[0]!r} is given twice")
            if key.tag.endswith(":merge"):
                for base in built if isinstance(built, list) else [built]:
                    if not isinstance(base, dict):
                        raise _problem(key, "<< takes mappings")
                    inherited = base | inherited
            else:
                own[key.value] = built
        return inherited | own


def _problem(node: yaml.Node, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)

"""Secrets in Python source: arguments, constants, dictionaries, defaults and strings."""

import ast
import re
from collections.abc import Iterator
from itertools import pairwise

from dag_gate.secrets.text import in_text
from dag_gate.secrets.values import Leak, beside_template, is_secret

_LOOKUPS = {"get", "getenv", "pop", "putenv", "set", "setdefault", "param", "config", "option"}
_WRAPPERS = {"Param", "SecretStr", "b64decode", "quote", "quote_plus", "str"}
_LOGINS = {"BasicAuth", "HTTPBasicAuth", "HTTPDigestAuth", "HttpNtlmAuth", "basic_auth", "login"}


Pair = tuple[str, ast.expr, bool]
"""A name, the value given to it, and whether even a plain word there would be a password."""


def in_python(tree: ast.Module) -> Iterator[Leak]:
    """Yield the secrets in a module, other than those in its comments."""
    nodes = list(ast.walk(tree))
    strings = _Strings(nodes)
    functions = {node.name: node for node in nodes if isinstance(node, ast.FunctionDef)}
    for node in nodes:
        for name, value, may_be_word in (*_pairs(node), *_by_position(node, functions)):
            for text, line in strings.options(value):
                secret = beside_template(re.sub(r"^(?:Bearer|Basic|Token|token) ", "", text))
                if text not in strings.keys and is_secret(name, secret, may_be_word=may_be_word):
                    yield Leak(secret, f"the value of `{name}`", line)
        if isinstance(node, ast.Constant | ast.JoinedStr | ast.BinOp | ast.List):
            for leak in in_text(strings.text(node)):
                yield leak._replace(line=node.lineno)


class _Strings:
    """The text of a module's expressions, as far as its constants tell."""

    def __init__(self, nodes: list[ast.AST]) -> None:
        self._constants = {
            node.targets[0].id: node.value
            for node in nodes
            if isinstance(node, ast.Assign)
            and isinstance(node.targets[0], ast.Name)
            and isinstance(node.value, ast.Constant)
        }
        self.keys = {
            self.text(key) for node in nodes if isinstance(key := _looked_up(node), ast.Name)
        }
        """Constants that are used to look something up, so they name a secret and are none."""

    def text(self, node: ast.expr) -> str:
        """Return an expression's text, with a null character for each unknown part."""
        match node:
            case ast.Constant(value=str(text)):
                return text
            case ast.Constant(value=bytes(data)):
                return data.decode("latin-1")
            case ast.Name(id=name) if name in self._constants:
                return self.text(self._constants[name])
            case ast.FormattedValue(value=value):
                return self.text(value)
            case ast.JoinedStr(values=parts):
                return "".join(map(self.text, parts))
            case ast.BinOp(op=ast.Add()):
                return self.text(node.left) + self.text(node.right)
            case ast.List(elts=words) if any(_string(word).startswith("-") for word in words):
                return " ".join(map(self.text, words))
            case _:
                return "\0"

    def options(self, node: ast.expr) -> Iterator[tuple[str, int]]:
        """Yield each text that an expression can come to, with its line."""
        match node:
            case ast.BoolOp(values=choices):
                pass
            case ast.IfExp():
                choices = [node.body, node.orelse]
            case ast.Call() if _callee(node) in _WRAPPERS:
                choices = [*node.args[:1], *_defaults(node)]
            case ast.Call() if _callee(node) in ("get", "getenv"):
                # With a section and an option, as in conf.get, the second argument is a name.
                source = ast.unparse(node.func).lower()
                has_default = re.search("env|variable", source)
                choices = [*(node.args[1:2] if has_default else ()), *_defaults(node)]
            case ast.Call(func=ast.Attribute(attr="encode" | "decode" | "strip", value=inner)):
                choices = [inner]
            case _:
                choices = []
                yield self.text(node), node.lineno
        for choice in choices:
            yield from self.options(choice)


def _pairs(node: ast.AST) -> Iterator[Pair]:
    match node:
        case ast.Assign(targets=targets, value=value):
            for target in targets:
                yield from _assigned(target, value)
        case ast.AnnAssign(target=target, value=ast.expr() as value):
            yield from _assigned(target, value)
        case ast.Dict():
            keys = (_string(key) for key in node.keys)
            yield from _entries(dict(zip(keys, node.values, strict=True)), are_arguments=False)
        case ast.Call():
            yield from _arguments(node)
        case ast.arguments():
            positional = reversed([*node.posonlyargs, *node.args])
            defaults = [
                *zip(positional, reversed(node.defaults), strict=False),
                *zip(node.kwonlyargs, node.kw_defaults, strict=True),
            ]
            yield from ((argument.arg, value, True) for argument, value in defaults if value)
        case ast.Tuple(elts=items):
            for option, value in pairwise(items):
                if _string(option).startswith("--"):
                    yield _string(option), value, False
        case _:
            pass


def _assigned(target: ast.expr, value: ast.expr) -> Iterator[Pair]:
    match target, value:
        case ast.Tuple(elts=targets), ast.Tuple(elts=values):
            for pair in zip(targets, values, strict=False):
                yield from _assigned(*pair)
        case (ast.Name(id=name) | ast.Attribute(attr=name), _):
            yield from _entries({name: value}, are_arguments=True)
        case ast.Subscript(slice=key), _:
            yield from _entries({_string(key): value}, are_arguments=False)
        case _:
            pass


def _arguments(call: ast.Call) -> Iterator[Pair]:
    keywords = {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
    if _callee(call) != "Secret":  # Its `secret` is the name of one in Kubernetes.
        yield from _entries(keywords, are_arguments=True)
    if _callee(call) in _LOGINS and len(call.args) == 2:
        yield "password", call.args[1], True
    elif _callee(call) in _LOOKUPS and (key := _looked_up(call)):
        for default in [*call.args[1:2], *_defaults(call)]:
            yield _string(key), default, False


def _by_position(node: ast.AST, functions: dict[str, ast.FunctionDef]) -> Iterator[Pair]:
    """Pair a call's arguments, or its `op_args`, with the parameters of the module's function."""
    if not isinstance(node, ast.Call):
        return
    keywords = {keyword.arg: keyword.value for keyword in node.keywords}
    name, values = getattr(node.func, "id", ""), node.args
    if isinstance(op_args := keywords.get("op_args"), ast.List | ast.Tuple):
        name, values = getattr(keywords.get("python_callable"), "id", ""), op_args.elts
    if name in functions:
        pairs = zip(functions[name].args.args, values, strict=False)
        yield from ((parameter.arg, value, False) for parameter, value in pairs)


def _entries(entries: dict[str, ast.expr], *, are_arguments: bool) -> Iterator[Pair]:
    is_account = "host" in entries
    for name, value in entries.items():
        match value:
            case ast.Tuple(elts=[_, password]) if re.search(r"(?i)(?:auth|credentials)$", name):
                yield "password", password, False
            case _:
                yield name, value, are_arguments or is_account or name.isupper()
    # An environment variable as Kubernetes and ECS spell it.
    spelt = {name.lower(): value for name, value in entries.items()}
    if "value" in spelt and (name := _string(spelt.get("name") or spelt.get("key"))):
        yield name, spelt["value"], name.isupper()


def _looked_up(node: ast.AST) -> ast.expr | None:
    match node:
        case ast.Subscript(slice=key) | ast.keyword(arg="secret_id" | "SecretId", value=key):
            return key
        case ast.Call() if _callee(node) in _LOOKUPS or _callee(node).startswith("get_"):
            keys = (keyword.value for keyword in node.keywords if keyword.arg == "key")
            return next(iter([*node.args, *keys]), None)
        case _:
            return None


def _defaults(call: ast.Call) -> list[ast.expr]:
    names = ("default", "default_var", "fallback")
    return [keyword.value for keyword in call.keywords if keyword.arg in names]


def _callee(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


def _string(node: ast.expr | None) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""

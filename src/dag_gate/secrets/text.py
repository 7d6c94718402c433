"""Secrets in any text: commands, URLs, headers, SQL, YAML and well-known tokens."""

import re
from collections.abc import Iterator
from functools import cache

from dag_gate.secrets.values import (
    Leak,
    beside_template,
    is_key,
    is_password,
    is_secret,
    is_stand_in,
)

# Each token's first characters, in lower case, with what it is and its whole shape.
_TOKENS = (
    (("akia", "asia"), "an AWS access key", r"A[KS]IA[A-Z0-9]{16}\b"),
    (("ghp_", "gho_", "ghs_", "ghu_", "ghr_"), "a GitHub token", r"gh[posur]_[A-Za-z0-9]{30,}"),
    (("github_pat_",), "a GitHub token", r"github_pat_\w{30,}"),
    (("glpat-",), "a GitLab token", r"glpat-[\w-]{20,}"),
    (("xox",), "a Slack token", r"xox[abeprs]-\d{6,}-[A-Za-z0-9-]{10,}"),
    (("/services/t",), "a Slack webhook", r"services/T[A-Z0-9]+/B[A-Z0-9]+/(\w{12,})"),
    (("/webhooks/",), "a Discord webhook", r"discord(?:app)?\.com/api/webhooks/\d+/([\w-]{30,})"),
    (("incomingwebhook",), "a Teams webhook", r"IncomingWebhook/([0-9a-f]{32})"),
    (("k_live_",), "a Stripe key", r"[sr]k_live_[A-Za-z0-9]{16,}"),
    (("sk-",), "an API key", r"sk-(?:(?:proj|ant|svcacct)-[\w-]{30,}|[A-Za-z0-9]{32,})"),
    (("aiza",), "a Google API key", r"AIza[\w-]{35}"),
    (("gocspx-",), "a Google client secret", r"GOCSPX-[\w-]{24,}"),
    (("sg.",), "a SendGrid key", r"SG\.[\w-]{20,}\.[\w-]{30,}"),
    (("dapi",), "a Databricks token", r"dapi[0-9a-f]{32}"),
    (("hf_",), "a Hugging Face token", r"hf_[A-Za-z0-9]{34,}"),
    (("hvs.",), "a Vault token", r"hvs\.[\w-]{24,}"),
    (("npm_",), "an npm token", r"npm_[A-Za-z0-9]{36}"),
    (("pypi-",), "a PyPI token", r"pypi-AgE[\w-]{50,}"),
    (("shpat_",), "a Shopify token", r"shpat_[0-9a-f]{32}"),
    ((":aa",), "a Telegram token", r"(?:bot)?\d{8,10}:AA[\w-]{33}"),
    (("eyj",), "a signed web token", r"eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{16,}"),
    (("sig=",), "a signed URL", r"sig=([A-Za-z0-9%+/]{30,}=*)"),
    (("bearer ",), "a bearer token", r"[Bb]earer +([\w.~+/-]{12,}=*)(?![\w({])"),
    (
        ("authorization",),
        "an Authorization header",
        r"(?i:authorization)\W{1,8}[A-Za-z-]{3,10} +([\w.~+/-]{8,}=*)(?![\w({])",
    ),
)
_ARGUMENT = r"""\\?["']?([^\s"'\\;]+)"""
_SAME_COMMAND = r"\b[^|;&\n]{0,200}?\s"
_PASSWORDS = (
    (("://",), "a URL", r"""://[^\s:/"'?]*:([^\s/"']+(?:(?<=\{\{) [^{}\n]*\}\})?)@[\w{$\[%\0]"""),
    (("mysql", "maria"), "a command", rf"\b(?:mysql|mariadb)\w*{_SAME_COMMAND}-p{_ARGUMENT}"),
    (("sshpass",), "a command", rf"\bsshpass +-p *{_ARGUMENT}"),
    (
        ("curl",),
        "a command",
        rf"""\bcurl{_SAME_COMMAND}(?:-u|--user)[ =]?["']?[^\s:]+:{_ARGUMENT}""",
    ),
    (("lftp",), "a command", rf"\blftp{_SAME_COMMAND}-u +[^\s,]+,{_ARGUMENT}"),
    (("redis-cli",), "a command", rf"\bredis-cli{_SAME_COMMAND}-a +{_ARGUMENT}"),
    (
        (" login", "mongo", "beeline"),
        "a command",
        rf"\b(?:(?:docker|az) login|mongo(?:sh|dump|restore|export|import)|beeline)"
        rf"{_SAME_COMMAND}-p +{_ARGUMENT}",
    ),
    (("sqlcmd", "bcp "), "a command", rf"\b(?:sqlcmd|bcp){_SAME_COMMAND}-P *{_ARGUMENT}"),
    (("sqlplus",), "a command", r"\bsqlplus +(?:-\w+ +)*\w+/([^\s@]+)@"),
    (("identified",), "SQL", r"""(?i:identified (?:with \w+ )?by) +\\?["']([^\s"'\\]+)"""),
)
_NAME_HINTS = ("pass", "pw", "secret", "token", "key", "auth", "cred", "bearer", "jwt", "_pat")
_NAMED_VALUE = re.compile(r"""(?x)
    (?<![\w-]) (?<!\w:) (?P<name>[\w-]{2,80}) (?=
        (?P<link> \\?["']?\]? \ * (?::-|=>|:=|[=:]) \ * | ["'],\ *(?:default\w*=)?(?=["']) | \ + )
        (?: \\?(?P<quote>["']) (?P<quoted>[^"'\\\n]+) | (?P<bare>\$?\{\S*|[^\s"'\\;&,)}]+) )
    )""")
_PRIVATE_KEY = r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----((?:(?!-----)[\s\S]){40,8000})"
_HINTS = (
    *_NAME_HINTS,
    "login(",
    *(hint for hints, _, _ in (*_TOKENS, *_PASSWORDS) for hint in hints),
)
_ANY_HINT = re.compile("|".join(map(re.escape, _HINTS)))

# Most files need few of these patterns, and compiling all of them would slow every check.
_compiled = cache(re.compile)


def may_hold_secret(text: str) -> bool:
    """Tell quickly whether a text deserves a search."""
    return _mentions(text.lower(), _HINTS)  # On a long text this beats `_ANY_HINT`.


def in_text(text: str, *, is_code: bool = False) -> Iterator[Leak]:
    """Yield the secrets in a text. In code, a value without quotes is a name, not a secret."""
    if not _ANY_HINT.search(text.lower()):
        return
    yield from self_evident(text)
    for number, line in enumerate(text.split("\n"), start=1):
        if _mentions(line.lower(), _NAME_HINTS):
            yield from (leak._replace(line=number) for leak in _named(line, is_code))


def self_evident(text: str) -> Iterator[Leak]:
    """Yield the secrets that their own shape or their command gives away."""
    lower = text.lower()
    for hints, description, shape in _TOKENS:
        if _mentions(lower, hints):
            for match in _compiled(rf"(?<![A-Za-z0-9]){shape}").finditer(text):
                if is_key(value := match[match.lastindex or 0]):
                    yield Leak(value, description, _line_of(match))
    for hints, place, shape in _PASSWORDS:
        if _mentions(lower, hints):
            for match in _compiled(shape).finditer(text):
                if is_password(value := beside_template(match[1])):
                    yield Leak(value, f"a password in {place}", _line_of(match))
    if "private key" in lower:
        yield from _private_keys(text)


def _private_keys(text: str) -> Iterator[Leak]:
    for match in _compiled(_PRIVATE_KEY).finditer(text):
        rows = re.findall(r"[A-Za-z0-9+/=]{16,}", match[1].replace("\\n", "\n"))
        if rows and not is_stand_in(rows[0].lstrip("/")):
            yield from (Leak(row, "a private key", _line_of(match)) for row in rows)


def _named(line: str, is_code: bool) -> Iterator[Leak]:
    for match in _NAMED_VALUE.finditer(line):
        name, link, quote = match["name"], match["link"], match["quote"]
        value = beside_template(match["quoted"] or match["bare"])
        is_option = name.startswith("--")
        if link.isspace() and not (is_option or quote):
            continue
        if "," in link and not line.endswith(("get(", "getenv("), 0, max(match.start() - 1, 0)):
            continue
        is_setting = link == "=" and name.isupper()
        if not quote and not is_option and ((is_code and not is_setting) or "(" in value):
            continue
        if is_secret(name, value, may_be_word=is_setting or (is_option and link == "=")):
            yield Leak(value, f"the value of `{name}`")


def _mentions(text: str, hints: tuple[str, ...]) -> bool:
    return any(hint in text for hint in hints)


def _line_of(match: re.Match[str]) -> int:
    return match.string.count("\n", 0, match.start()) + 1

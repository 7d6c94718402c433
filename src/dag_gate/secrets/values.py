"""Tell a secret from a placeholder, an id, a reference, or the name of a secret."""

import re
from typing import NamedTuple


class Leak(NamedTuple):
    """A secret, what to call it, and the line at or after which it is written."""

    value: str
    description: str
    line: int = 1


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_QUALIFIERS = _set("prod production dev staging stage live value default b64 base64 str plain old")
_PASSWORDS = ("password", "passwd", "passphrase")
_CREDENTIALS = _set("pass pw pwd auth authorization bearer credential credentials creds pat jwt")
_KEY_KINDS = _set(
    "access account admin api app application auth client consumer crypto encryption fernet hmac "
    "integration licence license master private sas secret service shared signing subscription"
)
_PUBLIC_KINDS = _set(
    "blob bucket cache cancellation continuation cursor dedup dedupe file hash idempotence "
    "idempotency kms next object page pagination partition primary pub public publishable request "
    "resume row s3 site sort sync xcom"
)
_ABOUT_A_SECRET = _set(
    "ask change col column field forgot has is mask need prompt require reset rotate task use"
)
_SECRET_WORDS = _CREDENTIALS | {*_PASSWORDS, "key", "apikey", "secret", "secrets", "token"}
_STAND_INS = _set("bar dummy example fake foo mock my sample some test testing")
# Defaults of local containers, and what schemas and forms say about a password.
_PUBLIC_VALUES = _set(
    "admin airflow bool boolean default disabled empty enabled false guest hash hashed hidden "
    "localhost mask masked md5 minio minio123 minioadmin mongo mysql neo4j none null object "
    "optional oracle postgres postgresql prompt rabbitmq redis required root sha256 str string "
    "text true undefined unknown unset unused user username varchar"
)
_PLACEHOLDER = re.compile(
    r"(?i:your|change[-_]?(?:me|it|this)|replace|placeholder|redacted|todo|fixme|x{4}|[-_]here$)"
    r"|(?i:^x+$|^insert|^enter[-_]|not[-_]?set|^(?:test|my|fake|dummy)(?:pass|pwd|secret)$)|EXAMPLE|\*{3}|\.{3}|…"
    r"|(?i:^(?:fake|dummy|mock)(?:[-_](?:[a-z]{1,12}|\d{1,6}))+$)"
)
_REFERENCE = re.compile(
    r"\{[{%]|\{[^{}]*\}|\$[{(]|%\(|%s\b|<.*>|^[$<\[(`{]|^[:@%][A-Za-z_]+%?$|^[.~]{0,2}/|\0|://"
    r"|^(?:arn:|projects/|vault:|env:|ENC\[|--)|^\w+\(.*\)$|^[\w.-]+@[\w-]+\.[a-z]{2,}$"
    r"|\.(?:json|pem|p8|p12|key|txt|ya?ml|csv|env|crt|cfg|parquet|gz|sql)$|^\d{4}-\d\d-\d\d"
)
_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
_NAME_PART = re.compile(
    r"[a-z]*\d{0,2}|[A-Z]*\d{0,2}|(?:[A-Z]?[a-z]{2,})+\d?|20\d\d"
    r"|[a-z]+\d[a-z]+|(?i:aes|ed|hs|rs|rsa|sha)\d{3,5}"
)


def _words(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(text)]


def is_stand_in(value: str) -> bool:
    """Tell whether a value only marks the place of a secret, or says where to get it."""
    return bool(
        value.lower() in _PUBLIC_VALUES
        or len(set(value)) < 3
        or _PLACEHOLDER.search(value)
        or _REFERENCE.search(value)
    )


def looks_random(value: str) -> bool:
    """Tell whether a value is unlike a word or a name, as a generated key is."""
    if len(value) < 8 or re.search(r"\s", value) or not re.search(r"[A-Za-z]", value):
        return False
    return not all(_NAME_PART.fullmatch(part) for part in re.split(r"[-_./:]", value))


def beside_template(value: str) -> str:
    """Return the random text that is joined to a Jinja expression, or else the whole value."""
    pieces = re.split(r"\{\{.*?(?:\}\}|$)", value) if "{{" in value else ()
    # A piece that ends in a separator is part of a name, such as that of a secret.
    joined = (it for it in pieces if it == it.strip("-_./:=") and looks_random(it))
    return next(joined, value)


def is_password(value: str, *, may_be_word: bool = True) -> bool:
    """Tell whether a value, in a place where a password goes, is one."""
    if len(value) < 4 or is_stand_in(value) or re.search(r"\s", value):
        return False
    if looks_random(value):
        return True
    words = _words(value)
    # The name of a secret keeps its words apart, and has no digits between them.
    if re.fullmatch(r"[a-z]{4,}\d+[a-z]{3,}", value) and _STAND_INS.isdisjoint(words):
        return may_be_word
    if any(word in _SECRET_WORDS | _STAND_INS or word.endswith(_PASSWORDS) for word in words):
        return False
    is_variable_name = re.fullmatch(r"[A-Z]+(?:_[A-Z0-9]+)+|\w+(?:\.\w+)+", value)
    is_word = re.fullmatch(r"[A-Za-z][a-z]*(?:[-_/][a-z]+)*", value)
    return not is_variable_name and (may_be_word or not is_word)


def is_key(value: str) -> bool:
    """Tell whether a value, in a place where a key or token goes, is one."""
    return looks_random(value) and not is_stand_in(value)


def is_secret(name: str, value: str, *, may_be_word: bool = False) -> bool:
    """Tell whether a name and its value, such as an argument's, give a secret away."""
    words = _words(name)
    while words and (words[-1] in _QUALIFIERS or words[-1].isdigit()):
        words.pop()
    if not words:
        return False
    *before, last = words
    last = last.rstrip("0123456789")
    if last.endswith(_PASSWORDS):
        if last == "passphrase" and may_be_word:
            value = value.replace(" ", "-")
        return is_password(value, may_be_word=may_be_word and _ABOUT_A_SECRET.isdisjoint(before))
    if not _PUBLIC_KINDS.isdisjoint(before[-1:]):
        return False
    if last in ("pass", "pw", "pwd", "pgpass"):
        return is_password(value, may_be_word=False) and bool(
            re.search(r"\d.*\w{4}|\w{4}.*\d", value)
        )
    if last in _CREDENTIALS or last.endswith(("secret", "token", "apikey")):
        return is_key(value)
    if last.endswith("key") and not _KEY_KINDS.isdisjoint([*before[-1:], last.removesuffix("key")]):
        return is_key(value)
    # STRIPE_KEY may as well be the key of a row or an object, so its value must speak for itself.
    is_generated = re.fullmatch(r"(?:[A-Za-z]{2,8}[-_]){0,2}(?=.*\d)[A-Za-z0-9+]{24,}=*", value)
    return last == "key" and bool(before) and bool(is_generated) and is_key(value)

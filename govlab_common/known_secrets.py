"""The one list of what is a secret: names, the shapes of keys, and files.

Redaction, the connections, the file tools and the grader each decide what to do about one.
"""

import fnmatch
import re
from collections.abc import Iterable

MASK = "[redacted]"

# Matched at the end of a name, in any case and with any separator: `X-Api-Key`, `refreshToken`.
NAMES = (
    "secret", "token", "password", "passwd", "passphrase", "senha", "authorization", "cookie",
    "credential", "credentials", "api_key", "access_key", "private_key", "secret_key",
    "signing_key", "client_assertion", "code_verifier", "passwords", "senhas", "secrets",
    "cookies", "api_keys", "access_tokens", "refresh_tokens", "passcode", "encryption_key",
    "master_key", "account_key", "subscription_key", "jwt", "segredo", "chave_api", "chave_privada",
    "token_acesso", "token_de_acesso",
)  # fmt: skip
# What may follow such a name: `password2`, `secret_value`, `senha_atual`.
_ENDINGS = r"(?:[_.-]?(?:\d|value|string|hash|pem|old|new|confirm(?:ation)?|atual|nova|antiga))?"
# Only as a name's last word, and only for text: `db_pass`, but not `bypass` or `pass: 12`.
SHORT_NAMES = ("pass", "pwd")
# Whole names that as often hold a count or a word: only a value that looks like a key is one.
DOUBTFUL_NAMES = ("tokens", "auth", "bearer")
# With one of these words, a "token" marks a place in a list, or is a piece of a model's text…
_HARMLESS_TOKENS = frozenset({
    "page", "paging", "pagination", "next", "prev", "previous", "cursor", "continuation",
    "continue", "resume", "resumption", "sync", "delta", "scroll", "skip", "start", "starting",
    "forward", "backward", "after", "before", "marker", "offset", "nextpage", "idempotency",
    "more", "proximo", "per", "max", "min", "first", "last", "stop", "eos", "bos", "pad", "unk",
})  # fmt: skip
# …unless it also has one of these: `page_access_token`.
_GRANTING_TOKENS = frozenset({"access", "refresh", "auth", "api", "id", "session", "bearer"})

# Text of these shapes is a key wherever it stands. Each starts with a literal, to be found fast.
KEY_SHAPES = tuple(
    re.compile(shape, re.ASCII)
    for shape in (
        r"sk-(?<![a-zA-Z\d-]sk-)(?=[a-z_-]{0,40}[A-Z\d])[\w-]{20,}",  # OpenAI, Anthropic
        r"[sr]k_(?:live|test)_[a-zA-Z\d]{16,}",  # Stripe
        r"whsec_[a-zA-Z\d]{24,}",  # Stripe's webhooks
        r"ls(?:v2_[a-z]{2}_|__)\w{16,}",  # LangSmith
        r"g(?:h[pousr]_|ithub_pat_|lpat-|sk_)[\w-]{20,}",  # GitHub, GitLab, Groq
        r"A(?:[KS]IA[A-Z\d]{16}|Iza[\w-]{30,})",  # AWS, Google
        r"x(?:ox[abeprs]-[\w-]{10,}|app-\d-[\w-]{20,}|ai-[a-zA-Z\d]{30,})",  # Slack, xAI
        r"ya29\.[\w-]{30,}",  # Google's tokens
        r"GOCSPX-[\w-]{20,}",  # Google's client secrets
        r"n(?:pm_[a-zA-Z\d]{30,}|vapi-[\w-]{30,})",  # npm, NVIDIA
        r"p(?:ypi-AgE[\w-]{30,}|plx-[a-zA-Z\d]{30,})",  # PyPI, Perplexity
        r"hf_[a-zA-Z\d]{30,}",  # Hugging Face
        r"tvly-[\w-]{16,}",  # Tavily
        r"eyJ(?<![\w-]eyJ)[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]{8,}",  # JWT
    )
)
# Its first line alone is no key: code and manuals quote that.
PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,9}-----(?:\\[rn]|\s)+[\w+/:-]{8}[\w+/]*"
)
URL_PASSWORD = re.compile(r"://[^\s/:@]*+:(?P<secret>[^\s/\"]+)@")

# Each is matched against every part of a path, in any case.
FILE_NAMES = (
    *(".env", ".env[!a-z]*", ".envrc", "*.env", "*.env.*"),
    *("*.key", "*.pem", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.jwk", "*.keystore"),
    *("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*"),
    *(".git", ".ssh", ".aws", ".gnupg", ".kube", ".docker"),
    *(".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials", "credentials.json"),
    "oauth.sqlite3*",  # the server's signing key, should the workspace be GOVLAB_HOME itself
)
# In these, a bare word after `password =` is a variable, and not the password.
CODE_SUFFIXES = (
    ".py", ".pyi", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", ".go", ".rs", ".java", ".kt",
    ".cs", ".c", ".h", ".cpp", ".rb", ".php", ".swift", ".scala", ".dart", ".lua", ".r", ".vue",
)  # fmt: skip


def names_pattern(names: Iterable[str] = NAMES) -> str:
    """A regular expression for the names with any separator. Compile it to ignore case."""
    spelled = ["[ _.-]?".join(re.findall(r"[^\W_]+", name.lower())) for name in names]
    return f"(?:{'|'.join(spelled) or '(?!)'}){_ENDINGS}"


_NAME = re.compile(f"(?:{names_pattern()})$", re.IGNORECASE)
_NAME_ANYWHERE = re.compile(f"{names_pattern()}|key", re.IGNORECASE)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_PLAIN_SETTING = re.compile(r"[^\W\d_]{1,14}(?:[_ .,][^\W\d_]{1,14})*|(?:\w+://|[~.]?/)[\w./:-]*")
_FILE_NAME = re.compile("|".join(map(fnmatch.translate, FILE_NAMES)), re.IGNORECASE)


def is_secret_name(name: str) -> bool:
    """Of a field, a header or a variable."""
    return bool(_NAME.search(name[-100:]))


def has_short_name(name: str) -> bool:
    last_word = "".join(_WORD.findall(name[-100:])[-1:])
    return last_word.lower() in SHORT_NAMES


def is_harmless_token(name: str) -> bool:
    """Such as `nextPageToken` or `price_per_token`."""
    before, token, after = name[-100:].lower().rpartition("token")
    words = {word.lower() for word in _WORD.findall(name[-100:][: len(before)])}
    return bool(token and not after and words & _HARMLESS_TOKENS and not words & _GRANTING_TOKENS)


def is_secret_setting(name: str, value: str) -> bool:
    """Of a variable or a header. Under a name that only hints, as `SORT_KEY`, the value decides."""
    if is_secret_name(name):
        return not is_harmless_token(name)
    is_plain = _PLAIN_SETTING.fullmatch(value[:500]) and not _NAME_ANYWHERE.search(value)
    return bool(_NAME_ANYWHERE.search(name)) and not is_plain


def is_code_file(path: str) -> bool:
    return path.lower().endswith(CODE_SUFFIXES)


def is_secret_file(path: str) -> bool:
    """By its name, or that of a folder above it. The path has forward slashes."""
    return any(map(_FILE_NAME.match, path.split("/")))


def holds_private_key(text: str) -> bool:
    return bool(PRIVATE_KEY.search(text))

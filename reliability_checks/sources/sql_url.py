"""A database address from the config, and keeping its password out of messages."""

import os
import re
from urllib.parse import quote, quote_plus, unquote, unquote_plus

from sqlalchemy.engine import URL, make_url
from sqlalchemy.exc import ArgumentError

from reliability_checks.errors import DataError, without_passwords
from reliability_checks.frozen import Frozen

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_UP_TO_PASSWORD = re.compile(r"[^:]+://[^:/]*:[^@]*")
_LOGIN_PASSWORD = re.compile(r"://[^:]*:(.+)@")


class Address(Frozen):
    url: URL
    secrets: frozenset[str]

    unshown = ("url", "secrets")

    @property
    def name(self) -> str:
        url, backend = self.url, self.url.get_backend_name()
        name = without_passwords(f"{backend}://{url.host or ''}/{url.database or ''}")
        return name.removeprefix("sqlite:///") or backend

    def censor(self, message: str, query: str) -> str:
        """A driver's message, without the password.

        A password is masked by its place in a URL. It is also masked by its value, unless it could
        be there by chance: `***ql://` would give `postgres` away.
        """
        public = f"{self.name} {self.url.username} {self.url.port} {query}"
        for secret in sorted(self.secrets, key=len, reverse=True):
            if len(secret) >= 8 and not secret.isalpha() and secret not in public:
                message = message.replace(secret, "***")
        return without_passwords(message)


def parse_address(template: str) -> Address:
    """Fill in `${NAME}` from the environment and parse. No error quotes any part of the URL."""
    text = _VARIABLE.sub(_from_environment, template).strip()
    url = _parse(text)
    if url is None:
        raise DataError(
            "The `sql` url is not a database address. Write it as sqlite:///ratings.db or "
            "postgresql://user:password@host/database, with %40 for each @ in the password."
        )
    if url.get_backend_name() in ("postgres", "postgresql"):
        # Other drivers let a query hold several statements, and so end the read-only transaction.
        url = url.set(drivername="postgresql+psycopg")
    secrets = {str(value) for key, value in url.query.items() if _is_secret(key)}
    secrets |= {url.password or "", *_LOGIN_PASSWORD.findall(text)}
    spellings = (str, quote, quote_plus, unquote, unquote_plus, lambda text: repr(text)[1:-1])
    return Address(url, frozenset(spell(s) for s in secrets if s for spell in spellings))


def _is_secret(setting: str) -> bool:
    return without_passwords(f"db://?{setting}=x").endswith("***")


def _from_environment(variable: re.Match[str]) -> str:
    value = os.environ.get(variable[1])
    if not value:
        raise DataError(
            f"The `sql` url uses the environment variable {variable[1]}, which is not set."
        )
    before, after = variable.string[: variable.start()], variable.string[variable.end() :]
    is_password = (_UP_TO_PASSWORD.fullmatch(before) and "@" in after) or before.endswith(
        "password="
    )
    return quote(value, safe="") if is_password else value


def _parse(text: str) -> URL | None:
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        return None
    if url.get_backend_name() == "sqlite" and not url.host:
        return url
    # A bare @ in a password would spill the rest of it into the host or the database name.
    login = _UP_TO_PASSWORD.match(text) if url.password is not None else None
    rest = text[login.end() + 1 :] if login else f"{url.host}{url.database}"
    return None if "@" in rest else url

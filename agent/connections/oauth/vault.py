"""Keeps a login on disk, encrypted. Its key is in the system's keyring if there is one."""

import asyncio
import dataclasses
import hashlib
import json
import os
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keyring
from cryptography.fernet import Fernet, InvalidToken
from filelock import AsyncFileLock, Timeout

from agent.connections.faults import Fault
from agent.connections.oauth.discovery import Endpoints
from agent.connections.oauth.tokens import Token
from agent.threads import on_daemon_thread

FORMAT_VERSION = 1
KEYRING_SECONDS = 15
LOCK_SECONDS = 35
_SERVICE = "govlab"
_SPARE_BYTES = 8192
_REPLACE_TRIES = 100


@dataclass(frozen=True)
class SavedLogin:
    endpoints: Endpoints  # a refresh token goes only to the issuer that it came from
    token: Token


class Vault:
    """Write only inside `locked`."""

    def __init__(self, home: Path, identity: str, remedy: str) -> None:
        # With the folder in it, two homes never share a key in the keyring.
        self._id = hashlib.sha256(os.fsencode(home) + identity.encode()).hexdigest()[:32]
        self._path = home / "logins" / f"{self._id}.json"
        self._key_path = self._path.with_suffix(".key")
        self._remedy = remedy
        self._key = b""
        self.key_in_keyring = False

    @asynccontextmanager
    async def locked(self) -> AsyncIterator[None]:
        """Against other processes: a refresh token that is spent twice ends the login."""
        lock = self._path.with_suffix(".lock")
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            async with AsyncFileLock(lock, timeout=LOCK_SECONDS, run_in_executor=False):
                yield
        except Timeout:
            cause = f"Another govlab has held {lock} for {LOCK_SECONDS} s."
            raise Fault(cause, "Let it finish or stop it, then try again.") from None
        except OSError as error:
            cause = f"Cannot keep the login in {self._path.parent}: {error.strerror}."
            raise Fault(cause, "Check that folder's permissions and free space.") from None

    async def read(self) -> SavedLogin | None:
        if not self._path.exists():
            return None
        try:
            envelope = json.loads(self._path.read_bytes())
            if envelope["version"] > FORMAT_VERSION:
                cause = f"{self._path} was written by a newer govlab."
                raise Fault(cause, f"Upgrade govlab. Or: {self._remedy}")
            self.key_in_keyring = envelope["key"] == "keyring"
            self._key = await self._stored_key()
            saved = json.loads(Fernet(self._key).decrypt(envelope["login"]))
            return SavedLogin(Endpoints(**saved["endpoints"]), Token(**saved["token"]))
        except (ValueError, TypeError, KeyError, InvalidToken, FileNotFoundError):
            cause = f"The login in {self._path} is damaged, or its key is gone."
            raise Fault(cause, self._remedy) from None

    async def create(self, login: SavedLogin) -> None:
        """Save under a new key."""
        self._key = Fernet.generate_key()
        try:
            await _ask_keyring(keyring.set_password, self._id, self._key.decode())
            # The "null" backend takes a password and forgets it.
            kept = await _ask_keyring(keyring.get_password, self._id)
            self.key_in_keyring = kept == self._key.decode()
        except Fault:
            self.key_in_keyring = False
        if self.key_in_keyring:
            self._key_path.unlink(missing_ok=True)
        else:
            _write_private(self._key_path, self._key)
        self.update(login)

    def reserve_space(self) -> None:
        """So that the next `update` needs no new block of the disk."""
        _write_draft(self._path, bytes(2 * self._path.stat().st_size + _SPARE_BYTES))

    def update(self, login: SavedLogin) -> None:
        """Save under the key that `read` found. It awaits nothing, so it cannot be cancelled."""
        sealed = Fernet(self._key).encrypt(json.dumps(dataclasses.asdict(login)).encode())
        envelope = {
            "version": FORMAT_VERSION,
            "key": "keyring" if self.key_in_keyring else "file",
            "login": sealed.decode(),
        }
        _write_private(self._path, json.dumps(envelope).encode())

    async def delete(self) -> None:
        self._path.unlink(missing_ok=True)
        self._key_path.unlink(missing_ok=True)
        self._path.with_suffix(".new").unlink(missing_ok=True)
        if self.key_in_keyring:
            with suppress(Fault):  # a key with nothing to open is harmless
                await _ask_keyring(keyring.delete_password, self._id)

    async def _stored_key(self) -> bytes:
        if not self.key_in_keyring:
            return self._key_path.read_bytes()
        return str(await _ask_keyring(keyring.get_password, self._id)).encode()


async def _ask_keyring(action: Callable[..., Any], *arguments: str) -> Any:
    """In a thread that we can abandon: a locked keyring waits for its owner without end."""
    answer = on_daemon_thread(lambda: action(_SERVICE, *arguments))
    try:
        return await asyncio.wait_for(asyncio.wrap_future(answer), KEYRING_SECONDS)
    except Exception as error:  # each backend has errors of its own
        cause = (
            f"The system's keyring, which holds the login's key, failed: {type(error).__name__}."
        )
        raise Fault(cause, "Unlock it, or log in again.") from None


def _write_private(path: Path, content: bytes) -> None:
    draft = _write_draft(path, content)
    for _ in range(_REPLACE_TRIES):
        with suppress(PermissionError):  # on Windows, while another process reads the file
            draft.replace(path)
            return
        time.sleep(0.02)
    draft.replace(path)


def _write_draft(path: Path, content: bytes) -> Path:
    """Over what the draft holds already: emptying it first would give its space away."""
    draft = path.with_suffix(".new")
    with open(draft, "r+b", opener=_created_private) as file:
        file.write(content)
        file.truncate()
        os.fsync(file.fileno())
    return draft


def _created_private(name: str, flags: int) -> int:
    return os.open(name, flags | os.O_CREAT, 0o600)

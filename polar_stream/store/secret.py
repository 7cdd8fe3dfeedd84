"""The secret that keys authors' tokens and seals their data. It is never in the database."""

import hmac
import os
import secrets
from pathlib import Path

from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from filelock import FileLock

from polar_stream.errors import PolarError

_NONCE = 12


class Secret:
    def __init__(self, key: bytes) -> None:
        self._key = key
        self._cipher = AESGCM(self._digest(b"seal", b""))
        self.check = self._digest(b"check", b"").hex()

    @classmethod
    def load(cls, path: Path) -> "Secret":
        try:
            return cls(bytes.fromhex(path.read_text()))
        except FileNotFoundError:
            raise PolarError(f"{path} is missing, and the store cannot be read without it: restore it") from None
        except ValueError:
            raise PolarError(f"{path} is damaged: restore it") from None

    @staticmethod
    def create(path: Path) -> None:
        """Write a new secret, unless there is one."""
        with FileLock(path.with_suffix(".lock"), mode=0o600):
            if not path.exists():
                partial = path.with_suffix(".partial")
                partial.touch(0o600)
                with partial.open("w") as file:
                    print(secrets.token_hex(32), file=file, flush=True)
                    os.fsync(file.fileno())
                partial.rename(path)

    def token(self, account: str) -> str:
        """Keyed, because a plain hash of a name is reversed by hashing a list of names."""
        return "au" + self._digest(b"author", account.encode(errors="backslashreplace"))[:10].hex()

    def record_key(self, identity: bytes) -> int:
        return int.from_bytes(self._digest(b"record", identity)[:8], signed=True)

    def seal(self, plain: bytes) -> bytes:
        nonce = os.urandom(_NONCE)
        return nonce + self._cipher.encrypt(nonce, plain, None)

    def unseal(self, sealed: bytes) -> bytes:
        return self._cipher.decrypt(sealed[:_NONCE], sealed[_NONCE:], None)

    def _digest(self, purpose: bytes, data: bytes) -> bytes:
        return hmac.digest(self._key, purpose + b"\0" + data, "sha256")

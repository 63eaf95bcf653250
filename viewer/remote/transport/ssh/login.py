"""Answers what the server asks during one login: host key, key, passphrase, password and one-time code."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

import asyncssh

from viewer.remote.context import Context
from viewer.remote.observer import Secret, SecretRequest
from viewer.store.secrets import SecretKind

T = TypeVar("T")
Questions = SimpleQueue[tuple[Callable[[], Any], Future[Any]]]


class Login(asyncssh.SSHClient):
    """asyncssh tries the agent and unlocked keys first. Questions go to the thread that is connecting."""

    def __init__(
        self, account: str, key_files: list[Path], context: Context, questions: Questions, *, ask: bool
    ) -> None:
        self.refused_host_key: asyncssh.SSHKey | None = None
        self.has_begun = False
        self._account = account
        self._key_files = list(key_files)
        self._context = context
        self._questions = questions
        self._ask = ask
        self._passwords: Iterator[Secret] = context.secrets_to_try(SecretKind.PASSWORD, account, ask=ask)
        self._password: Secret | None = None
        self._gave_up = False

    def begin_auth(self, username: str) -> None:
        self.has_begun = True

    def keep_password(self) -> None:
        if self._password:
            self._context.keep_secret(SecretKind.PASSWORD, self._account, self._password)

    def validate_host_public_key(self, host: str, addr: str, port: int, key: asyncssh.SSHKey) -> bool:
        self.refused_host_key = key
        return False

    async def public_key_auth_requested(self) -> list[asyncssh.SSHKeyPair] | None:
        while self._key_files:
            if keys := await self._answer(partial(self._unlock, self._key_files.pop(0))):
                return keys
        return None

    async def password_auth_requested(self) -> str | None:
        self._password = await self._answer(lambda: next(self._passwords, None))
        return self._password.value if self._password else None

    def kbdint_auth_requested(self) -> str | None:
        return None if self._gave_up else ""

    async def kbdint_challenge_received(
        self, name: str, instructions: str, lang: str, prompts: Sequence[tuple[str, bool]]
    ) -> list[str] | None:
        answers = []
        for prompt, _echo in prompts:
            if "password" in prompt.lower() or "密码" in prompt:
                answer = await self.password_auth_requested()
            else:
                answer = await self._answer(partial(self._ask_code, prompt))
            if answer is None:
                self._gave_up = True
                return None
            answers.append(answer)
        # A server that offers the method and asks nothing would be asked again until it hangs up.
        self._gave_up = not prompts
        return answers

    def _ask_code(self, prompt: str) -> str | None:
        request = SecretRequest(SecretKind.CODE, prompt.strip())
        answer = self._context.observer.ask_secret(request) if self._ask else None
        return answer.value if answer else None

    def _unlock(self, path: Path) -> list[asyncssh.SSHKeyPair]:
        if not is_locked(path):
            return []
        for secret in self._context.secrets_to_try(SecretKind.PASSPHRASE, str(path), ask=self._ask):
            try:
                keys = list(asyncssh.load_keypairs(path, secret.value))
            except (asyncssh.KeyImportError, asyncssh.KeyEncryptionError):
                continue
            self._context.keep_secret(SecretKind.PASSPHRASE, str(path), secret)
            return keys
        return []

    async def _answer(self, question: Callable[[], T]) -> T:
        answer: Future[T] = Future()
        answer.set_running_or_notify_cancel()
        self._questions.put((question, answer))
        return await asyncio.wrap_future(answer)


def is_locked(path: Path) -> bool:
    try:
        asyncssh.read_private_key(path)
    except (OSError, asyncssh.KeyImportError) as error:
        return str(error).startswith("Passphrase")
    return False

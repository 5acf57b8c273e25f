"""A language model on an OpenAI-compatible server. No message here may hold its address or the key."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from importlib.util import find_spec
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

from absa_bench.baselines.prompted.config import PromptedConfig
from absa_bench.baselines.prompted.prompts import Turns, as_messages
from absa_bench.download import PROBE_SECONDS
from absa_bench.errors import BenchError, Paused, ServerFailed
from absa_bench.wording import printable

AT_A_TIME = 8  # requests of one run
RETRIES = 4  # the client waits about 7 seconds in all, or as long as `Retry-After` says
REPLY_SECONDS = 300
KEPT = "The answers so far are kept"


def check_endpoint(endpoint: str) -> None:
    try:
        address = urlsplit(endpoint)
        is_sound = address.scheme in ("http", "https") and bool(address.hostname) and address.port != 0
    except ValueError:
        is_sound = False
    if not is_sound or not endpoint.isprintable():
        raise BenchError("endpoint must be a server's address, in the form http://HOST:PORT/v1.")


class Server:
    def __init__(self, endpoint: str, config: PromptedConfig, seed: int) -> None:
        check_endpoint(endpoint)
        if find_spec("openai") is None:
            raise BenchError("An endpoint needs the openai client. In the clone, run: pip install '.[openai]'")
        import openai

        key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not (key.isascii() and key.isprintable()):  # the HTTP library's own error would quote it
            raise BenchError("OPENAI_API_KEY holds a character that no key has.")
        self.client = openai.OpenAI(
            base_url=endpoint,
            api_key=key or "none",  # the client insists on one, and local servers ignore it
            max_retries=RETRIES,
            timeout=openai.Timeout(REPLY_SECONDS, connect=PROBE_SECONDS),
            http_client=openai.DefaultHttpxClient(follow_redirects=False),  # text goes only where the user said
        )
        address = urlsplit(endpoint)
        self.config = config
        self.secrets = list(filter(None, [key, endpoint, address.netloc, address.hostname]))
        decoding = {"max_tokens": config.max_tokens, "temperature": config.temperature}
        self.options: dict[str, Any] = {name: value for name, value in decoding.items() if value is not None}
        self.options["model"] = config.llm
        # Two servers may give one name to different models. And each seed asks anew, since answers may vary.
        self.terms: object = [endpoint.rstrip("/"), self.options, seed]
        self.facts: dict[str, Any] = {"device": "a server", "precision": "unknown"}

    def check_alive(self) -> None:
        """Sends no text. Any status will do, since not every server lists its models."""
        import openai

        try:
            self.client.with_options(max_retries=0, timeout=2 * PROBE_SECONDS).models.with_raw_response.list()
        except openai.APIStatusError:
            pass
        except openai.APIConnectionError as error:
            raise BenchError(f"No server answers at the endpoint ({_cause(error)}). Is it running?") from None

    def answer(self, requests: list[Turns], stop_asked: Callable[[], bool]) -> Iterator[tuple[Turns, str]]:
        """After a failure or a stop nothing more is sent, but the answers on their way are paid for, and yielded."""
        waiting = iter(requests)
        sent: dict[Future[str], Turns] = {}
        ending: BaseException | None = None
        with ThreadPoolExecutor(AT_A_TIME) as pool:
            while True:
                ending = ending or (Paused() if stop_asked() else None)
                if ending is None:
                    sent |= {pool.submit(self._ask, turns): turns for turns in islice(waiting, AT_A_TIME - len(sent))}
                if not sent:
                    break
                for done in wait(sent, return_when=FIRST_COMPLETED).done:
                    turns = sent.pop(done)
                    if error := done.exception():
                        ending = ending or error
                    else:
                        yield turns, done.result()
        if ending:
            raise ending

    def _ask(self, turns: Turns) -> str:
        import openai

        messages: Any = as_messages(turns)
        try:
            reply = self.client.chat.completions.with_raw_response.create(messages=messages, **self.options)
        except openai.APIStatusError as error:
            said = self._without_secrets(error.response.text)
            raise ServerFailed(f"the server answered with status {error.status_code}", f"{said}\n{KEPT}.") from None
        except openai.APIConnectionError as error:
            raise ServerFailed(f"the server gave no answer ({_cause(error)})", f"{KEPT}.") from None
        try:
            choice = reply.http_response.json()["choices"][0]
            if choice.get("finish_reason") != "error":  # how some gateways report a failure, with status 200
                # A refusal or no content is the model's reply, and names no class.
                text = "" if choice["message"].get("refusal") else choice["message"].get("content") or ""
                if isinstance(text, str):
                    return text
        except (ValueError, LookupError, TypeError, AttributeError):
            pass
        said = self._without_secrets(reply.http_response.text)
        raise ServerFailed("the server's reply was no chat completion", f"{said}\n{KEPT}.")

    def _without_secrets(self, text: str) -> str:
        for secret in self.secrets:
            text = text.replace(secret, "***")
        return f"It said: {printable(' '.join(text.split())[:300]) or 'nothing'}"


def _cause(error: Exception) -> str:
    return type(error.__cause__ or error).__name__

"""A model's chat template: the text that it writes, and where the answer starts after it."""

import re
from datetime import datetime
from functools import cached_property
from typing import Any

from jinja2 import TemplateError

from workbench.errors import InputError
from workbench.parsing._text import without_thoughts

DATE = datetime(2026, 6, 1)  # "today", for templates that state it. Stored replies depend on it.

_QUESTION, _ANSWER = "Qzq", "Xzx"  # found in no template
_PIECE = re.compile(r"<[^<>]*>|\[[^\[\]]*\]|[^<>\[\]\n]+")
_REASONING = re.compile("think|thought|reason|analysis", re.IGNORECASE)
_SWITCHED_OFF = re.compile(r"/|\bend|no_?think", re.IGNORECASE)
_OTHER_STARTS = re.compile(r"<\w+:think>|<\|START_THINKING\|>|<\|channel>thought")
_OTHER_ENDS = re.compile(r"</\w+:think>|<\|END_THINKING\|>|<channel\|>")
_CHANNEL_MARKERS = ("<|start|>", "<|channel|>", "<|message|>", "<|end|>")
_ANALYSIS_CHANNEL = "<|channel|>analysis<|message|>"
_FINAL_CHANNEL = "<|end|><|start|>assistant<|channel|>final<|message|>"


class Template:
    """What is particular to a template is found by rendering one exchange with it."""

    def __init__(self, name: str, tokenizer: Any, *, is_processors: bool = False) -> None:
        self.name, self.tokenizer = name, tokenizer
        self.is_processors = is_processors  # kept with the image processor, not the tokenizer
        source = tokenizer.get_chat_template()
        self.is_dated = "strftime_now" in source
        self._source = _fixed_clock() + source if self.is_dated else source
        # Special tokens that set reasoning apart from the answer, and so must survive decoding.
        self.markers = {
            number
            for number, token in tokenizer.added_tokens_decoder.items()
            if token.special
            and token.content in source
            and (
                _REASONING.search(token.content)
                or ("channel" in source and token.content in _CHANNEL_MARKERS)
                or "channel" in token.content
                or token.content in self.answer_marker
            )
        }

    def render(self, messages: list[dict[str, str]]) -> str:
        """The conversation, up to the point at which the model begins to write."""
        if self.reasons or self.markers:  # such models are trained on earlier answers alone
            messages = [
                {**turn, "content": without_thoughts(turn["content"]).strip()}
                if turn["role"] == "assistant"
                else turn
                for turn in messages
            ]
        return self._apply(messages, self._takes_parts, add_generation_prompt=True)

    @cached_property
    def open_block(self) -> str:
        """The marker of a reasoning block that the template leaves open, or ""."""
        return _open_block(self._asked)

    @cached_property
    def gap(self) -> str:
        """The space, if any, that the template writes before an answer's first word."""
        return " " if self._before_answer.endswith(" ") else ""

    @cached_property
    def lead(self) -> str | None:
        """What takes the model from the end of the prompt to its answer, with no reasoning.

        None if the template opens reasoning in a way that we do not know how to close.
        """
        lead = self._before_answer.removesuffix(self.gap)
        if re.fullmatch(r"<think>\s*</think>\s*", lead):
            return ""  # left over in the templates of some models that never reason
        block = _open_block(self._asked + lead)
        if block == _ANALYSIS_CHANNEL:
            return lead + _FINAL_CHANNEL
        if re.fullmatch(r"<[\w:]+>|\[\w+\]", block):
            newline = "\n" if (self._asked + lead).endswith("\n") else ""
            return f"{lead}{newline}{block[0]}/{block[1:]}{newline * 2}"
        return None if block else lead

    @property
    def reasons(self) -> bool:
        """Whether the model, left to write, begins with its reasoning."""
        return bool(self.open_block or self.answer_marker)

    @cached_property
    def answer_marker(self) -> str:
        """What the model writes before its answer, where it may choose a channel for reasoning."""
        lead = (self.lead or "").strip()
        return lead if not self.open_block and re.search(r"<\|\w+\|>$", lead) else ""

    def set_apart(self, text: str) -> str:
        """A reply with its special tokens, its reasoning marked in a way that the parsers know."""
        if self.answer_marker and self.answer_marker not in _FINAL_CHANNEL:
            reasoning, found, answer = text.partition(self.answer_marker)
            if reasoning.strip():
                return f"<think>{reasoning}{'</think>' if found else ''}{answer}"
            return answer
        # Without its opening, reasoning that was cut short would pass for an answer.
        return _OTHER_ENDS.sub("</think>", _OTHER_STARTS.sub("<think>", self.open_block + text))

    @property
    def needs_care(self) -> bool:
        """Whether plain rendering and decoding would give wrong or unrepeatable replies."""
        return self.lead != "" or self.is_dated or self.is_processors or bool(self.markers)

    @cached_property
    def _asked(self) -> str:
        question = [{"role": "user", "content": _QUESTION}]
        return self._apply(question, self._takes_parts, add_generation_prompt=True)

    @cached_property
    def _before_answer(self) -> str:
        exchange = [
            {"role": "user", "content": _QUESTION},
            {"role": "assistant", "content": _ANSWER},
        ]
        opening, found, _ = self._apply(exchange, self._takes_parts).partition(_ANSWER)
        return opening[len(self._asked) :] if found and opening.startswith(self._asked) else ""

    @cached_property
    def _takes_parts(self) -> bool:
        """Some multimodal templates read only lists of parts, and drop plain text unseen."""
        for as_parts in (False, True):
            if _QUESTION in self._apply([{"role": "user", "content": _QUESTION}], as_parts):
                return as_parts
        raise InputError(
            f'The chat template of "{self.name}" leaves the user\'s message out. Mend the '
            "template, or use another model."
        )

    def _apply(self, messages: list[Any], as_parts: bool, **options: bool) -> str:
        if as_parts:
            messages = [
                {**m, "content": [{"type": "text", "text": m["content"]}]} for m in messages
            ]
        try:
            return self.tokenizer.apply_chat_template(
                messages,
                tokenize=False,
                enable_thinking=False,
                chat_template=self._source,
                **options,
            )
        except TemplateError as error:
            raise InputError(
                f'The chat template of "{self.name}" refused a request: {error}. '
                "Move the system message or earlier turns into the prompt."
            ) from None


def _fixed_clock() -> str:
    """A macro that takes the place of `strftime_now`. A template can be passed no function."""
    fields = {f"%{code}": DATE.strftime(f"%{code}") for code in "aAbBdHIjmMpSwyY"}
    fields |= {"%-d": str(DATE.day), "%e": f"{DATE.day:2}", "%-m": str(DATE.month)}
    filters = "".join(f" | replace('{field}', '{value}')" for field, value in fields.items())
    return "{% macro strftime_now(format) %}{{ format" + filters + " }}{% endmacro %}\n"


def _open_block(text: str) -> str:
    ending = text.rpartition(_QUESTION)[2].rstrip()
    if ending.endswith(_ANALYSIS_CHANNEL):
        return _ANALYSIS_CHANNEL
    last = ["", *_PIECE.findall(ending)][-1]
    return last if _REASONING.search(last) and not _SWITCHED_OFF.search(last) else ""

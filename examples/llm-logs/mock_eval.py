"""Has Inspect evaluate two mock models on questions.csv, and so write real logs with no API key."""

import random

import inspect_ai
from inspect_ai.dataset import csv_dataset
from inspect_ai.model import ChatMessage, Model, ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import match

ACCURACY = {"base": 0.6, "tuned": 0.85}
QUESTIONS = csv_dataset("questions.csv")


def mock_model(name: str) -> Model:
    # A stream for each question, so that the logs do not depend on the order of the calls.
    luck = {sample.input: random.Random(f"{name} {sample.id}") for sample in QUESTIONS}
    answers = {sample.input: str(sample.target) for sample in QUESTIONS}

    def reply(messages: list[ChatMessage], *_: object) -> ModelOutput:
        question = messages[-1].text
        knows = luck[question].random() < ACCURACY[name]
        output = ModelOutput.from_content(name, answers[question] if knows else "No idea.")
        # Without this, Inspect downloads a tokenizer to count the tokens.
        output.usage = ModelUsage()
        return output

    return get_model(f"mockllm/{name}", custom_outputs=reply)


def main() -> None:
    for name in ACCURACY:
        inspect_ai.eval(
            inspect_ai.Task(name="sums", dataset=QUESTIONS, scorer=match(), epochs=3),
            model=mock_model(name),
            log_dir=f"logs/inspect/{name}",
            log_format="json",
            display="none",
        )


if __name__ == "__main__":
    main()
